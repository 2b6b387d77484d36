//! The keywords of a play, a block, a role or a task, as modifiers.

use super::Converter;
use crate::import::jinja::{self, Converted, Expression};
use crate::import::output::tree::Modifier;
use crate::import::output::{Content, is_identifier, numbered};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{dedented, search};
use crate::syntax::Keyword;
use crate::value::yaml::{Kind, Node, Scalar};

/// Each with its modifier, and the short form of that for `true`.
const SWITCHES: [(&[&str], Keyword, Option<Keyword>); 8] = [
    (&["run_once"], Keyword::RunOnce, Some(Keyword::Once)),
    (&["delegate_facts"], Keyword::DelegateFacts, None),
    (&["become", "sudo"], Keyword::Become, None),
    (&["check_mode"], Keyword::CheckMode, None),
    (&["diff"], Keyword::Diff, None),
    (&["ignore_errors"], Keyword::IgnoreWhen, Some(Keyword::IgnoreErrors)),
    (&["ignore_unreachable"], Keyword::IgnoreUnreachable, None),
    (&["any_errors_fatal"], Keyword::AnyErrorsFatal, None),
];
const VALUES: [(&[&str], Keyword); 6] = [
    (&["delegate_to"], Keyword::On),
    (&["become_user", "sudo_user"], Keyword::BecomeUser),
    (&["environment"], Keyword::Env),
    (&["throttle"], Keyword::Throttle),
    (&["timeout"], Keyword::Timeout),
    (&["notify"], Keyword::Notify),
];
/// Each with the variable that outranks it, and the values that ask for nothing.
const CONNECTION: [(&[&str], &str, &[&str]); 4] = [
    (&["connection"], "ansible_connection", &["ssh", "smart", "paramiko"]),
    (&["remote_user", "user"], "ansible_user", &[]),
    (&["port"], "ansible_port", &[]),
    (&["become_method"], "ansible_become_method", &["sudo"]),
];
/// Each with the values that ask for nothing.
const REFUSED: [(&str, &[&str]); 2] = [("become_exe", &["sudo"]), ("become_flags", &["", "-H -S -n"])];
pub const FOR_TASKS_ONLY: [&str; 10] = [
    "async",
    "changed_when",
    "delay",
    "failed_when",
    "loop",
    "loop_control",
    "poll",
    "register",
    "retries",
    "until",
];
const OTHERS: [&str; 11] = [
    "always_run",
    "collections",
    "debugger",
    "listen",
    "module_defaults",
    "name",
    "no_log",
    "static",
    "tags",
    "vars",
    "when",
];

pub fn is_keyword(word: &str) -> bool {
    let tables = SWITCHES.iter().map(|row| row.0).chain(VALUES.iter().map(|row| row.0));
    let mut lists = tables.chain(CONNECTION.iter().map(|row| row.0)).chain([&FOR_TASKS_ONLY[..], &OTHERS]);
    // `user` is a module too.
    lists.any(|words| words.contains(&word)) && word != "user"
        || REFUSED.iter().any(|(keyword, _)| *keyword == word)
        || word.starts_with("with_")
}

impl Converter<'_> {
    /// Those that tasks inherit. `variables` is the modifier for its `vars`.
    pub fn modifiers(&mut self, keywords: &Keywords, variables: Keyword) -> Converted<Vec<Modifier>> {
        for (keyword, idle) in REFUSED {
            if let Some(value) = keywords.get(keyword).filter(|value| !idle.contains(&value.text())) {
                return Err(refusal(format!("`{keyword}` has no counterpart"), value));
            }
        }
        self.require_plugins(keywords)?;
        self.context.is_conditional |= keywords.get("when").is_some();
        self.context.module_defaults.extend(keywords.list("module_defaults"));
        self.project
            .collections
            .extend(keywords.list("collections").iter().map(|name| name.text().to_owned()));
        let mut all = Vec::new();
        all.extend(condition(keywords, "when", Keyword::When)?);
        if let Some(given) = keywords.get("vars") {
            all.extend(self.variables(given)?.map(|given| Modifier::of(variables, given)));
        }
        all.extend(connection(keywords)?);
        for (words, keyword, short) in SWITCHES {
            let Some(value) = keywords.first_of(words) else { continue };
            all.push(match (yaml::literal_flag(value), short) {
                (Some(true), Some(short)) => Modifier(short, None),
                (Some(flag), _) => Modifier::of(keyword, Expression::boolean(flag)),
                (None, _) => Modifier::of(keyword, jinja::value(value)?),
            });
        }
        for (words, keyword) in VALUES {
            let is_limit = matches!(keyword, Keyword::Throttle | Keyword::Timeout);
            if let Some(value) = keywords.first_of(words).filter(|value| !is_limit || value.text() != "0") {
                all.push(Modifier::of(keyword, jinja::value(value)?));
            }
        }
        if keywords.flag("always_run") == Some(true) && keywords.get("check_mode").is_none() {
            all.push(Modifier::of(Keyword::CheckMode, Expression::boolean(false)));
        }
        all.extend(self.tags(keywords));
        let is_secret = keywords.get("no_log").is_some_and(|hides| yaml::literal_flag(hides) != Some(false));
        all.extend(is_secret.then_some(Modifier(Keyword::Secret, None)));
        Ok(all)
    }

    fn tags(&mut self, keywords: &Keywords) -> Option<Modifier> {
        let (computed, plain): (Vec<_>, Vec<_>) =
            yaml::scalars(keywords.get("tags")?).into_iter().partition(|tag| yaml::is_templated(tag));
        for tag in computed {
            self.summary.differs(&tag.span, "`--tags` cannot select by this tag, as it is computed");
        }
        let names = plain.into_iter().flat_map(|tag| tag.text().split(',')).map(str::trim);
        let names = Expression::strings(&names.filter(|name| !name.is_empty()).collect::<Vec<_>>());
        names.map(|names| Modifier::of(Keyword::Tags, names))
    }

    /// A map, or the path of a file where they hold `!vault` values.
    fn variables(&mut self, given: &Node) -> Converted<Option<Expression>> {
        let mut entries = Vec::new();
        for map in yaml::one_or_many(given) {
            entries.extend(Keywords::of(&map, "a set of variables")?.entries.iter().cloned());
        }
        if given.any_scalar(&Scalar::is_vault_encrypted) {
            let beside =
                |name: &str| search::directory_of(&self.document.path).join(format!("vars/{name}.yml"));
            let name = numbered("vaulted", |name| self.output.copies.contains_key(&beside(name)));
            let text = entries.iter().map(|(key, value)| dedented(key, value) + "\n").collect();
            self.output.copies.insert(beside(&name), Content::Text(text));
            return Ok(Some(Expression::string(&format!("{name}.yml"))));
        }
        let entries =
            entries.iter().map(|(key, value)| Ok((Expression::string(key.text()), jinja::value(value)?)));
        let entries: Vec<_> = entries.collect::<Converted<_>>()?;
        Ok((!entries.is_empty()).then_some(Expression::Map(entries)))
    }
}

