//! `pause`: waits for a time, or for the operator.

use super::controller::ControllerCall;
use crate::run::Question;
use crate::run::halt::Flow;
use crate::run::walk::{Attempt, Walker};
use crate::value::{Duration, Secret, Unknown, Value};

impl Walker {
    pub(super) async fn pause(
        &mut self,
        ControllerCall { node, step, completion, cx }: ControllerCall<'_>,
    ) -> Flow<Attempt> {
        let Some(arguments) = self.arguments(node, step, &["prompt"], cx).await? else {
            return Ok(Attempt::unknown());
        };
        let prompt = self.message(step, "prompt", cx).await?;
        let seconds =
            arguments.number("seconds").or(arguments.number("minutes").map(|minutes| minutes * 60.0));
        let echo = arguments.flag("echo") != Some(false);
        let answered = |answer: Value| Attempt::giving(false, [("user_input", answer)]);
        match seconds.map(Duration::from_seconds) {
            Some(None) => Ok(completion.step_failed("cannot pause for a negative time")),
            Some(Some(length)) => {
                if !self.run.options.dry {
                    self.sleep(length, &node.span, cx).await?;
                }
                Ok(Attempt { message: prompt, ..answered("".into()) })
            }
            None if self.run.options.dry => Ok(answered(Unknown.into())),
            None if echo && self.run.options.approves => {
                let asked = prompt.as_deref().unwrap_or("Go on?");
                Ok(Attempt { message: Some(format!("{asked} yes (--yes)")), ..answered("yes".into()) })
            }
            None => {
                let text = format!(
                    "[{}] {}",
                    self.host(),
                    prompt.as_deref().unwrap_or("Press Enter to go on, or Ctrl-C to stop.")
                );
                let run = std::rc::Rc::clone(&self.run);
                Ok(match self.wait(run.ask(Question { text, echo }), &node.span, cx).await? {
                    Ok(answer) => answered(if echo { answer.into() } else { Secret::admit(answer.into()) }),
                    Err(why) => completion.step_failed(why),
                })
            }
        }
    }
}
