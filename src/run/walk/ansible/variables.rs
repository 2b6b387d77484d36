//! `vars`, `defaults`, `params`, `role` and `roles`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::expr::{Term, TermKind, invalid};
use crate::graph::{AnsibleModifiers, Modifiers, Play};
use crate::run::halt::Flow;
use crate::run::walk::{Context, Walker};
use crate::run::world::{Rank, Source};
use crate::syntax::Keyword;
use crate::value::{self, Secret, Unknown, Value};

impl Walker {
    /// For what the controller works out of a play. A file whose name differs by host is left for the hosts.
    pub async fn before_ansible_play(&mut self, play: &'static Play, outer: &Context) -> Flow<Context> {
        let Some(ansible) = &play.settings.ansible else { return Ok(outer.clone()) };
        let cx = outer.under(&play.settings).changing_variables(|scope| {
            scope.playbook = Some(ansible.directory.clone());
            scope.merges = play.settings.has(Keyword::MergeVars);
        });
        let mut cx = self.with_variables(&play.settings, ansible, true, &cx).await?;
        let roles = self.paths(play.settings.all_of(Keyword::Roles).next(), ansible, &cx).await?;
        let names: Value = roles.iter().map(|role| name_of(role)).collect();
        for name in ["role_names", "ansible_role_names", "ansible_play_role_names"] {
            cx = cx.with_magic([(name, names.clone())]);
        }
        Ok(cx)
    }

    /// Where a host starts the play.
    pub async fn enter_ansible_play(
        &mut self,
        play: &'static Play,
        outer: &Context,
    ) -> Flow<Option<Context>> {
        let mut cx = self.with_connection(outer).await?;
        if play.settings.has(Keyword::GatherFacts) {
            let host = Arc::clone(self.host());
            self.gather_facts(&host, &play.label.span, &cx).await?;
        }
        // Those that are written out come again, to keep their place among the others.
        for term in play.settings.all_of(Keyword::Vars).skip_while(|term| !needs_host(term)) {
            cx = self.defined(term, Rank::Play, None, &cx).await?;
        }
        Ok(Some(cx))
    }

    pub(super) async fn with_variables(
        &mut self,
        modifiers: &'static Modifiers,
        ansible: &'static AnsibleModifiers,
        is_play: bool,
        outer: &Context,
    ) -> Flow<Context> {
        let mut cx = outer.changing_ansible(|_| {});
        for (keyword, term) in &ansible.terms {
            let rank = match keyword {
                Keyword::Roles | Keyword::Role => {
                    for role in self.paths(Some(term), ansible, &cx).await? {
                        cx = self.with_role(role, *keyword == Keyword::Role, term, &cx).await?;
                    }
                    continue;
                }
                Keyword::Vars if is_play && needs_host(term) => continue,
                Keyword::Vars if is_play => Rank::Play,
                // Around plays, they outrank each play's own.
                Keyword::Vars if self.participant.is_none() => Rank::OtherRolesVariables,
                // A file is one of the role's.
                Keyword::Vars if modifiers.has(Keyword::Role) && !is_map(term) => Rank::Role,
                Keyword::Vars => Rank::Task,
                Keyword::Defaults => Rank::Defaults,
                Keyword::Params => Rank::Parameter,
                _ => continue,
            };
            cx = self.defined(term, rank, Some(&ansible.directory), &cx).await?;
        }
        Ok(cx)
    }

