//! A play: which hosts, in what order, and how many at a time.

mod batch_sync;
mod grouping;
mod handlers;
mod once;
mod participant;
mod record;
mod rollout;
mod targets;
mod throttle;

use std::rc::Rc;
use std::sync::Arc;

pub use self::batch_sync::Position;
pub use self::participant::Participant;
use self::rollout::{Budget, Pacing, Rollout};
pub use self::targets::target_hosts;
pub use self::throttle::{ClosedGuard, Throttle};
use super::event::{Event, Status};
use super::halt::{Cause, Failure, Flow};
use super::walk::{Context, SlotValue, StepPath, Walker};
use crate::diag::Diagnostic;
use crate::graph::{Node, Play, Share, count, serial};
use crate::journal::Kind;
use crate::value::{Unknown, Value};

impl Walker {
    pub async fn play(
        &mut self,
        node: &'static Node,
        play: &'static Play,
        outer: &Context,
    ) -> Flow<SlotValue> {
        self.settle().await?;
        let outer = &Box::pin(self.before_ansible_play(play, outer)).await?;
        let label = self.text(&play.label, outer).await?;
        // Counted even if the play is skipped, so that those after it keep their identities.
        let hosts_as_written: String = play.hosts.span.text().split(['"', '\'', ' ', '\n']).collect();
        let identity = outer.step_path.identify(&format!("play {hosts_as_written}"));
        let named = self.value(&play.hosts, outer).await?;
        if Unknown::is(&named) {
            return Ok(self.report_skipped(node, outer, Status::Unknown));
        }
        let run = Rc::clone(&self.run);
        let select = || target_hosts(&run.world, (play, &named), &run.options, &run.dropped.borrow());
        let mut hosts = self.compute(&play.hosts.span, outer, |_| Ok(select()?)).await?;
        if hosts.is_empty() {
            let reason = named.as_str().map_or("its list of hosts is empty".into(), |pattern| {
                format!("no host is left in {pattern}")
            });
            run.emit(Event::PlaySkipped { play: label, reason });
            return Ok(SlotValue::ready(Value::from_pairs::<_, Value, Value>([])));
        }
        // A size that a dry run cannot tell is taken to be the most careful one.
        let sizes = self.optional_setting(play.serial.as_ref(), outer, serial).await?;
        let sizes =
            sizes.unwrap_or_else(|| vec![Share::Hosts(if play.serial.is_some() { 1 } else { hosts.len() })]);
        let window = self.optional_setting(play.window.as_ref(), outer, |size| count(size, 1)).await?;
        let max_fail = self.optional_setting(play.max_fail.as_ref(), outer, Share::read).await?;
        let budget = match &play.settings.ansible {
            Some(_) => Budget::OfEachBatch(max_fail),
            None => Budget::Of(max_fail.map_or(0, |share| share.of(hosts.len()))),
        };
        let all = ("ansible_play_hosts_all", hosts.iter().collect());
        let named = play
            .settings
            .ansible
            .as_ref()
            .map(|_| outer.with_magic([("ansible_play_name", label.as_str().into()), all]));
        let outer = named.as_ref().unwrap_or(outer);

        run.world.publish();
        let step_path = StepPath::at(outer.step_path.show(&label), identity);
        let path = step_path.shown().to_owned();
        // The controller meets what a play requires, so one host's lost connection does not renew that.
        let cx =
            Context { step_path, requirement: None, in_requirement: false, retried: false, ..outer.clone() };
        let rollout = Rollout::new(&run, (play, label.clone()), cx, budget);
        if !play.handlers.is_empty() {
            run.journal.adopt_notices(rollout.id(), &label);
        }
        let earlier = rollout.take_listed("order", &mut hosts).unwrap_or_default();
        let (new, mut unordered) = match &play.order_by {
            Some(key) if !run.journal.is_validating() => self.ordered(hosts, key, &rollout).await?,
            _ => (hosts, vec![]),
        };
        let mut hosts = [earlier, new].concat();
        let batch_keys = rollout.group_keys(play.serial_by.as_ref(), &mut hosts, &mut unordered).await;
        let window_keys = rollout.group_keys(play.window_per.as_ref(), &mut hosts, &mut unordered).await;
        let listed = hosts.iter().map(ToString::to_string).collect();
        rollout.mark("", "order", Kind::Order { hosts: listed, label: label.clone(), path });
        let everyone = hosts.iter().chain(unordered.iter().map(|(host, _)| host));
        everyone.clone().for_each(|host| run.tally(host, |_| {}));
        run.emit(Event::PlayStarted {
            play: label.clone(),
            hosts: everyone.map(ToString::to_string).collect(),
        });
        for (host, halt) in unordered {
            rollout.finish(&host, &run.journal.past_of(&host, rollout.id()), Err(halt));
        }
        let batches = rollout.batches(&hosts, &sizes, &batch_keys);
        let window = window.or(play.window.as_ref().map(|_| 1));
        run.world.set_play_hosts(&hosts);
        let finished = rollout.run(Pacing { batches, window, window_keys }).await;
        run.world.leave_play();
        run.world.publish();
        run.emit(Event::PlayFinished { play: label.clone(), failed: rollout.exceeded() });
        rollout.close()?;
        rollout.verdict(&label)?;
        self.check_interrupt(outer).await?;
        let doubtful = finished.values().any(|slot_value| slot_value.doubtful);
        let values =
            hosts.iter().filter_map(|host| Some((host, finished.get(host)?.get().unwrap_or_default())));
        Ok(SlotValue::ready(Value::from_pairs(values)).doubted(doubtful))
    }
}

impl Rollout {
    /// Fails if the budget is exceeded. Otherwise the hosts that failed are left out of later plays.
    fn verdict(&self, label: &str) -> Flow<()> {
        let failures = self.failures.take();
        let Some((_, first)) = failures.first().filter(|_| self.exceeded()) else {
            self.run.dropped.borrow_mut().extend(failures.into_iter().map(|(host, _)| host));
            return Ok(());
        };
        // Each host's outcome says what it is to do again.
        let mut failure = Failure { redo: vec![], ..first.clone() };
        failure.cause = Cause::Play(
            failures
                .iter()
                .map(|(host, failure)| (Arc::clone(host), failure.cause == Cause::Unreachable))
                .collect(),
        );
        let message = format!("the play \"{label}\" failed on {}: {}", failure.host, failure.error.message);
        failure.error = Diagnostic::error("play-failed", message).at(&self.play.label.span);
        Err(failure.into())
    }
}
