//! Applies a node's modifiers, outermost first: `when`, `once`, `throttle`, `async`, then those that are inherited.

use std::rc::Rc;
use std::sync::Arc;

use super::{Context, SlotValue, Walker};
use crate::diag::did_you_mean;
use crate::expr::Term;
use crate::graph::{Modifiers, Node, NodeKind};
use crate::inventory::Inventory;
use crate::run::event::Status;
use crate::run::halt::Flow;
use crate::run::route::RunAs;
use crate::schema::{self, Type};
use crate::syntax::Keyword;
use crate::value::{self, Declared, Secret, Value, observe, open};

impl Walker {
    pub(super) async fn conditional(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        if let Some(ansible) = &node.modifiers.ansible {
            return Box::pin(self.ansible_node(node, ansible, cx)).await;
        }
        if node.modifiers.written.is_empty() {
            return self.bare(node, cx).await;
        }
        if let Some(condition) = &node.modifiers.when {
            match self.condition(condition, cx).await? {
                Some(true) => {}
                Some(false) => return Ok(self.report_skipped(node, cx, Status::Skipped)),
                None => return Ok(self.report_skipped(node, cx, Status::Unknown)),
            }
        }
        match self.participant.clone() {
            Some(participant) if node.modifiers.has(Keyword::Once) => {
                Box::pin(self.once(node, &participant, cx)).await
            }
            _ => Box::pin(self.limited(node, cx)).await,
        }
    }

    /// Inside `once`.
    pub async fn limited(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        match (self.participant.clone(), &node.modifiers.throttle) {
            (Some(participant), Some(limit)) => Box::pin(self.throttled(node, limit, &participant, cx)).await,
            _ => self.launched(node, cx).await,
        }
    }

    /// Inside `throttle`.
    pub async fn launched(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        if node.modifiers.has(Keyword::Async) {
            self.start_job(node, cx).await
        } else {
            self.with_inherited(node, cx).await
        }
    }

    /// Inside `async`.
    pub(super) async fn with_inherited(&mut self, node: &'static Node, cx: &Context) -> Flow<SlotValue> {
        let Some(cx) = self.inherit(&node.modifiers, cx).await? else {
            return Ok(self.report_skipped(node, cx, Status::Unknown));
        };
        match node.kind {
            NodeKind::Step(_) | NodeKind::Let(_) | NodeKind::Set(..) => self.bare(node, &cx).await,
            _ => Box::pin(self.judged_region(node, &cx)).await,
        }
    }

    /// The context under `on`, `become`, `env` and `notify`. `None` if a dry run cannot tell one of them.
    pub async fn inherit(&mut self, modifiers: &'static Modifiers, outer: &Context) -> Flow<Option<Context>> {
        let mut cx = Context {
            changes: outer.changes.inner(modifiers.notify.iter().map(|name| name.text.as_str()).collect()),
            ..outer.clone()
        };
        if let Some(term) = &modifiers.on {
            let world = Arc::clone(&self.run.world);
            let Some(host) = self
                .setting(term, outer, |name| world.inventory(|inventory| known_host(inventory, name)))
                .await?
            else {
                return Ok(None);
            };
            cx.target = Some(host);
        }
        if let Some(term) = &modifiers.run_as {
            let Some(run_as) = self.setting(term, outer, run_as).await? else { return Ok(None) };
            cx.run_as = run_as;
        }
        match &modifiers.env {
            Some(term) => {
                let given = self.value(term, outer).await?;
                self.with_environment(&given, term, cx).await
            }
            None => Ok(Some(cx)),
        }
    }

    pub(super) async fn with_environment(
        &mut self,
        given: &Value,
        term: &'static Term,
        mut cx: Context,
    ) -> Flow<Option<Context>> {
        let read = |_: &dyn crate::expr::Bindings| {
            let (variables, observed) = observe(|| environment(&open(given)));
            let secret = observed.secret;
            Ok(observed
                .settle(variables.map_err(|why| crate::expr::invalid(why, &term.span)))?
                .map(|variables| (variables, secret)))
        };
        let Some((variables, secret)) = self.compute(&term.span, &cx, read).await? else { return Ok(None) };
        Secret::admit_those_in(given);
        Rc::make_mut(&mut cx.env).extend(variables);
        cx.env_is_secret |= secret;
        Ok(Some(cx))
    }
}

pub(super) fn known_host(inventory: &Inventory, name: &Value) -> Result<Arc<str>, String> {
    let name =
        Declared::String.fit(name).map_err(|why| format!("`on` takes a host's name: {why}"))?.to_string();
    inventory.host(&name).ok_or_else(|| {
        let suggestion =
            did_you_mean(&name, inventory.host_names()).unwrap_or("add it with `add_host` first".into());
        format!("there is no host `{name}`; {suggestion}")
    })
}

fn run_as(user: &Value) -> Result<RunAs, String> {
    match user.as_str() {
        _ if user.is_none() => Ok(RunAs::Login),
        _ if value::Omit::is(user) => Ok(RunAs::Unset),
        Some(user) if !user.is_empty() => Ok(RunAs::User(user.into())),
        _ => Err(format!("`become` takes a user's name or `none`, not `{user}`")),
    }
}

fn environment(map: &Value) -> Result<Vec<(String, String)>, String> {
    let entries =
        value::entries(map).ok_or_else(|| format!("`env` takes a map, not {}", value::describe(map)))?;
    let variable = |(name, item): (Value, Value)| {
        let name = name.to_string();
        let text = schema::to_wire(Type::Text, &item)?.as_str().unwrap_or_default().to_owned();
        if name.is_empty() || name.contains(['=', '\0']) || text.contains('\0') {
            return Err(format!("`{name}` cannot be an environment variable"));
        }
        Ok((name, text))
    };
    entries.into_iter().filter(|(_, item)| !item.is_none()).map(variable).collect()
}
