//! Finds the plays and loops that can take several members of a quorum service down.

mod concurrency;
mod impact;
mod steps;

use std::collections::HashMap;

use self::impact::{Cause, Concurrency, Impact, Stop};
use super::Linter;
use super::trace::Instance;
use crate::diag::Diagnostic;
use crate::graph::{Block, Node, NodeKind, Play};
use crate::syntax::Keyword;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outage {
    /// Several hosts stop the service at the same time.
    AtOnce,
    /// They take turns, but each starts before the last is well.
    Unawaited,
    /// The same, although there is a wait, since that is outside the throttle.
    AwaitedTooLate,
}

/// Reports each outage for which `explain`, given the service, has a message and advice.
pub fn report(linter: &Linter, explain: impl Fn(Outage, &str) -> Option<(String, &'static str)>) {
    let mut analyzer = Analyzer { linter, calls: HashMap::new(), play_services: vec![] };
    linter.each_node(|node, instance| {
        for (stop, outage) in analyzer.outages(node, instance) {
            let Cause::Service(service) = stop.cause else { continue };
            let Some((message, help)) = explain(outage, service) else { continue };
            linter.report(noted(linter.warning(message, stop.statement).help(help), &stop));
        }
    });
}

fn noted(warning: Diagnostic, stop: &Stop) -> Diagnostic {
    if std::ptr::eq(stop.step, stop.statement) { warning } else { warning.note(stop.step, "the step is") }
}

struct Analyzer<'l, 'a> {
    linter: &'l Linter<'a>,
    /// By instance and by `play_services`.
    calls: HashMap<(usize, Vec<&'a str>), Impact<'a>>,
    /// The quorum services that the hosts of the current play are named after.
    play_services: Vec<&'a str>,
}

impl<'a> Analyzer<'_, 'a> {
    fn outages(&mut self, node: &'a Node, instance: &Instance<'a>) -> Vec<(Stop<'a>, Outage)> {
        match &node.kind {
            NodeKind::Play(play) if !concurrency::is_one_host(&instance.fact(&play.hosts)) => {
                let takes_turns = concurrency::takes_turns(play, instance);
                let outage = |concurrency: Concurrency| match (takes_turns, concurrency.throttle) {
                    _ if concurrency.by_one => None,
                    (false, None) => Some(Outage::AtOnce),
                    _ if !concurrency.is_awaited => Some(Outage::Unawaited),
                    (false, Some(false)) => Some(Outage::AwaitedTooLate),
                    _ => None,
                };
                let stops = self.play(play, instance).stops.into_iter();
                stops.filter_map(|stop| Some((stop, outage(stop.concurrency)?))).collect()
            }
            NodeKind::For { body, .. } => {
                let outage = |concurrency: Concurrency| match concurrency {
                    _ if concurrency.turns != Some(node.id) => None,
                    Concurrency { is_async: true, .. } => Some(Outage::AtOnce),
                    _ => (!concurrency.is_awaited).then_some(Outage::Unawaited),
                };
                let stops = self.block(body, instance).stops.into_iter();
                stops.filter_map(|stop| Some((stop, outage(stop.concurrency)?))).collect()
            }
            _ => vec![],
        }
    }

    fn block(&mut self, block: &'a Block, instance: &Instance<'a>) -> Impact<'a> {
        let mut impact = Impact::default();
        for (from_end, node) in block.nodes.iter().rev().enumerate() {
            let is_kept = from_end == 0 && std::ptr::eq(block, &raw const instance.routine.body);
            impact.after(self.node(node, instance, is_kept));
        }
        impact
    }

    fn node(&mut self, node: &'a Node, instance: &Instance<'a>, is_kept: bool) -> Impact<'a> {
        if !instance.reaches(node) {
            return Impact::default();
        }
        let modifiers = &node.modifiers;
        let mut impact = self.kind(node, instance);
        impact.fails &= modifiers.when.is_none() && !modifiers.has(Keyword::IgnoreErrors);
        // To retry a restart is not to wait for anything.
        impact.waits |= impact.stops.is_empty() && steps::waits(node, instance, is_kept);
        impact.stops.extend(
            modifiers.notify.iter().map(|name| Stop::new(Cause::Notified(&name.text), &name.span, false)),
        );
        if !impact.stops.is_empty() && self.linter.allows(&node.span) {
            impact.stops.clear();
        }
        if let Some(target) =
            modifiers.on.as_ref().map(|on| instance.fact(on)).filter(|on| on.marks.per_host.is_none())
        {
            impact.only_on(&target, false);
        }
        let throttle = modifiers.throttle.as_ref();
        let throttle =
            throttle.filter(|_| modifiers.throttle_per.as_ref().is_none_or(concurrency::keeps_cluster_whole));
        if modifiers.once_per_batch
            || throttle.is_some_and(|limit| concurrency::is_one(&instance.fact(limit)))
        {
            impact.throttled();
        }
        for stop in &mut impact.stops {
            stop.concurrency.by_one |= modifiers.has(Keyword::Once) && !modifiers.once_per_batch;
            stop.concurrency.is_async |= modifiers.has(Keyword::Async);
        }
        if let Some(host) =
            modifiers.when.as_ref().and_then(|condition| concurrency::chosen_host(condition, instance))
        {
            impact.only_on(&host, true);
        }
        impact
    }

    fn kind(&mut self, node: &'a Node, instance: &Instance<'a>) -> Impact<'a> {
        let mut impact = Impact::default();
        match &node.kind {
            NodeKind::Step(step) => {
                let service = steps::stopped(node, step, instance, &self.linter.quorum_services, |service| {
                    self.play_services.contains(&service)
                });
                let stop = |service| {
                    Stop::new(
                        Cause::Service(service),
                        &node.span,
                        steps::waits_by_itself(node, step, instance),
                    )
                };
                impact.stops.extend(service.map(stop));
                impact.fails = step.module.name == "fail";
            }
            NodeKind::Call(_) => {
                impact = instance.callee(node).map(|callee| self.callee(callee)).unwrap_or_default();
                impact.stops.iter_mut().for_each(|stop| stop.statement = &node.span);
            }
            NodeKind::If { arms, otherwise } => {
                impact = otherwise.as_ref().map(|block| self.block(block, instance)).unwrap_or_default();
                for (condition, block) in arms {
                    let mut arm = self.block(block, instance);
                    if let Some(host) = concurrency::chosen_host(condition, instance) {
                        arm.only_on(&host, true);
                    }
                    impact.or(arm);
                }
            }
            NodeKind::For { body, .. } => impact = Impact { fails: false, ..self.block(body, instance) },
            NodeKind::Do { body, rescue, always, .. } => {
                let mut tried = self.block(body, instance);
                tried.fails &= rescue.is_none();
                // What `rescue` waits for is no help when the body succeeds.
                tried.stops.extend(rescue.iter().flat_map(|block| self.block(block, instance).stops));
                impact = always.as_ref().map(|block| self.block(block, instance)).unwrap_or_default();
                impact.after(tried);
            }
            NodeKind::Play(play) => {
                let hosts = instance.fact(&play.hosts);
                impact = self.play(play, instance);
                // A play on several hosts is judged by itself.
                impact.stops.retain(|_| concurrency::is_one_host(&hosts));
                impact.only_on(&hosts, true);
            }
            NodeKind::Flush => impact.flush = Some(false),
            NodeKind::Let(_) | NodeKind::Constant(_) | NodeKind::Set(..) | NodeKind::Barrier => {}
        }
        impact
    }

    fn callee(&mut self, id: usize) -> Impact<'a> {
        if let Some(impact) = self.calls.get(&(id, self.play_services.clone())) {
            return impact.clone();
        }
        let linter = self.linter;
        let instance = &linter.trace.instances[id];
        let mut impact = self.block(&instance.routine.body, instance);
        impact.drop_repeats();
        self.calls.insert((id, self.play_services.clone()), impact.clone());
        impact
    }

    /// With what its handlers do in the place of each `notify`.
    fn play(&mut self, play: &'a Play, instance: &Instance<'a>) -> Impact<'a> {
        let named = |service: &&str| concurrency::names_group(play, instance, service);
        self.play_services = self.linter.quorum_services.iter().copied().filter(named).collect();
        let body = self.block(&play.body, instance);
        let handlers: Vec<Impact> =
            play.handlers.iter().map(|handler| self.node(&handler.node, instance, false)).collect();
        let last_wait = handlers.iter().rposition(|handler| handler.waits);
        let mut impact = Impact { waits: body.waits || last_wait.is_some(), ..Impact::default() };
        let mut notices: HashMap<&str, Vec<Concurrency>> = HashMap::new();
        sort_out(body.stops, &mut impact, &mut notices);
        for (position, (handler, done)) in play.handlers.iter().zip(handlers).enumerate() {
            let is_followed = last_wait.is_some_and(|last| last > position);
            for notice in notices.remove(handler.name.as_str()).unwrap_or_default() {
                let notified = |stop: &Stop<'a>| {
                    let is_awaited = stop.concurrency.is_awaited || is_followed;
                    let concurrency = Concurrency {
                        by_one: stop.concurrency.by_one || notice.by_one,
                        is_awaited: is_awaited || notice.is_awaited,
                        throttle: notice
                            .throttle
                            .map(|inside| inside || is_awaited)
                            .or(stop.concurrency.throttle),
                        ..stop.concurrency
                    };
                    Stop { concurrency, ..*stop }
                };
                sort_out(done.stops.iter().map(notified).collect(), &mut impact, &mut notices);
            }
        }
        impact
    }
}

fn sort_out<'a>(
    stops: Vec<Stop<'a>>,
    impact: &mut Impact<'a>,
    notices: &mut HashMap<&'a str, Vec<Concurrency>>,
) {
    for stop in stops {
        match stop.cause {
            Cause::Service(_) => impact.stops.push(stop),
            Cause::Notified(handler) | Cause::Flushed(handler) => {
                let concurrencies = notices.entry(handler).or_default();
                if !concurrencies.contains(&stop.concurrency) {
                    concurrencies.push(stop.concurrency);
                }
            }
        }
    }
}
