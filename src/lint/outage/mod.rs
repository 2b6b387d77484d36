//! Finds the plays and loops that can take several members of a quorum service down.

mod course;
mod pace;
mod steps;

use std::collections::HashMap;

use self::course::{Cause, Course, Manner, Stop};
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
    let mut survey = Survey { linter, calls: HashMap::new(), hosted: vec![] };
    linter.each_node(|node, instance| {
        for (stop, outage) in survey.outages(node, instance) {
            let Cause::Service(service) = stop.cause else { continue };
            let Some((message, help)) = explain(outage, service) else { continue };
            linter.report(noted(linter.warning(message, stop.statement).help(help), &stop));
        }
    });
}

fn noted(warning: Diagnostic, stop: &Stop) -> Diagnostic {
    if std::ptr::eq(stop.step, stop.statement) { warning } else { warning.note(stop.step, "the step is") }
}

struct Survey<'l, 'a> {
    linter: &'l Linter<'a>,
    /// By instance and by `hosted`.
    calls: HashMap<(usize, Vec<&'a str>), Course<'a>>,
    /// The quorum services that the hosts of the current play are named after.
    hosted: Vec<&'a str>,
}

impl<'a> Survey<'_, 'a> {
    fn outages(&mut self, node: &'a Node, instance: &Instance<'a>) -> Vec<(Stop<'a>, Outage)> {
        match &node.kind {
            NodeKind::Play(play) if !pace::is_one_host(&instance.fact(&play.hosts)) => {
                let takes_turns = pace::takes_turns(play, instance);
                let outage = |manner: Manner| match (takes_turns, manner.throttle) {
                    _ if manner.by_one => None,
                    (false, None) => Some(Outage::AtOnce),
                    _ if !manner.is_awaited => Some(Outage::Unawaited),
                    (false, Some(false)) => Some(Outage::AwaitedTooLate),
                    _ => None,
                };
                let stops = self.play(play, instance).stops.into_iter();
                stops.filter_map(|stop| Some((stop, outage(stop.manner)?))).collect()
            }
            NodeKind::For { body, .. } => {
                let outage = |manner: Manner| match manner {
                    _ if manner.turns != Some(node.id) => None,
                    Manner { is_async: true, .. } => Some(Outage::AtOnce),
                    _ => (!manner.is_awaited).then_some(Outage::Unawaited),
                };
                let stops = self.block(body, instance).stops.into_iter();
                stops.filter_map(|stop| Some((stop, outage(stop.manner)?))).collect()
            }
            _ => vec![],
        }
    }

