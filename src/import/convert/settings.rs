//! A play's settings, chosen so that it advances and fails as Ansible's would.

use std::rc::Rc;

use super::Converter;
use super::keywords::is_keyword;
use super::names::{Home, Level};
use super::play::TASK_LISTS;
use crate::import::jinja::{self, Converted, Expression, Names, Piece};
use crate::import::output::wrap;
use crate::import::project::Definition;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::{Kind, Node};

const PLAY_KEYWORDS: [&str; 13] = [
    "fact_path",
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
/// Ansible goes on until every host has failed. For up to 100 hosts, this is all but one.
const ALL_BUT_ONE: &str = "\"99%\"";

pub fn says_how_to_connect(variable: &str) -> bool {
    const STARTS: [&str; 8] =
        ["become", "connection", "host", "password", "port", "private_key", "ssh_", "user"];
    variable.strip_prefix("ansible_").is_some_and(|rest| STARTS.iter().any(|start| rest.starts_with(start)))
}

impl Converter<'_> {
    pub fn settings(&mut self, play: &Keywords) -> Converted<Vec<String>> {
        let is_known =
            |word: &str| is_keyword(word) || PLAY_KEYWORDS.contains(&word) || TASK_LISTS.contains(&word);
        if let Some((key, _)) = play.entries.iter().find(|(key, _)| !is_known(key.text())) {
            return Err(refusal(format!("a play has no keyword `{}`", key.text()), key));
        }
        let hosts = play.get("hosts").ok_or_else(|| refusal("this play has no `hosts`", &play.node))?;
        let is_controller = matches!(hosts.text(), "localhost" | "127.0.0.1");
        let pattern = self.hosts(hosts)?;
        let mut lines = vec![format!("hosts {}", wrap(&pattern.to_string(), 8))];
        self.play.hosts = Some(pattern);
        let serial = play.get("serial").filter(|serial| serial.text() != "0");
        if let Some(serial) = serial {
            let mut size = jinja::value(serial, self)?;
            // Ansible takes a computed 0 for all hosts.
            if yaml::is_templated(serial) && serial.scalar().is_some() {
                size = size.filter("default", vec![Expression::string("100%"), Expression::boolean(true)]);
            }
            lines.push(format!("serial {size}"));
        }
        match play.get("order").map(Node::text) {
            None | Some("inventory") => {}
            Some("sorted") => lines.push("order by host.name".into()),
            Some(other) => self.differs(format!("hosts go in the inventory's order, not `{other}`")),
        }
        let is_single = is_controller || serial.is_some_and(|serial| serial.text() == "1");
        if !is_single {
            lines.extend(self.failure_budget(play, serial)?.map(|budget| format!("max_fail {budget}")));
            let strategy =
                play.get("strategy").map_or("linear", |strategy| jinja::short_name(strategy.text()));
            lines.extend((!matches!(strategy, "free" | "host_pinned")).then(|| "lockstep".to_owned()));
        }
        let mut own = play.only(|word| !matches!(word, "any_errors_fatal" | "remote_user"));
        if is_controller {
            own = own.only(|word| word != "connection");
        } else if play.get("connection").is_some_and(|connection| connection.text() == "local") {
            self.differs("facts still come from the host itself; set `ansible_connection=local` in the inventory instead");
        }
        // A play that cannot be written as a whole would hide all of its tasks.
        let mut marks = Vec::new();
        if let Err(error) = self.inherit(&own) {
            marks.push(self.mark(&play.node, &error));
            self.inherit(&own.only(|word| !error.message.contains(&format!("`{word}`"))))?;
        }
        if let Some(user) = play.first_of(&["remote_user", "user"]) {
            marks.extend(self.remote_user(user)?);
        }
        lines.extend(self.surroundings(&own)?);
        lines.extend(marks);
        self.play.is_serial = serial.is_some();
        Ok(lines)
    }

    fn hosts(&mut self, hosts: &Node) -> Converted<Expression> {
        let Kind::List(patterns) = &hosts.kind else {
            return if yaml::is_templated(hosts) {
                jinja::value(hosts, self)
            } else {
                Ok(Expression::string(hosts.text()))
            };
        };
        let mut pieces = Vec::new();
        for pattern in patterns.iter() {
            pieces.extend((!pieces.is_empty()).then(|| Piece::Text(",".into())));
            pieces.push(Piece::Value(jinja::value(pattern, self)?));
        }
        Ok(Expression::interpolation(pieces))
    }

    /// `None` for the default, under which the first failure ends the play.
    fn failure_budget(&mut self, play: &Keywords, serial: Option<&Node>) -> Converted<Option<String>> {
        let fatal = play.get("any_errors_fatal");
        let is_fatal = fatal.map_or(Some(false), yaml::literal_flag);
        if is_fatal != Some(false) {
            self.differs(
                "after a failure, the other hosts of the batch finish the play before the run stops",
            );
        }
        if is_fatal == Some(true) {
            return Ok(None);
        }
        let usual = match (play.get("max_fail_percentage"), serial) {
            (Some(share), _) => Expression::interpolation(vec![
                Piece::Value(jinja::value(share, self)?),
                Piece::Text("%".into()),
            ])
            .to_string(),
            (None, Some(serial)) => {
                serial.text().parse::<u32>().map_or(0, |size| size.saturating_sub(1)).to_string()
            }
            (None, None) => ALL_BUT_ONE.into(),
        };
        if serial.is_some() {
            self.differs("`max_fail` counts over the whole play, not for each batch");
        }
        Ok(match fatal.filter(|_| is_fatal.is_none()) {
            _ if usual == "0" => None,
            Some(fatal) => Some(format!("0 if {} else {usual}", jinja::flag(fatal, self)?)),
            None => Some(usual),
        })
    }

    /// As an input's default, it gives way to the inventory, as the keyword does. Gives a mark if it cannot be one.
    fn remote_user(&mut self, user: &Node) -> Converted<Option<String>> {
        const NAME: &str = "ansible_user";
        self.variables.bind(&[Rc::new(Definition::new(NAME, user))], Level::Default, Home::Call);
        if self.variable(NAME, false)?.to_string() == NAME {
            self.differs("the input `ansible_user` stands for `remote_user`, and holds in every play");
            return Ok(None);
        }
        let error =
            refusal("plays cannot log in as different users; set `ansible_user` in the inventory", user);
        Ok(Some(self.mark(user, &error)))
    }
}
