//! A play's settings and body.

use super::Converter;
use super::keywords::is_keyword;
use crate::import::jinja::{self, Converted, Expression, Piece};
use crate::import::output::is_identifier;
use crate::import::output::tree::{Block, Kind, Modifier, Parameter, Statement};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::syntax::Keyword;
use crate::value::yaml::Node;

pub const TASK_LISTS: [&str; 4] = ["pre_tasks", "tasks", "post_tasks", "handlers"];

const PLAY_KEYWORDS: [&str; 14] = [
    "fact_path",
    "force_handlers",
    "gather_facts",
    "gather_subset",
    "gather_timeout",
    "hosts",
    "max_fail_percentage",
    "order",
    "roles",
    "serial",
    "strategy",
    "user",
    "vars_files",
    "vars_prompt",
];

impl Converter<'_> {
    pub fn play(&mut self, play: &Keywords) -> Converted<Statement> {
        let is_known =
            |word: &str| is_keyword(word) || PLAY_KEYWORDS.contains(&word) || TASK_LISTS.contains(&word);
        if let Some((key, _)) = play.entries.iter().find(|(key, _)| !is_known(key.text())) {
            return Err(refusal(format!("a play has no keyword `{}`", key.text()), key));
        }
        let mut settings = pacing(play)?;
        settings.extend(self.flags(play));
        let (own, around): (Vec<_>, Vec<_>) =
            self.modifiers(play, Keyword::Vars)?.into_iter().map(as_setting).partition(is_setting);
        settings.extend(own);
        for file in play.list("vars_files") {
            self.copy_path(&file);
            settings.push(Modifier::of(Keyword::Vars, jinja::value(&file)?));
        }
        for prompt in play.list("vars_prompt") {
            settings.push(self.prompt(&Keywords::of(&prompt, "a prompt")?)?);
        }
        self.roles.clear();
        let mut sections = vec![self.tasks(play.get("pre_tasks"))?, vec![]];
        for role in
            play.get("roles").map(|roles| yaml::items(roles, "roles")).transpose()?.unwrap_or_default()
        {
            sections[1].push(self.listed_role(&role, true));
        }
        sections[1].extend(self.tasks(play.get("tasks"))?);
        sections.push(self.tasks(play.get("post_tasks"))?);
        let handlers = self.play_handlers(play.get("handlers"))?;
        settings.extend(self.public_roles());
        self.roles.clear();
        sections.retain(|section| !section.is_empty());
        // Handlers run after each.
        let between: Block = (!handlers.is_empty()).then(|| Kind::Flush.into()).into_iter().collect();
        let mut body = sections.join(between.as_slice());
        if let Some(path) = play.get("fact_path") {
            let gather =
                Expression::Call("setup".into(), vec![(Some("fact_path".into()), jinja::value(path)?)]);
            let always = Modifier::of(Keyword::Tags, Expression::string("always"));
            body.insert(0, Statement::from(Kind::Call(gather)).with([always]));
        }
        if !around.is_empty() {
            body = vec![Statement::around(body, around.clone())];
        }
        body.extend(handlers.into_iter().map(|handler| handler.with(around.clone())));
        let name = play.first_of(&["name", "hosts"]).filter(|name| name.scalar().is_some());
        let label = Expression::string(name.map_or("play", |name| name.text().trim()));
        Ok(Kind::Play { label, settings, body }.into())
    }

    /// From the play, or else from `ansible.cfg`.
    fn flags(&self, play: &Keywords) -> Vec<Modifier> {
        let project = &self.project;
        let strategy = play.get("strategy").map(|own| own.text().to_owned()).or(project.setting("strategy"));
        let is_explicit = project.setting("gathering").is_some_and(|how| how == "explicit");
        let flags = [
            (
                Keyword::Lockstep,
                !strategy.is_some_and(|name| name.ends_with("free") || name.ends_with("host_pinned")),
            ),
            // Where it is computed, they are gathered when they are first read.
            (
                Keyword::GatherFacts,
                play.get("gather_facts").map_or(!is_explicit, |own| yaml::literal_flag(own) == Some(true)),
            ),
            (Keyword::ForceHandlers, play.flag("force_handlers").unwrap_or(project.is_set("force_handlers"))),
            (Keyword::MergeVars, project.setting("hash_behaviour").is_some_and(|how| how == "merge")),
        ];
        let mut all: Vec<_> =
            flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| Modifier(flag, None)).collect();
        if project.is_set("any_errors_fatal") && play.get("any_errors_fatal").is_none() {
            all.push(Modifier::of(Keyword::AnyErrorsFatal, Expression::boolean(true)));
        }
        let managed =
            project.setting("ansible_managed").map(|text| ("ansible_managed", Expression::string(&text)));
        all.extend(managed.map(|managed| Modifier::of(Keyword::Defaults, Expression::record([managed]))));
        all
    }

    /// An input is asked for where there is a terminal, as the prompt was.
    fn prompt(&mut self, prompt: &Keywords) -> Converted<Modifier> {
        let name = prompt.get("name").map_or("", Node::text);
        if !is_identifier(name) || prompt.get("encrypt").is_some() {
            return Err(refusal(
                "only a prompt with a `name` and without `encrypt` can become an input",
                &prompt.node,
            ));
        }
        let input = Parameter {
            doc: prompt.get("prompt").map_or("", Node::text).to_owned(),
            name: name.into(),
            kind: if prompt.flag("private") == Some(false) { "string" } else { "secret" },
            default: prompt.get("default").map(|default| Expression::string(default.text())),
        };
        let is_it = |other: &Statement| matches!(&other.kind, Kind::Input(other) if other.name == name);
        if !self.document.inputs.iter().any(is_it) {
            self.document.inputs.push(Kind::Input(input).into());
        }
        Ok(Modifier::of(Keyword::Vars, Expression::record([(name, Expression::name(name))])))
    }
}

