//! Tells which steps take a unit down, and which wait for health.

use crate::graph::{Node, NodeKind, Step};
use crate::lint::shell::{Command, Word};
use crate::lint::trace::{Fact, Instance};
use crate::schema::services::{self, Control};
use crate::syntax::Keyword;

/// The quorum service that the step may stop, restart or block. `runs_here` tells those that a reboot would.
pub fn stopped<'a>(
    node: &Node,
    step: &'a Step,
    instance: &Instance<'a>,
    services: &[&'a str],
    runs_here: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    let service_in = |unit: &Fact| {
        let names = |service: &&str| unit.variants().any(|unit| is_unit_of(unit, service));
        services.iter().copied().find(names)
    };
    if defragments(step, instance) {
        return services.iter().copied().find(|service| *service == "etcd");
    }
    if step.module.name == "reboot" {
        return services.iter().copied().find(|service| runs_here(service));
    }
    if services::MODULES.contains(&step.module.name) {
        let stops = instance.argument(step, "state").may_be(&["stopped", "restarted"]);
        return service_in(&instance.argument(step, "name")).filter(|_| stops);
    }
    instance.commands(node).iter().filter_map(stopped_units).flatten().find_map(|word| service_in(&word.fact))
}

/// A member serves nothing meanwhile.
fn defragments<'a>(step: &'a Step, instance: &Instance<'a>) -> bool {
    step.module.name == "etcdctl" && instance.argument(step, "action").may_be(&["defrag"])
}

/// `etcd`, `etcd.service` and `etcd@2` are etcd's; `etcd-backup` and `etcd.timer` are not.
fn is_unit_of(unit: &str, service: &str) -> bool {
    let rest = unit.strip_prefix(service.trim_end_matches(".service"));
    rest.is_some_and(|rest| matches!(rest, "" | ".service" | "*") || rest.starts_with('@'))
}

fn stopped_units<'c, 'a>(command: &'c Command<'a>) -> Option<&'c [Word<'a>]> {
    let killed = command.arguments_of(&services::KILLERS);
    let arguments = killed.or_else(|| command.arguments_of(&services::MANAGERS))?;
    let has = |words: &[&str]| arguments.iter().any(|argument| argument.fact.may_be(words));
    let stops = killed.is_some()
        || services::VERBS.iter().any(|(verb, control)| *control != Control::Start && has(&[verb]))
        || (has(&["disable", "mask"]) && has(&["--now"]));
    (stops && !has(&services::HARMLESS_OPTIONS)).then_some(arguments)
}

/// Whether the host gets past the node only once something is well. `is_kept` says that its value may be read.
pub fn waits<'a>(node: &'a Node, instance: &Instance<'a>, is_kept: bool) -> bool {
    let modifiers = &node.modifiers;
    if modifiers.has(Keyword::Until) {
        return true;
    }
    let retries = modifiers.has(Keyword::Retries);
    let NodeKind::Step(step) = &node.kind else { return retries };
    let is_judged = is_kept || node.binds.is_some() || modifiers.failed_when.is_some();
    let has = |name| step.argument(name).is_some();
    match step.module.name {
        "etcdctl" if instance.argument(step, "action").may_be(&["health"]) => is_judged || has("wait"),
        "wait_for" => {
            (has("port") || has("path"))
                && !instance.argument(step, "state").may_be(&["stopped", "absent", "drained"])
        }
        "k8s" | "k8s_info" if has("wait") || has("wait_condition") => true,
        "uri" => retries,
        "pause" => has("prompt") && !has("seconds") && !has("minutes"),
        "command" | "shell" | "raw" => retries || instance.commands(node).iter().any(asks_for_health),
        _ => retries && step.only_reads(),
    }
}

/// Whether the step ends only once the service is back, as a script does that then asks for health.
pub fn waits_by_itself<'a>(node: &Node, step: &'a Step, instance: &Instance<'a>) -> bool {
    if defragments(step, instance) {
        return true;
    }
    let commands = instance.commands(node).iter().rev();
    commands.take_while(|command| stopped_units(command).is_none()).any(asks_for_health)
}

fn asks_for_health(command: &Command) -> bool {
    let mut texts = command.words.iter().flat_map(|word| word.fact.variants());
    texts.any(|text| services::is_health_word(command.program(), text))
}
