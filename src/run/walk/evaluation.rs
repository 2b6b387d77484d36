//! Evaluates terms for a walker, fetching what they need: results that were sent ahead, facts and lookups.

use std::rc::Rc;
use std::sync::Arc;

use super::frame::Frame;
use super::{Context, Walker};
use crate::diag::{Diagnostic, Span};
use crate::expr::jinja::TemplateScope;
use crate::expr::{Bindings, CallerScope, Evaluated, Function, Ref, Term, evaluate, invalid, shown, truth};
use crate::graph::FUNCTION_FAILED;
use crate::run::effects::Evaluation;
use crate::run::halt::{Cause, Flow};
use crate::run::world::View;
use crate::value::{Blocked, Value, observe, open};

struct Names<'a> {
    view: View,
    frame: &'a Frame,
}

impl Bindings for Names<'_> {
    fn read(&self, name: Ref) -> Evaluated {
        match name {
            Ref::Slot(slot) => self.frame.get(slot).ok_or(Blocked::Pending),
            other => self.view.read(other),
        }
    }

    fn scope(&self, caller_scope: &Arc<CallerScope>) -> TemplateScope {
        self.view.scope_with(caller_scope, |slot| self.frame.get(slot))
    }

    fn function(&self, routine: usize) -> Option<&dyn Function> {
        self.view.function(routine)
    }
}

impl Walker {
    /// Waits for the pending slots among these, and for no later step.
    pub(super) async fn prepare_reads(&mut self, reads: &[Ref], cx: &Context) -> Flow<Context> {
        let mut cx = cx.clone();
        for name in reads {
            if let Ref::Slot(slot) = name
                && let Some(slot_value) = cx.frame.slot_value(*slot)
            {
                self.settle_until(&slot_value).await?;
                cx.doubtful |= slot_value.doubtful;
                slot_value.origins.iter().for_each(|origins| cx.scope.reads(origins));
            }
        }
        Ok(cx)
    }

    pub async fn compute<T>(
        &mut self,
        span: &'static Span,
        cx: &Context,
        computation: impl Fn(&dyn Bindings) -> Evaluated<T>,
    ) -> Flow<T> {
        let evaluation = self.evaluation(cx);
        loop {
            let names = self.names(cx);
            let computed = evaluation.round(|| computation(&names));
            for kind in evaluation.take_marks() {
                let step_path = Rc::clone(&cx.step_path);
                self.pipeline.undo_on_failure(move || step_path.take_back_mark(&kind));
            }
            if let Some(lookup) = evaluation.wanted() {
                // It may read what an earlier step writes, and must not run if that fails.
                self.settle().await?;
                self.may_go_on(cx).await?;
                self.run.journal.note_new_lookup(lookup, span);
                Box::pin(evaluation.supply()).await;
                continue;
            }
            let error = match computed {
                Ok(value) => return Ok(value),
                Err(Blocked::Facts(host)) => {
                    Box::pin(self.gather_facts(&host, span, cx)).await?;
                    continue;
                }
                Err(Blocked::SlowFacts(host)) => {
                    Box::pin(self.gather_slow_facts(&host, span, cx)).await?;
                    continue;
                }
                Err(Blocked::Pending) if !self.pipeline.is_empty() => {
                    self.settle().await?;
                    continue;
                }
                Err(Blocked::Pending) => {
                    Diagnostic::error("evaluation", "this needs a step that has not run")
                }
                Err(Blocked::Error(error)) => error,
            };
            let cause =
                if error.code == FUNCTION_FAILED && !cx.doubtful { Cause::Step } else { Cause::Evaluation };
            return self.fail(cause, error, span, cx).await;
        }
    }

    pub async fn value(&mut self, term: &'static Term, cx: &Context) -> Flow<Value> {
        self.read(term, cx, Ok).await
    }

    /// The term's value, as `reader` takes it.
    async fn read<T>(
        &mut self,
        term: &'static Term,
        cx: &Context,
        reader: impl Fn(Value) -> Evaluated<T>,
    ) -> Flow<T> {
        if !self.pipeline.is_settled() && term.is_impure() {
            self.settle().await?;
        }
        self.compute(&term.span, cx, |names| reader(evaluate(term, names)?)).await
    }

    pub async fn values(&mut self, terms: &'static [Term], cx: &Context) -> Flow<Vec<Value>> {
        let mut values = Vec::new();
        for term in terms {
            values.push(self.value(term, cx).await?);
        }
        Ok(values)
    }

    /// `None` if a dry run cannot tell.
    pub async fn condition(&mut self, term: &'static Term, cx: &Context) -> Flow<Option<bool>> {
        self.read(term, cx, |value| truth(&value, &term.span)).await
    }

    /// A modifier's or setting's value, opened and read by `rule`. `None` if a dry run cannot tell.
    pub async fn setting<T>(
        &mut self,
        term: &'static Term,
        cx: &Context,
        rule: impl Fn(&Value) -> Result<T, String>,
    ) -> Flow<Option<T>> {
        let value = self.value(term, cx).await?;
        self.compute(&term.span, cx, |_| {
            let (read, observed) = observe(|| rule(&open(&value)));
            observed.settle(read.map_err(|why| invalid(why, &term.span)))
        })
        .await
    }

    pub async fn optional_setting<T>(
        &mut self,
        term: Option<&'static Term>,
        cx: &Context,
        rule: impl Fn(&Value) -> Result<T, String>,
    ) -> Flow<Option<T>> {
        match term {
            Some(term) => self.setting(term, cx, rule).await,
            None => Ok(None),
        }
    }

    /// The term as text to show, with secrets masked.
    pub async fn text(&mut self, term: &'static Term, cx: &Context) -> Flow<String> {
        self.compute(&term.span, cx, |names| shown(term, names)).await
    }

    /// Computes only from values that are already available, for the label of a step that may never run.
    pub fn compute_without_waiting<T>(
        &self,
        cx: &Context,
        computation: impl FnOnce(&dyn Bindings) -> Evaluated<T>,
    ) -> Option<T> {
        self.evaluation(cx).round(|| computation(&self.names(cx))).ok()
    }

    fn names<'a>(&self, cx: &'a Context) -> Names<'a> {
        let scoped = cx.ansible.as_ref().map(|ansible| self.view.within(&ansible.variables));
        Names { view: scoped.unwrap_or_else(|| self.view.clone()), frame: &cx.frame }
    }

    fn evaluation(&self, cx: &Context) -> Rc<Evaluation> {
        let host = self.participant.is_some().then(|| Arc::clone(self.host()));
        Evaluation::new(&self.run, host, &cx.step_path, &cx.scope)
    }
}