    /// The term is a map that is written out, a file, or a list of files of which the first that exists counts.
    async fn defined(
        &mut self,
        term: &'static Term,
        rank: Rank,
        directory: Option<&Path>,
        cx: &Context,
    ) -> Flow<Context> {
        if let TermKind::Map(entries) = &term.kind {
            return Ok(cx.changing_variables(|scope| scope.push(rank, Source::Terms(entries))));
        }
        let named = self.value(term, cx).await?;
        if Unknown::is(&named) {
            return Ok(cx.clone());
        }
        let names = texts(&named);
        let scope = cx.ansible.as_ref().map(|ansible| Arc::clone(&ansible.variables)).unwrap_or_default();
        let base = self.view.within(&scope).ansible_scope(directory.map(Path::to_owned)).directory;
        let base = base.searching(if rank == Rank::Defaults { "defaults" } else { "vars" });
        let file = names.iter().find(|name| base.exists(name)).and_then(|name| base.on_disk(name));
        let world = Arc::clone(&self.run.world);
        let read = || match &file {
            Some(file) => Ok(world.variables_in(file)?),
            None => Err(invalid(format!("there is no file of variables {}", names.join(" or ")), &term.span)),
        };
        let variables = self.compute(&term.span, cx, |_| read()).await?;
        Ok(cx.changing_variables(|scope| scope.push(rank, Source::Variables(variables))))
    }

    async fn paths(
        &mut self,
        term: Option<&'static Term>,
        ansible: &AnsibleModifiers,
        cx: &Context,
    ) -> Flow<Vec<PathBuf>> {
        let Some(term) = term else { return Ok(vec![]) };
        let names = texts(&self.value(term, cx).await?);
        let directory = |name: &String| {
            let found = ansible.directory.join(name).canonicalize();
            found.map_err(|error| invalid(format!("cannot read the role {name}: {error}"), &term.span))
        };
        self.compute(&term.span, cx, |_| names.iter().map(directory).collect()).await
    }

    /// Unless it is entered, the role only lends its variables.
    async fn with_role(
        &mut self,
        role: PathBuf,
        enters: bool,
        term: &'static Term,
        cx: &Context,
    ) -> Flow<Context> {
        let ranks = if enters {
            [Rank::Defaults, Rank::Role]
        } else {
            [Rank::OtherRolesDefaults, Rank::OtherRolesVariables]
        };
        let (mut cx, world) = (cx.clone(), Arc::clone(&self.run.world));
        for (part, rank) in ["defaults", "vars"].into_iter().zip(ranks) {
            let mut files = ["main.yml", "main.yaml", "main.json", "main"]
                .map(|name| role.join(part).join(name))
                .into_iter();
            if let Some(file) = files.find(|file| file.exists()) {
                let variables = self.compute(&term.span, &cx, |_| Ok(world.variables_in(&file)?)).await?;
                cx = cx.changing_variables(|scope| scope.push(rank, Source::Variables(variables)));
            }
        }
        if !enters {
            return Ok(cx);
        }
        let parents = cx.ansible.iter().flat_map(|ansible| ansible.variables.roles.iter().rev());
        let (names, paths): (Vec<_>, Vec<_>) =
            parents.map(|parent| (name_of(parent), path_of(parent))).unzip();
        if !names.is_empty() {
            cx = cx.with_magic([
                ("ansible_parent_role_names", names.into()),
                ("ansible_parent_role_paths", paths.into()),
            ]);
        }
        let own = [
            ("role_name", name_of(&role)),
            ("ansible_role_name", name_of(&role)),
            ("role_path", path_of(&role)),
        ];
        Ok(cx.with_magic(own).changing_variables(|scope| scope.roles.push(role)))
    }
}

impl Context {
    #[must_use]
    pub fn with_magic<'a>(&self, values: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        self.changing_variables(|scope| scope.push(Rank::Magic, Source::of(values)))
    }
}

fn is_map(term: &Term) -> bool {
    matches!(term.kind, TermKind::Map(_))
}

fn needs_host(term: &Term) -> bool {
    !is_map(term) && !term.known_reads().is_empty()
}

pub(super) fn texts(named: &Value) -> Vec<String> {
    let named = Secret::opened(named);
    value::items(named).unwrap_or_else(|| vec![named.clone()]).iter().map(Value::to_string).collect()
}

fn name_of(role: &Path) -> Value {
    role.file_name().unwrap_or_default().to_string_lossy().into()
}

fn path_of(role: &Path) -> Value {
    role.to_string_lossy().into()
}
