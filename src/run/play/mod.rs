//! A play: which hosts, in what order, and how many at a time.

mod handlers;
mod meeting;
mod once;
mod record;
mod rollout;
mod roster;
mod seat;
mod throttle;

use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::join_all;

pub use self::meeting::Position;
use self::rollout::Rollout;
pub use self::roster::roster;
pub use self::seat::Seat;
pub use self::throttle::{Closure, Throttle};
use super::event::{Event, Status};
use super::halt::{Cause, Failure, Flow, Halt};
use super::walk::{Context, Held, Trail, Walker};
use crate::diag::Diagnostic;
use crate::expr::{Term, invalid};
use crate::graph::{Node, Play, Share, count, serial};
use crate::journal::Kind;
use crate::value::{self, Secret, Unknown, Value};

impl Walker {
    pub async fn play(&mut self, node: &'static Node, play: &'static Play, outer: &Context) -> Flow<Held> {
        self.settle().await?;
        let label = self.text(&play.label, outer).await?;
        // Counted even if the play is skipped, so that those after it keep their identities.
        let hosts_as_written: String = play.hosts.span.text().split(['"', '\'', ' ', '\n']).collect();
        let identity = outer.trail.identify(&format!("play {hosts_as_written}"));
        let named = self.value(&play.hosts, outer).await?;
        if Unknown::is(&named) {
            return Ok(self.pass_over(node, outer, Status::Unknown));
        }
        let run = Rc::clone(&self.run);
        let select = || roster(&run.world, &named, &run.options, &run.dropped.borrow());
        let mut hosts = self.compute(&play.hosts.span, outer, |_| Ok(select()?)).await?;
        if hosts.is_empty() {
            let reason = named.as_str().map_or("its list of hosts is empty".into(), |pattern| {
                format!("no host is left in {pattern}")
            });
            run.emit(Event::PlaySkipped { play: label, reason });
            return Ok(Held::ready(Value::from_pairs::<_, Value, Value>([])));
        }
        // A size that a dry run cannot tell is taken to be the most careful one.
        let sizes = self.optional_setting(play.serial.as_ref(), outer, serial).await?;
        let sizes =
            sizes.unwrap_or_else(|| vec![Share::Hosts(if play.serial.is_some() { 1 } else { hosts.len() })]);
        let window = self.optional_setting(play.window.as_ref(), outer, |size| count(size, 1)).await?;
        let budget = self
            .optional_setting(play.max_fail.as_ref(), outer, Share::read)
            .await?
            .map_or(0, |share| share.of(hosts.len()));

        run.world.publish();
        let trail = Trail::at(outer.trail.show(&label), identity);
        let path = trail.shown().to_owned();
        // The controller meets what a play requires, so one host's lost connection does not renew that.
        let cx = Context { trail, requirement: None, in_requirement: false, retried: false, ..outer.clone() };
        let rollout = Rollout::new(&run, (play, label.clone()), cx, budget);
        if !play.handlers.is_empty() {
            run.ledger.adopt_notices(rollout.id(), &label);
        }
        let earlier = rollout.take_listed("order", &mut hosts).unwrap_or_default();
        let (new, unordered) = match &play.order_by {
            Some(key) if !run.ledger.is_rehearsing() => self.ordered(hosts, key, &rollout).await?,
            _ => (hosts, vec![]),
        };
        let hosts = [earlier, new].concat();
        let listed = hosts.iter().map(ToString::to_string).collect();
        rollout.mark("", "order", Kind::Order { hosts: listed, label: label.clone(), path });
        let everyone = hosts.iter().chain(unordered.iter().map(|(host, _)| host));
        everyone.clone().for_each(|host| run.tally(host, |_| {}));
        run.emit(Event::PlayStarted {
            play: label.clone(),
            hosts: everyone.map(ToString::to_string).collect(),
        });
        for (host, halt) in unordered {
            rollout.finish(&host, &run.ledger.past_of(&host, rollout.id()), Err(halt));
        }
        let finished =
            rollout.run(&rollout.batches(&hosts, &sizes), window.or(play.window.as_ref().map(|_| 1))).await;
        run.world.publish();
        run.emit(Event::PlayFinished { play: label.clone(), failed: rollout.exceeded() });
        rollout.close()?;
        rollout.verdict(&label)?;
        self.heed_interrupt(outer).await?;
        let doubtful = finished.values().any(|held| held.doubtful);
        let values =
            hosts.iter().filter_map(|host| Some((host, finished.get(host)?.get().unwrap_or_default())));
        Ok(Held::ready(Value::from_pairs(values)).doubted(doubtful))
    }

    /// The hosts by their keys, and apart from them those whose key could not be had.
    async fn ordered(
        &mut self,
        hosts: Vec<Arc<str>>,
        key: &'static Term,
        rollout: &Rollout,
    ) -> Flow<(Vec<Arc<str>>, Vec<(Arc<str>, Halt)>)> {
        let cx = &rollout.context;
        let keys = join_all(
            hosts.iter().map(|host| async { Self::new(&rollout.run, host, None).value(key, cx).await }),
        )
        .await;
        let (mut sorted, mut failed) = (Vec::<(Value, Arc<str>)>::new(), Vec::new());
        let known = keys.iter().flatten().all(|key| !Unknown::is(key));
        let is_secret = keys.iter().flatten().any(|key| Secret::of(key).is_some());
        for (host, own) in hosts.into_iter().zip(keys) {
            let own = match own {
                Ok(own) => Secret::opened(&own).clone(),
                Err(halt) => {
                    failed.push((host, halt));
                    continue;
                }
            };
            // Insertion, because a comparison can fail and the library's sort may panic on that.
            let mut problem = None;
            let place = sorted.partition_point(|(other, _)| {
                !known
                    || value::compare(other, &own)
                        .map_err(|why| problem = Some(why))
                        .is_ok_and(std::cmp::Ordering::is_le)
            });
            if let Some(why) = problem {
                let why = if is_secret { "the reason is withheld because it uses a secret" } else { &why };
                return self
                    .compute(&key.span, cx, |_| {
                        Err(invalid(format!("cannot order {host} among the others: {why}"), &key.span))
                    })
                    .await;
            }
            sorted.insert(place, (own, host));
        }
        Ok((sorted.into_iter().map(|(_, host)| host).collect(), failed))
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
        // Each host's fate says what it is to do again.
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

    /// Those that an earlier attempt began stay as they were.
    fn batches(&self, hosts: &[Arc<str>], sizes: &[Share]) -> Vec<Vec<Arc<str>>> {
        let (mut batches, mut rest) = (Vec::new(), hosts.to_vec());
        while let Some(batch) = self.take_listed(&format!("batch{}", batches.len() + 1), &mut rest) {
            batches.push(batch);
        }
        let mut rest = rest.as_slice();
        while !rest.is_empty() {
            let size = sizes.get(batches.len()).or(sizes.last()).map_or(1, |size| size.of(hosts.len()));
            let (batch, later) = rest.split_at(size.clamp(1, rest.len()));
            batches.push(batch.to_vec());
            rest = later;
        }
        batches
    }
}