fn connection(keywords: &Keywords) -> Converted<Option<Modifier>> {
    let is_play = keywords.get("hosts").is_some();
    let keywords = keywords.only(|word| is_play || word != "user");
    let mut entries = Vec::new();
    for (words, variable, idle) in CONNECTION {
        if let Some(value) =
            keywords.first_of(words).filter(|value| !idle.contains(&jinja::short_name(value.text())))
        {
            entries.push((variable, jinja::value(value)?));
        }
    }
    Ok((!entries.is_empty()).then(|| Modifier::of(Keyword::Defaults, Expression::record(entries))))
}

fn condition(keywords: &Keywords, word: &str, keyword: Keyword) -> Converted<Option<Modifier>> {
    let given =
        keywords.get(word).filter(|given| !matches!(&given.kind, Kind::List(items) if items.is_empty()));
    Ok(given.map(jinja::condition).transpose()?.map(|condition| Modifier::of(keyword, condition)))
}

/// The keyword and its value.
pub fn loop_of(task: &Keywords) -> Option<(&str, &Node)> {
    let found = task.entries.iter().find(|(key, _)| key.text() == "loop" || key.text().starts_with("with_"));
    found.map(|(key, items)| (key.text(), items))
}

pub fn loop_control(task: &Keywords) -> Converted<Keywords> {
    task.get("loop_control")
        .map_or_else(|| Ok(Keywords::none_at(&task.node)), |control| Keywords::of(control, "`loop_control`"))
}

pub fn repetition(task: &Keywords) -> Converted<Vec<Modifier>> {
    let Some((keyword, written)) = loop_of(task) else { return Ok(vec![]) };
    let items = keyword
        .strip_prefix("with_")
        .map_or_else(|| jinja::value(written), |name| jinja::looked_up(name, written))?;
    let (control, mut options) = (loop_control(task)?, Vec::new());
    for (key, value) in control.entries.iter() {
        match key.text() {
            name @ ("loop_var" | "index_var" | "pause" | "extended") => {
                options.push((name, jinja::value(value)?));
            }
            // A label often keeps a password out of the log.
            "label" => options.push(("hide_item", Expression::boolean(true))),
            "break_when" | "extended_allitems" => {}
            other => return Err(refusal(format!("`loop_control` has no `{other}`"), key)),
        }
    }
    let mut all = vec![Modifier::of(Keyword::Loop, items)];
    all.extend(
        (!options.is_empty()).then(|| Modifier::of(Keyword::LoopControl, Expression::record(options))),
    );
    all.extend(condition(&control, "break_when", Keyword::BreakWhen)?);
    Ok(all)
}

/// `register`, and how the task's attempts are judged.
pub fn verdicts(task: &Keywords) -> Converted<Vec<Modifier>> {
    let mut all = Vec::new();
    if let Some(name) = task.get("register") {
        if !is_identifier(name.text()) {
            return Err(refusal("`register` takes a variable's name", name));
        }
        all.push(Modifier::of(Keyword::Register, Expression::name(name.text())));
    }
    all.extend(condition(task, "until", Keyword::Until)?);
    for (word, keyword) in [("retries", Keyword::Retries), ("delay", Keyword::Delay)] {
        if let Some(value) = task.get(word).filter(|_| task.first_of(&["until", "retries"]).is_some()) {
            all.push(Modifier::of(keyword, jinja::value(value)?));
        }
    }
    all.extend(condition(task, "changed_when", Keyword::ChangedWhen)?);
    all.extend(condition(task, "failed_when", Keyword::FailedWhen)?);
    Ok(all)
}
