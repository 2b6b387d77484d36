//! The one thing that a simulated host knows by itself: which of its services are down.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::expr::quoting::simple_commands;
use crate::schema::services::{self, Control};
use crate::transport::Origin;

/// Stands for all that a reboot takes down.
const WHOLE_HOST: &str = "the host's services";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Control(Control, String),
    /// It is stopped permanently, so it does not count as down.
    Retire(String),
    Reboot,
    /// Asks the host with this name or address, or the one that it runs on.
    Probe(Option<String>),
}

impl Action {
    pub fn takes_down(&self) -> bool {
        matches!(self, Self::Control(Control::Stop | Control::Restart, _) | Self::Reboot)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Serving,
    Stopped,
    /// It did not come back, and no start helps until something else on the host has changed.
    Crashed {
        may_recover: bool,
    },
}

/// One host's services, as far as the playbook has touched them.
#[derive(Debug, Clone, Default)]
pub struct Services(BTreeMap<String, State>);

impl Services {
    pub fn down(&self) -> impl Iterator<Item = (&str, State)> {
        self.0
            .iter()
            .filter(|(_, state)| **state != State::Serving)
            .map(|(name, state)| (name.as_str(), *state))
    }

    pub fn is_serving(&self, name: &str) -> bool {
        self.0.get(name) == Some(&State::Serving)
    }

    pub fn is_down(&self, name: &str) -> bool {
        self.0.get(unit(name)).is_some_and(|state| *state != State::Serving)
    }

    pub fn would_bring_up(&self, actions: &[Action]) -> bool {
        let stops_first = actions.iter().any(Action::takes_down);
        actions.iter().any(|action| match action {
            Action::Control(Control::Start, name) => stops_first || self.is_down(name),
            action => matches!(action, Action::Control(Control::Restart, _) | Action::Reboot),
        })
    }

    /// What is so while the step runs.
    pub fn begin(&mut self, action: &Action) {
        let name = match action {
            Action::Control(Control::Stop | Control::Restart, name) => name,
            Action::Reboot => WHOLE_HOST,
            _ => return,
        };
        let state = self.0.entry(name.into()).or_insert(State::Stopped);
        if *state != (State::Crashed { may_recover: false }) {
            *state = State::Stopped;
        }
    }

    pub fn end(&mut self, action: &Action, comes_back: bool) {
        let start = |state: &mut State| {
            let is_broken = !comes_back || *state == State::Crashed { may_recover: false };
            *state = if is_broken { State::Crashed { may_recover: false } } else { State::Serving };
        };
        match action {
            Action::Control(Control::Start | Control::Restart, name) => {
                start(self.0.entry(name.clone()).or_insert(State::Stopped));
            }
            Action::Control(Control::Stop, _) => self.begin(action),
            Action::Reboot => self.0.values_mut().for_each(start),
            Action::Retire(name) => _ = self.0.remove(name),
            Action::Probe(_) => {}
        }
    }

