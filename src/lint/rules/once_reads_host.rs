use std::collections::HashMap;

use crate::diag::Span;
use crate::expr::{Builtin, Ref, Term, TermKind};
use crate::graph::{Node, NodeKind};
use crate::lint::Linter;
use crate::lint::rule::rule;
use crate::lint::terms::{descend, step_of};
use crate::lint::trace::Instance;
use crate::syntax::Keyword;

rule! {
    /// A step under `once` reads a value that differs from host to host.
    ///
    /// The first host to arrive runs it, and which that is can change from run to run. Such values are `host`, the
    /// results of earlier steps in the play, and all that is computed from those. The `when` beside the `once`,
    /// labels, and the messages of `fail` and `assert` may read them.
    ///
    /// ```play
    /// play "Announce" {
    ///   hosts "web"
    ///   command("announce --primary {{ host.name }}") once
    /// }
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// play "Announce" {
    ///   hosts "web"
    ///   command("announce --primary {{ groups.web[0] }}") once
    /// }
    /// ```
    name: "once-reads-host",
    is_hazard: false,
}

fn check(linter: &Linter) {
    let mut search = Search { linter, callees: HashMap::new() };
    linter.each_node(|node, instance| {
        let Some(once) = node.modifiers.find(Keyword::Once) else { return };
        if let Some(read) = search.region(node, instance) {
            let message =
                format!("`{}` differs by host, and `once` takes that of whichever comes first", read.text());
            let help = "name the host that is meant, or leave out `once`";
            linter.report(linter.warning(message, once).note(read, "it is read").help(help));
        }
    });
}

struct Search<'l, 'a> {
    linter: &'l Linter<'a>,
    /// By instance, its first read of `host`.
    callees: HashMap<usize, Option<&'a Span>>,
}

impl<'a> Search<'_, 'a> {
    fn region(&mut self, region: &'a Node, instance: &Instance<'a>) -> Option<&'a Span> {
        // What the region binds is the one host's doing, and the same for all.
        let inner = region
            .blocks()
            .first()
            .map(|block| block.slots.start)
            .or(region.binds)
            .or(region.modifiers.result);
        let is_outer = |name| match name {
            Ref::Slot(slot) => inner.is_none_or(|inner| slot < inner),
            _ => true,
        };
        let mut found = None;
        descend(region, &mut |node| {
            let skipped = region.modifiers.when.as_ref();
            found = found.or_else(|| self.node(node, skipped, instance, &is_outer));
        });
        found
    }

    fn node(
        &mut self,
        node: &'a Node,
        skipped: Option<&Term>,
        instance: &Instance<'a>,
        counts: &dyn Fn(Ref) -> bool,
    ) -> Option<&'a Span> {
        if !instance.reaches(node) {
            return None;
        }
        let message = step_of(node, &["fail", "assert"]).and_then(|step| step.term("msg"));
        let harmless = [skipped, message, node.modifiers.label.as_ref()];
        let mut terms = node
            .terms_and_yields()
            .into_iter()
            .filter(|term| !harmless.iter().flatten().any(|other| std::ptr::eq(*other, *term)));
        let in_template = || match &node.kind {
            NodeKind::Step(step) if step.caller_scope.reads.contains(&HOST) => {
                Some(&step.argument("src")?.span)
            }
            _ => None,
        };
        (terms.find_map(|term| own_value(term, instance, counts)).or_else(in_template))
            .or_else(|| self.callee(instance.callee(node)?))
    }

    fn callee(&mut self, id: usize) -> Option<&'a Span> {
        if let Some(found) = self.callees.get(&id) {
            return *found;
        }
        let linter = self.linter;
        let (instance, is_host) = (&linter.trace.instances[id], |name| name == HOST);
        let found = (instance.nodes.iter().find_map(|node| self.node(node, None, instance, &is_host)))
            .or_else(|| own_value(instance.routine.body.value.as_ref()?, instance, &is_host));
        self.callees.insert(id, found);
        found
    }
}

const HOST: Ref = Ref::Builtin(Builtin::Host);

/// The first whole path in the term, such as `a.b.c`, that differs by host and starts at a name that `counts`.
fn own_value<'a>(term: &'a Term, instance: &Instance<'a>, counts: &dyn Fn(Ref) -> bool) -> Option<&'a Span> {
    let (mut found, mut subject_of_last) = (None, None);
    term.walk(&mut |part| {
        let is_whole = subject_of_last != Some(std::ptr::from_ref(part));
        if let TermKind::Member(subject, _) = &part.kind {
            subject_of_last = Some(&raw const **subject);
        }
        if is_whole && root(part).is_some_and(counts) && instance.fact(part).marks.per_host.is_some() {
            found = found.or(Some(&part.span));
        }
    });
    found
}

fn root(path: &Term) -> Option<Ref> {
    match &path.kind {
        TermKind::Member(subject, _) => root(subject),
        TermKind::Read(name) => Some(*name),
        _ => None,
    }
}
