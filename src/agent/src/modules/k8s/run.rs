use serde_json::Value;

use super::definition::Wanted;
use super::preview::difference;
use super::{Args, MergeType, Outcome, State};
use crate::host::kubernetes::{Kubectl, Query, Refusal, describe};
use crate::host::{Context, Done, Result, Run};
use crate::protocol::Diff;

#[derive(Default)]
struct Progress {
    resources: Vec<Value>,
    diffs: Vec<Diff>,
    /// A dry run met an object whose namespace or kind an earlier change may yet provide.
    unsure: bool,
}

impl Progress {
    fn record(&mut self, before: Option<&Value>, after: Value) {
        self.diffs.extend(difference(before, Some(&after)));
        self.resources.push(after);
    }
}

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Outcome>> {
        let wanted = self.wanted()?;
        let client = self.client(context);
        let mut progress = Progress::default();
        let outcome =
            wanted.iter().try_for_each(|wanted| match self.converge(&client, wanted, &mut progress) {
                Err(refusal)
                    if context.dry && !progress.diffs.is_empty() && refusal.lacks_a_prerequisite() =>
                {
                    progress.unsure = true;
                    progress.record(None, wanted.manifest()?);
                    Ok(())
                }
                outcome => Ok(outcome?),
            });
        let changed = !progress.diffs.is_empty();
        outcome
            .and_then(|()| self.settle(&client, &mut progress))
            .map_err(|failure| failure.changed(changed && !context.dry))?;
        let result = (!progress.unsure).then_some(Outcome { resources: progress.resources });
        Ok(Done { changed, result, diffs: progress.diffs })
    }
}

impl Args {
    fn converge(&self, client: &Kubectl, wanted: &Wanted, progress: &mut Progress) -> Result<(), Refusal> {
        let found = client.get(&wanted.query)?;
        match self.state {
            State::Absent => found.into_iter().try_for_each(|object| self.delete(client, object, progress)),
            State::Patched if found.is_empty() && wanted.query.name.is_some() => {
                Err(Refusal::other(format!("there is no {} to patch", wanted.query)))
            }
            State::Present if found.iter().any(is_going) => {
                Err(Refusal::other(format!("{} is being deleted. Wait until it is gone", wanted.query)))
            }
            State::Present if found.is_empty() || self.apply => {
                progress.record(found.first(), self.submit(client, wanted)?);
                Ok(())
            }
            State::Present | State::Patched => found.iter().try_for_each(|object| {
                progress.record(Some(object), self.patch(client, object, &wanted.body)?);
                Ok(())
            }),
        }
    }

    fn submit(&self, client: &Kubectl, wanted: &Wanted) -> Result<Value, Refusal> {
        let mut words = if self.apply { vec!["apply", "--server-side"] } else { vec!["create"] };
        if self.apply && self.force_conflicts {
            words.push("--force-conflicts");
        }
        words.push("--filename=-");
        client.write(&words, wanted.query.namespace.as_deref(), &[], &wanted.manifest()?)
    }

    fn patch(&self, client: &Kubectl, object: &Value, body: &Value) -> Result<Value, Refusal> {
        let query = Query::of(object);
        let attempt = |how| {
            let words = ["patch", how, "--patch-file=/dev/stdin"];
            client.write(&words, query.namespace.as_deref(), &query.operands(), body)
        };
        match self.merge_type {
            Some(MergeType::Merge) => attempt("--type=merge"),
            Some(MergeType::Strategic) => attempt("--type=strategic"),
            None => match attempt("--type=strategic") {
                Err(refusal) if refusal.is_about_patch_type() => attempt("--type=merge"),
                outcome => outcome,
            },
        }
    }

    fn delete(&self, client: &Kubectl, object: Value, progress: &mut Progress) -> Result<(), Refusal> {
        if !is_going(&object) {
            client.delete(&Query::of(&object), &self.cascade.to_string())?;
            progress.diffs.extend(difference(Some(&object), None));
        }
        progress.resources.push(object);
        Ok(())
    }

    fn settle(&self, client: &Kubectl, progress: &mut Progress) -> Result<()> {
        let Some(wait) = self.wait_options().filter(|_| !client.step.dry) else { return Ok(()) };
        for object in &mut progress.resources {
            let query = Query::of(object);
            if self.state == State::Absent {
                // A controller may already have made another of the same name.
                wait.until(client, &query, |found| {
                    let same =
                        found.iter().find(|now| now["metadata"]["uid"] == object["metadata"]["uid"])?;
                    let finalizers =
                        same["metadata"].get("finalizers").map(|names| format!(", held by {names}"));
                    Some(format!("{} is still there{}", describe(same), finalizers.unwrap_or_default()))
                })?;
            } else if let Some(ready) = wait.until_ready(client, &query)?.pop() {
                *object = ready;
            }
        }
        Ok(())
    }
}

fn is_going(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}
