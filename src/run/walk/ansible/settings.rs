//! What a task inherits: where it runs, as whom, and whom it notifies.

use std::sync::Arc;

use super::variables::texts;
use crate::diag::Span;
use crate::expr::{Term, evaluate};
use crate::graph::{Handler, Modifiers, count};
use crate::run::halt::Flow;
use crate::run::route::RunAs;
use crate::run::walk::layers::known_host;
use crate::run::walk::{Context, Deadline, Walker};
use crate::run::world::CONTROLLER;
use crate::schema::{self, Type};
use crate::syntax::Keyword;
use crate::value::{self, Duration, Omit, Secret, Unknown, Value};

/// Those that a playbook's own variables may give. `become` and its user are worked out apart.
const CONNECTION_VARIABLES: [&str; 20] = [
    "ansible_connection",
    "ansible_host",
    "ansible_ssh_host",
    "ansible_port",
    "ansible_ssh_port",
    "ansible_user",
    "ansible_ssh_user",
    "ansible_password",
    "ansible_ssh_pass",
    "ansible_ssh_password",
    "ansible_private_key_file",
    "ansible_ssh_private_key_file",
    "ansible_ssh_args",
    "ansible_ssh_common_args",
    "ansible_ssh_extra_args",
    "ansible_become_method",
    "ansible_become_pass",
    "ansible_become_password",
    "ansible_sudo_pass",
    "ansible_python_interpreter",
];

impl Context {
    pub(super) fn innermost(&self, keyword: Keyword) -> Option<&'static Term> {
        self.inherited().rev().find_map(|modifiers| modifiers.all_of(keyword).last())
    }
}

impl Walker {
    /// The innermost value of a modifier, unless that is left out.
    async fn given(&mut self, keyword: Keyword, cx: &Context) -> Flow<Option<(Value, &'static Span)>> {
        let Some(term) = cx.innermost(keyword) else { return Ok(None) };
        let value = self.value(term, cx).await?;
        let is_absent = value.is_none() || Omit::is(&value) || value.as_str() == Some("");
        Ok((!is_absent).then_some((value, &term.span)))
    }

    /// `short` is the modifier that means `keyword true`.
    pub(super) async fn switch(
        &mut self,
        keyword: Keyword,
        short: Keyword,
        cx: &Context,
    ) -> Flow<Option<bool>> {
        let says = |modifiers: &&Modifiers| modifiers.has(keyword) || modifiers.has(short);
        match cx.inherited().rev().find(says) {
            Some(modifiers) if !modifiers.has(keyword) => Ok(Some(true)),
            _ => Ok(self.given(keyword, cx).await?.map(|(value, _)| is_true(&value))),
        }
    }

    pub(super) async fn is_on(&mut self, keyword: Keyword, cx: &Context) -> Flow<bool> {
        Ok(self.switch(keyword, keyword, cx).await? == Some(true))
    }

    /// `None` if a dry run cannot tell where it runs.
    pub(super) async fn with_target(&mut self, cx: &Context) -> Flow<Option<Context>> {
        let Some((name, span)) = self.given(Keyword::On, cx).await? else { return Ok(Some(cx.clone())) };
        if Unknown::is(&name) {
            return Ok(None);
        }
        let name = Secret::opened(&name);
        let name = if matches!(name.as_str(), Some("127.0.0.1" | "::1")) { &CONTROLLER.into() } else { name };
        let found = self.run.world.inventory(|inventory| known_host(inventory, name));
        let target =
            self.compute(span, cx, |_| found.clone().map_err(|why| crate::expr::invalid(why, span))).await?;
        let cx = cx.with_magic([("ansible_delegated_host", Value::from(&target))]);
        Ok(Some(Context { target: Some(target), ..cx }))
    }