    /// Any change may be the rollback.
    pub fn note_change(&mut self) {
        for state in self.0.values_mut() {
            if let State::Crashed { may_recover } = state {
                *may_recover = true;
            }
        }
    }
}

fn unit(name: &str) -> &str {
    name.trim_end_matches(".service")
}

/// In the order in which the step does them.
pub fn actions(origin: &Origin) -> Vec<Action> {
    let text = |name: &str| origin.arguments.get(name).and_then(Json::as_str);
    let is = |name: &str, flag: bool| origin.arguments.get(name) == Some(&flag.into());
    let mut actions = match (origin.module.name, origin.arguments.get("cmd")) {
        (module, _) if services::MODULES.contains(&module) => {
            let name = unit(text("name").unwrap_or_default()).to_owned();
            return Vec::from_iter(match text("state") {
                _ if name.rsplit_once('.').is_some_and(|(_, kind)| kind == "timer") => None,
                Some("stopped") if is("enabled", false) || is("masked", true) => Some(Action::Retire(name)),
                Some("stopped") => Some(Action::Control(Control::Stop, name)),
                Some("started") => Some(Action::Control(Control::Start, name)),
                Some("restarted") => Some(Action::Control(Control::Restart, name)),
                _ => None,
            });
        }
        ("reboot", _) => vec![Action::Reboot],
        ("uri", _) => vec![Action::Probe(text("url").and_then(host_of))],
        ("wait_for", _) => {
            let awaits_end = matches!(text("state"), Some("stopped" | "absent" | "drained"));
            let looks = !awaits_end && (origin.arguments.contains_key("port") || text("path").is_some());
            return Vec::from_iter(looks.then(|| Action::Probe(text("host").map(str::to_owned))));
        }
        ("etcdctl", _) if text("action") == Some("health") => {
            vec![Action::Probe(text("endpoint").and_then(host_of))]
        }
        (_, Some(Json::Array(words))) => of_words(&words.iter().filter_map(Json::as_str).collect::<Vec<_>>()),
        (_, Some(Json::String(script))) => of_script(script),
        _ => vec![],
    };
    let may_probe = !origin.changes || origin.arguments.contains_key("cmd");
    if actions.is_empty() && origin.waits && may_probe {
        let words = Json::from(origin.arguments.clone()).to_string();
        let names_owner = words
            .split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter))
            .any(|word| word == &*origin.owner);
        actions.push(Action::Probe(names_owner.then(|| origin.owner.to_string())));
    }
    actions
}

fn host_of(url: &str) -> Option<String> {
    let authority = url.split_once("://")?.1.split(['/', '?']).next()?.rsplit('@').next()?;
    let host =
        authority.strip_prefix('[').map_or_else(|| authority.split(':').next(), |six| six.split(']').next());
    host.map(str::to_owned)
}

/// A probe counts only where its failure is the script's.
fn of_script(script: &str) -> Vec<Action> {
    let lines: Vec<_> = script.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let mut actions = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        let is_tested = line.contains("||") || line.starts_with("if ");
        let is_last = place + 1 == lines.len();
        let decides = line.contains("until ")
            || line.contains("|| exit")
            || !is_tested && (is_last || script.contains("set -e"));
        let commands = simple_commands(line, None).into_iter().map(|command| command.words);
        let own = commands.flat_map(|words| of_words(&words.iter().map(String::as_str).collect::<Vec<_>>()));
        actions.extend(own.filter(|action| decides || !matches!(action, Action::Probe(_))));
    }
    actions
}

fn of_words(words: &[&str]) -> Vec<Action> {
    let is_prefix = |word: &&&str| {
        ["sudo", "env", "exec", "timeout"].contains(word)
            || word.contains('=')
            || word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
    };
    let (program, arguments) = match &words[words.iter().take_while(is_prefix).count()..] {
        [path, arguments @ ..] => (path.rsplit('/').next().unwrap_or_default(), arguments),
        [] => return vec![],
    };
    let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(word));
    let verb = services::VERBS.iter().find(|(verb, _)| has(&[verb]));
    let names =
        arguments.iter().filter(|word| !word.starts_with('-') && verb.is_none_or(|(verb, _)| verb != *word));
    let each = |control| names.clone().map(|name| Action::Control(control, unit(name).into())).collect();
    let is_manager = services::MANAGERS.contains(&program);
    match verb {
        _ if has(&services::HARMLESS_OPTIONS) => vec![],
        Some((_, control)) if is_manager => each(*control),
        _ if matches!(program, "sh" | "bash") && has(&["-c"]) => of_script(arguments.last().unwrap_or(&"")),
        _ if program == "reboot"
            || is_manager && has(&["reboot"])
            || program == "shutdown" && has(&["-r"]) =>
        {
            vec![Action::Reboot]
        }
        _ if matches!(program, "curl" | "wget") => {
            vec![Action::Probe(arguments.iter().find_map(|word| host_of(word)))]
        }
        _ if is_manager && has(&["is-active", "status"])
            || program != "ping" && has(&["ping", "PING"])
            || words.iter().any(|word| services::is_health_word(Some(program), word)) =>
        {
            vec![Action::Probe(None)]
        }
        _ => vec![],
    }
}