    fn block(&mut self, block: &'a Block, instance: &Instance<'a>) -> Course<'a> {
        let mut course = Course::default();
        for (from_end, node) in block.nodes.iter().rev().enumerate() {
            let is_kept = from_end == 0 && std::ptr::eq(block, &raw const instance.routine.body);
            course.after(self.node(node, instance, is_kept));
        }
        course
    }

    fn node(&mut self, node: &'a Node, instance: &Instance<'a>, is_kept: bool) -> Course<'a> {
        if !instance.reaches(node) {
            return Course::default();
        }
        let modifiers = &node.modifiers;
        let mut course = self.kind(node, instance);
        course.fails &= modifiers.when.is_none() && !modifiers.has(Keyword::IgnoreErrors);
        // To retry a restart is not to wait for anything.
        course.waits |= course.stops.is_empty() && steps::waits(node, instance, is_kept);
        course.stops.extend(
            modifiers.notify.iter().map(|name| Stop::new(Cause::Notified(&name.text), &name.span, false)),
        );
        if !course.stops.is_empty() && self.linter.allows(&node.span) {
            course.stops.clear();
        }
        if let Some(target) =
            modifiers.on.as_ref().map(|on| instance.fact(on)).filter(|on| on.marks.per_host.is_none())
        {
            course.aimed_at(&target, false);
        }
        let throttle = modifiers.throttle.as_ref();
        let throttle =
            throttle.filter(|_| modifiers.throttle_per.as_ref().is_none_or(pace::keeps_cluster_whole));
        if modifiers.once_per_batch || throttle.is_some_and(|limit| pace::is_one(&instance.fact(limit))) {
            course.throttled();
        }
        for stop in &mut course.stops {
            stop.manner.by_one |= modifiers.has(Keyword::Once) && !modifiers.once_per_batch;
            stop.manner.is_async |= modifiers.has(Keyword::Async);
        }
        if let Some(host) =
            modifiers.when.as_ref().and_then(|condition| pace::chosen_host(condition, instance))
        {
            course.aimed_at(&host, true);
        }
        course
    }

    fn kind(&mut self, node: &'a Node, instance: &Instance<'a>) -> Course<'a> {
        let mut course = Course::default();
        match &node.kind {
            NodeKind::Step(step) => {
                let service = steps::stopped(node, step, instance, &self.linter.quorum_services, |service| {
                    self.hosted.contains(&service)
                });
                let stop = |service| {
                    Stop::new(
                        Cause::Service(service),
                        &node.span,
                        steps::waits_by_itself(node, step, instance),
                    )
                };
                course.stops.extend(service.map(stop));
                course.fails = step.module.name == "fail";
            }
            NodeKind::Call(_) => {
                course = instance.callee(node).map(|callee| self.callee(callee)).unwrap_or_default();
                course.stops.iter_mut().for_each(|stop| stop.statement = &node.span);
            }
            NodeKind::If { arms, otherwise } => {
                course = otherwise.as_ref().map(|block| self.block(block, instance)).unwrap_or_default();
                for (condition, block) in arms {
                    let mut arm = self.block(block, instance);
                    if let Some(host) = pace::chosen_host(condition, instance) {
                        arm.aimed_at(&host, true);
                    }
                    course.or(arm);
                }
            }
            NodeKind::For { body, .. } => course = Course { fails: false, ..self.block(body, instance) },
            NodeKind::Do { body, rescue, always, .. } => {
                let mut tried = self.block(body, instance);
                tried.fails &= rescue.is_none();
                // What `rescue` waits for is no help when the body succeeds.
                tried.stops.extend(rescue.iter().flat_map(|block| self.block(block, instance).stops));
                course = always.as_ref().map(|block| self.block(block, instance)).unwrap_or_default();
                course.after(tried);
            }
            NodeKind::Play(play) => {
                let hosts = instance.fact(&play.hosts);
                course = self.play(play, instance);
                // A play on several hosts is judged by itself.
                course.stops.retain(|_| pace::is_one_host(&hosts));
                course.aimed_at(&hosts, true);
            }
            NodeKind::Flush => course.flush = Some(false),
            NodeKind::Let(_) | NodeKind::Constant(_) | NodeKind::Set(..) | NodeKind::Barrier => {}
        }
        course
    }

    fn callee(&mut self, id: usize) -> Course<'a> {
        if let Some(course) = self.calls.get(&(id, self.hosted.clone())) {
            return course.clone();
        }
        let linter = self.linter;
        let instance = &linter.trace.instances[id];
        let mut course = self.block(&instance.routine.body, instance);
        course.drop_repeats();
        self.calls.insert((id, self.hosted.clone()), course.clone());
        course
    }

    /// With what its handlers do in the place of each `notify`.
    fn play(&mut self, play: &'a Play, instance: &Instance<'a>) -> Course<'a> {
        let named = |service: &&str| pace::names_group(play, instance, service);
        self.hosted = self.linter.quorum_services.iter().copied().filter(named).collect();
        let body = self.block(&play.body, instance);
        let handlers: Vec<Course> =
            play.handlers.iter().map(|handler| self.node(&handler.node, instance, false)).collect();
        let last_wait = handlers.iter().rposition(|handler| handler.waits);
        let mut course = Course { waits: body.waits || last_wait.is_some(), ..Course::default() };
        let mut notices: HashMap<&str, Vec<Manner>> = HashMap::new();
        sort_out(body.stops, &mut course, &mut notices);
        for (position, (handler, done)) in play.handlers.iter().zip(handlers).enumerate() {
            let is_followed = last_wait.is_some_and(|last| last > position);
            for notice in notices.remove(handler.name.as_str()).unwrap_or_default() {
                let notified = |stop: &Stop<'a>| {
                    let is_awaited = stop.manner.is_awaited || is_followed;
                    let manner = Manner {
                        by_one: stop.manner.by_one || notice.by_one,
                        is_awaited: is_awaited || notice.is_awaited,
                        throttle: notice.throttle.map(|inside| inside || is_awaited).or(stop.manner.throttle),
                        ..stop.manner
                    };
                    Stop { manner, ..*stop }
                };
                sort_out(done.stops.iter().map(notified).collect(), &mut course, &mut notices);
            }
        }
        course
    }
}

fn sort_out<'a>(stops: Vec<Stop<'a>>, course: &mut Course<'a>, notices: &mut HashMap<&'a str, Vec<Manner>>) {
    for stop in stops {
        match stop.cause {
            Cause::Service(_) => course.stops.push(stop),
            Cause::Notified(handler) | Cause::Flushed(handler) => {
                let manners = notices.entry(handler).or_default();
                if !manners.contains(&stop.manner) {
                    manners.push(stop.manner);
                }
            }
        }
    }
}