/// Which hosts, in what order, and how many may fail.
fn pacing(play: &Keywords) -> Converted<Vec<Modifier>> {
    let hosts = play.get("hosts").ok_or_else(|| refusal("this play has no `hosts`", &play.node))?;
    let mut settings = vec![Modifier::of(Keyword::Hosts, jinja::value(hosts)?)];
    if let Some(serial) = play.get("serial").filter(|serial| serial.text() != "0") {
        let mut size = jinja::value(serial)?;
        // Ansible takes a computed 0 for all hosts.
        if yaml::is_templated(serial) && serial.scalar().is_some() {
            size = size.filter("default", vec![Expression::string("100%"), Expression::boolean(true)]);
        }
        settings.push(Modifier::of(Keyword::Serial, size));
    }
    let key = match play.get("order").map(|order| (order.text(), order)) {
        None | Some(("inventory", _)) => None,
        Some(("sorted", _)) => Some("{{ inventory_hostname }}"),
        Some(("reverse_sorted", _)) => Some("{{ -((groups.all | sort).index(inventory_hostname)) }}"),
        Some(("reverse_inventory", _)) => Some("{{ -(groups.all.index(inventory_hostname)) }}"),
        Some(("shuffle", _)) => Some("{{ 1000000 | random }}"),
        Some((_, order)) => return Err(refusal("`order` must be written out", order)),
    };
    settings.extend(key.map(jinja::inline).transpose()?.map(|key| Modifier::of(Keyword::OrderBy, key)));
    if let Some(share) = play.get("max_fail_percentage") {
        let pieces =
            vec![Piece::Value(jinja::inline(share.text().trim_end_matches('%'))?), Piece::Text("%".into())];
        settings.push(Modifier::of(Keyword::MaxFail, Expression::interpolation(pieces)));
    }
    Ok(settings)
}

/// A play takes these only in their long forms.
fn as_setting(modifier: Modifier) -> Modifier {
    match modifier.0 {
        Keyword::Once => Modifier::of(Keyword::RunOnce, Expression::boolean(true)),
        Keyword::IgnoreErrors => Modifier::of(Keyword::IgnoreWhen, Expression::boolean(true)),
        _ => modifier,
    }
}

fn is_setting(Modifier(keyword, _): &Modifier) -> bool {
    Keyword::ANSIBLE.contains(keyword) || matches!(keyword, Keyword::Become | Keyword::Env | Keyword::Tags)
}
