use std::collections::{HashMap, HashSet};

use crate::graph::{Node, NodeKind, Program};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::descend;

rule! {
    /// No step of the play notifies a handler.
    ///
    /// The restart or reload that it stands for then never happens.
    ///
    /// ```play
    /// play "Configure" {
    ///   hosts "web"
    ///   handler "reload" { service("nginx", state="reloaded") }
    ///   copy("/etc/nginx/conf.d/gzip.conf", content="gzip on;\n")
    /// }
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// play "Configure" {
    ///   hosts "web"
    ///   handler "reload" { service("nginx", state="reloaded") }
    ///   copy("/etc/nginx/conf.d/gzip.conf", content="gzip on;\n") notify "reload"
    /// }
    /// ```
    name: "unused-handler",
    is_hazard: false,
}

fn check(linter: &Linter) {
    if linter.usage().is_none() {
        return;
    }
    let mut notices = Notices { program: linter.program, by_routine: HashMap::new() };
    for routine in linter.own_routines() {
        for node in routine.body.descendants() {
            let NodeKind::Play(play) = &node.kind else { continue };
            // Under `use ansible`, only the run knows who is notified.
            if play.handlers.is_empty() || play.settings.ansible.is_some() {
                continue;
            }
            let notified = notices.among(std::slice::from_ref(node));
            for handler in play.handlers.iter().filter(|handler| !notified.contains(handler.name.as_str())) {
                let warning = linter.warning(
                    format!("nothing notifies the handler \"{}\"", handler.name),
                    &handler.node.span,
                );
                linter.report(warning.help(format!(
                    "add `notify \"{}\"` to the step that needs it, or remove it",
                    handler.name
                )));
            }
        }
    }
}

struct Notices<'a> {
    program: &'a Program,
    by_routine: HashMap<usize, HashSet<&'a str>>,
}

impl<'a> Notices<'a> {
    /// The handlers that these nodes notify, through calls.
    fn among(&mut self, nodes: &'a [Node]) -> HashSet<&'a str> {
        let (program, mut notified) = (self.program, HashSet::new());
        for node in nodes {
            descend(node, &mut |node| {
                notified.extend(node.modifiers.notify.iter().map(|name| name.text.as_str()));
                let NodeKind::Call(call) = &node.kind else { return };
                let inner = self.by_routine.remove(&call.routine);
                let inner = inner.unwrap_or_else(|| self.among(&program.routines[call.routine].body.nodes));
                notified.extend(&inner);
                self.by_routine.insert(call.routine, inner);
            });
        }
        notified
    }
}
