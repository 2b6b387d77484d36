//! A play's variables and body.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::Converter;
use super::choice::FirstFound;
use super::finding::Sought;
use super::handlers::Handler;
use super::names::{Home, Level};
use super::settings::says_how_to_connect;
use crate::graph::Place;
use crate::import::jinja::{self, Converted, Expression};
use crate::import::output::{Statement, block, is_identifier, wrap};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{Definition, comment};
use crate::value::yaml::{Kind, Node};

pub const TASK_LISTS: [&str; 4] = ["pre_tasks", "tasks", "post_tasks", "handlers"];

#[derive(Default)]
pub struct Play {
    pub site: Option<Place>,
    pub label: Option<Expression>,
    pub hosts: Option<Expression>,
    pub is_serial: bool,
    pub handlers: Vec<Handler>,
    pub handler_files: HashSet<PathBuf>,
    /// Roles that have run, each with what tells one use of it from another.
    pub finished_roles: HashSet<(PathBuf, Vec<u64>)>,
    /// The same for those that may have.
    pub doubtful_roles: HashSet<(PathBuf, Vec<u64>)>,
}

impl Converter<'_> {
    pub fn play(&mut self, play: &Keywords) -> Converted<Vec<String>> {
        self.play = Play { site: Some(play.site()), ..Play::default() };
        for (folder, is_public) in self.lessons.structure.roles.get(&play.site()).cloned().unwrap_or_default()
        {
            let Some(role) = self.project.known_role(&folder) else { continue };
            if is_public {
                self.bind_role(&role);
            }
            // A mistake in them is reported where the role is named.
            if self.add_role_handlers(&role, None).is_err() {
                self.play.handler_files.retain(|file| !file.starts_with(&folder));
            }
        }
        if let (Some(handlers), Some(file)) = (play.get("handlers"), self.context.files.last().cloned()) {
            self.add_handlers(handlers, &file, None, &[])?;
        }
        let (definitions, computed_files) = self.play_variables(play)?;
        let name = play.first_of(&["name", "hosts"]).filter(|name| name.scalar().is_some());
        let label = name.map_or_else(|| Expression::string("play"), |name| self.label(name));
        self.play.label = Some(label.clone());
        let settings = self.settings(play)?;
        let scope = self.variables.tick();
        self.variables.open_play(scope);
        let mut body = self.connection_variables(&definitions)?;
        for file in &computed_files {
            body.push(self.entry(file, |this| this.computed_file(file)));
        }
        body.extend(self.play_body(play)?);
        let handlers = self.handlers();
        let (connecting, plain): (Vec<_>, Vec<_>) =
            definitions.into_iter().partition(|own| own.name.starts_with("ansible_"));
        self.keep_unread(&plain);
        let mut lets = self.variables.close();
        if !lets.is_empty() {
            self.differs("`-e` does not override a `let`");
        }
        for definition in plain.iter().chain(connecting.iter().filter(|own| !says_how_to_connect(&own.name)))
        {
            let is_input =
                self.output.inputs.get(&definition.name).is_some_and(|input| {
                    input.behind.get(&definition.name) == Some(&Some(definition.digest))
                });
            let start = format!("let {} ", definition.name);
            if !is_input && !lets.iter().flat_map(|text| text.lines()).any(|line| line.starts_with(&start)) {
                lets.push(self.output.set_aside(definition));
            }
        }
        let parts = [vec![settings.join("\n")], lets, body, handlers].concat();
        Ok(vec![block(&format!("play {label}"), &parts)])
    }

    /// Binds them. Also gives the files of variables whose names only a host can work out.
    fn play_variables(&mut self, play: &Keywords) -> Converted<(Vec<Rc<Definition>>, Vec<Node>)> {
        let (mut all, mut computed) = (Vec::new(), Vec::new());
        if let Some(vars) = play.get("vars") {
            all.extend(self.project.definitions(vars)?.iter().cloned());
        }
        for prompt in play.list("vars_prompt") {
            self.prompt(&Keywords::of(&prompt, "a prompt")?)?;
        }
        for file in play.list("vars_files") {
            let found =
                yaml::one_or_many(&file).iter().find_map(|name| self.find(name, Sought::Variables).ok());
            match found
                .filter(|_| !yaml::is_templated(&file))
                .map(|found| self.project.definitions_in(&found))
            {
                Some(Ok(definitions)) => all.extend(definitions.iter().cloned()),
                _ => computed.push(file),
            }
        }
        self.variables.bind(&all, Level::Play, Home::Scope);
        self.variables.bind(&self.context.inherited.playbook_variables, Level::Playbook, Home::Scope);
        Ok((all, computed))
    }

    fn computed_file(&mut self, file: &Node) -> Converted<Vec<String>> {
        let alternatives = matches!(file.kind, Kind::List(_)).then(|| FirstFound::of(file));
        let chosen = self
            .choose(file, alternatives, Sought::Variables, &|this, file| this.variables_task(file, None))?;
        self.differs("these variables outlast the play, and outrank those of roles and tasks");
        Ok(chosen.lines(None))
    }

    fn prompt(&mut self, prompt: &Keywords) -> Converted<()> {
        let name = prompt.get("name").map_or("", Node::text);
        if !is_identifier(name) || prompt.get("encrypt").is_some() {
            return Err(refusal(
                "only a prompt with a `name` and without `encrypt` can become an input",
                &prompt.node,
            ));
        }
        let is_private = prompt.flag("private") != Some(false);
        let default = prompt.get("default").map(|default| Expression::string(default.text()).to_string());
        let question =
            prompt.get("prompt").map(|question| format!("#{}", comment(&question.text().replace('\n', " "))));
        self.own_input(
            name,
            if is_private { "secret" } else { "string" },
            default,
            question.into_iter().collect(),
        );
        self.differs(format!("`{name}` is not asked for; pass it with `-e`"));
        Ok(())
    }

    fn connection_variables(&mut self, definitions: &[Rc<Definition>]) -> Converted<Vec<String>> {
        let mut lines = Vec::new();
        for Definition { name, value, .. } in
            definitions.iter().map(Rc::as_ref).filter(|own| says_how_to_connect(&own.name))
        {
            self.differs(format!("`{name}` holds for the rest of the run"));
            lines.push(format!("set {name} = {}", wrap(&jinja::value(value, self)?.to_string(), 30)));
        }
        Ok(lines)
    }

    /// Handlers run after `pre_tasks`, after the roles and `tasks`, and at the end.
    fn play_body(&mut self, play: &Keywords) -> Converted<Vec<String>> {
        // Those of an `import_playbook`.
        let conditions = std::mem::take(&mut self.context.inherited.conditions);
        let tested = self
            .variables
            .reach_of(&conditions.iter().flat_map(jinja::condition_reads).collect::<Vec<_>>())
            .names;
        let is_steady = !tested.iter().any(|name| self.lessons.structure.assigned.contains(name));
        let condition = self.condition(if is_steady { &conditions } else { &[] })?;
        if !is_steady {
            self.context.inherited.conditions = conditions;
        }
        let scope = self.variables.tick();
        self.variables.open(scope, condition.is_some());
        let mut body = self.tasks(play.get("pre_tasks"))?;
        let has_middle = play.first_of(&["roles", "tasks"]).is_some();
        if has_middle {
            self.flush_into(&mut body);
        }
        for role in
            play.get("roles").map(|roles| yaml::items(roles, "roles")).transpose()?.unwrap_or_default()
        {
            body.push(self.listed_role(&role, true));
        }
        body.extend(self.tasks(play.get("tasks"))?);
        if play.get("post_tasks").is_some() {
            self.flush_into(&mut body);
        }
        body.extend(self.tasks(play.get("post_tasks"))?);
        self.variables.close();
        self.context.inherited.conditions.clear();
        Ok(match condition {
            Some(condition) => Statement::branch(&condition, &body).lines(None),
            None => body,
        })
    }

    fn flush_into(&mut self, body: &mut Vec<String>) {
        if self.has_notified() {
            self.foresee_handlers();
            body.push("flush".into());
        }
    }
}