    /// A variable outranks `become` and `become_user`, whoever sets it.
    pub(super) async fn with_connection(&mut self, cx: &Context) -> Flow<Context> {
        let Some(scope) = cx.ansible.as_ref().map(|ansible| Arc::clone(&ansible.variables)) else {
            return Ok(cx.clone());
        };
        let Some((_, span)) = cx.inherited().rev().find_map(|modifiers| modifiers.written.first()) else {
            return Ok(cx.clone());
        };
        let target = self.run.world.view(cx.target.as_ref().unwrap_or(self.host()));
        let own = CONNECTION_VARIABLES.into_iter().filter(|name| scope.defines(name));
        let wanted: Vec<_> = own.chain(["ansible_become", "ansible_become_user"]).collect();
        let read = || {
            let names = target.within(&scope).ansible_scope(None).names;
            let text = |name: &&str| {
                let found = names.get(name)?.filter(|value| !value.is_none() && !Omit::is(value));
                Ok(found.map(|value| ((*name).to_owned(), Secret::opened(&value).to_string())))
            };
            wanted.iter().filter_map(|name| text(name).transpose()).collect::<crate::expr::Evaluated<_>>()
        };
        let mut connection: std::collections::BTreeMap<_, _> = self.compute(span, cx, |_| read()).await?;
        let options = &self.run.options;
        let (by_default, usual) =
            (options.become_by_default || options.configured.becomes, options.configured.become_user.clone());
        let becomes = match connection.remove("ansible_become") {
            Some(flag) => is_true(&flag.into()),
            None => self.switch(Keyword::Become, Keyword::Become, cx).await?.unwrap_or(by_default),
        };
        let run_as = match connection.remove("ansible_become_user") {
            _ if !becomes => RunAs::Login,
            Some(user) => RunAs::User(user.into()),
            None => {
                let named = self.given(Keyword::BecomeUser, cx).await?;
                let user = named.map(|(user, _)| Secret::opened(&user).to_string()).or(usual);
                RunAs::User(user.as_deref().unwrap_or("root").into())
            }
        };
        Ok(Context { run_as, ..cx.changing_ansible(|ansible| ansible.connection = connection) })
    }

    /// For a step that runs on a host. `None` if a dry run cannot tell its environment.
    pub(super) async fn with_host_settings(&mut self, cx: &Context) -> Flow<Option<Context>> {
        let check_mode = self.switch(Keyword::CheckMode, Keyword::CheckMode, cx).await?;
        let diff = self.switch(Keyword::Diff, Keyword::Diff, cx).await?;
        let inner = self.with_connection(cx).await?;
        let mut inner =
            inner.changing_ansible(|ansible| (ansible.check_mode, ansible.diff) = (check_mode, diff));
        for term in cx.inherited().flat_map(|modifiers| modifiers.all_of(Keyword::Env)) {
            let given = self.value(term, cx).await?;
            let maps = value::items(&given).unwrap_or_else(|| vec![given]);
            for map in maps.iter().filter(|map| !map.is_none() && !Omit::is(map) && map.as_str() != Some(""))
            {
                let Some(next) = self.with_environment(map, term, inner).await? else { return Ok(None) };
                inner = next;
            }
        }
        // The step applies its own.
        if let Some(term) = cx.inherited().rev().skip(1).find_map(|modifiers| modifiers.timeout.as_ref()) {
            let seconds = self
                .setting(term, cx, |limit| {
                    Duration::of(limit).map_or_else(
                        || count(limit, 0).map(|seconds| seconds as u64 * 1000),
                        |limit| Ok(limit.millis),
                    )
                })
                .await?;
            let allowed = seconds.filter(|millis| *millis > 0).map(|millis| Duration { millis });
            inner.deadline = Deadline::within(inner.deadline, allowed);
        }
        Ok(Some(inner))
    }

    /// The handlers that answer the task's `notify`, and a topic that none answers.
    pub(super) async fn notified(&mut self, cx: &Context) -> Flow<(Vec<&'static str>, Option<String>)> {
        let (Some((topics, _)), Some(handlers)) = (
            self.given(Keyword::Notify, cx).await?,
            self.participant.as_ref().map(|participant| participant.handlers()),
        ) else {
            return Ok((vec![], None));
        };
        let (mut names, mut unanswered) = (Vec::new(), None);
        for topic in texts(&topics).into_iter().filter(|topic| !topic.is_empty() && !Unknown::is(&topics)) {
            // A role's own handler goes by `role : name` where another has its name.
            let role = cx.ansible.as_ref().and_then(|ansible| ansible.variables.roles.last()?.file_name());
            let own = format!("{} : {topic}", role.unwrap_or_default().to_string_lossy());
            let tried = [&*own, &*topic, topic.split_once(" : ").map_or("", |(_, name)| name)];
            let name = tried.into_iter().find(|name| handlers.iter().any(|handler| handler.name == *name));
            let answers = |handler: &&Handler| {
                let listened = handler.node.modifiers.all_of(Keyword::Listen);
                let mut listened = listened
                    .filter_map(|term| self.compute_without_waiting(cx, |names| evaluate(term, names)));
                name == Some(&*handler.name) || listened.any(|all| texts(&all).contains(&topic))
            };
            let before = names.len();
            names.extend(handlers.iter().filter(answers).map(|handler| handler.name.as_str()));
            if names.len() == before {
                unanswered = Some(topic);
            }
        }
        Ok((names, unanswered))
    }
}

fn is_true(value: &Value) -> bool {
    schema::coerce(Type::Bool, Secret::opened(value)).is_ok_and(|flag| flag.is_true())
}
