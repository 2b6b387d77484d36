//! A play, with its settings and handlers.

use super::Lowering;
use super::clauses::Owner;
use super::scope::Place;
use super::statement::{Level, node};
use crate::diag::Diagnostic;
use crate::expr::Term;
use crate::graph::{Block, Handler, Modifiers, NodeKind, Play, Share, count, serial};
use crate::inventory::Pattern;
use crate::syntax::{Clause, Expr, Keyword, Statement, StatementKind};
use crate::value::{self, Unknown, Value};

impl Lowering<'_> {
    pub(super) fn play(&mut self, label: &Expr, settings: &[Clause], statements: &[Statement]) -> NodeKind {
        let mut play = Play {
            label: self.term(label),
            hosts: Term::literal(Unknown, &label.span),
            serial: None,
            window: None,
            max_fail: None,
            order_by: None,
            lockstep: false,
            settings: Modifiers::default(),
            body: Block::default(),
            handlers: vec![],
        };
        for setting in settings {
            self.setting(setting, &mut play);
        }
        if !play.settings.has(Keyword::Hosts) {
            let help = "start it with a line such as `hosts \"all\"`";
            self.error_with("missing-argument", "this play has no `hosts`", &label.span, Some(help.into()));
        }
        let outer = self.frame.place;
        match outer {
            Place::Play => self.error("misplaced", "a play cannot be inside another play", &label.span),
            Place::Task => {
                let help = "make this a `flow`, which is for reusable plays";
                self.error_with(
                    "misplaced",
                    "a task runs on one host, so it cannot hold a play",
                    &label.span,
                    Some(help.into()),
                );
            }
            Place::File | Place::Flow => self.frame.place = Place::Play,
        }
        self.play_body(statements, &mut play);
        self.frame.place = outer;
        NodeKind::Play(play.into())
    }

    fn setting(&mut self, setting: &Clause, play: &mut Play) {
        self.note_clause(setting, &mut play.settings);
        match (setting.keyword, &setting.value) {
            (keyword @ Keyword::Hosts, Some(value)) => play.hosts = self.checked(keyword, value, hosts),
            (keyword @ Keyword::Serial, Some(value)) => {
                play.serial = Some(self.checked(keyword, value, serial));
            }
            (keyword @ Keyword::Window, Some(value)) => {
                play.window = Some(self.checked(keyword, value, |n| count(n, 1)));
            }
            (keyword @ Keyword::MaxFail, Some(value)) => {
                play.max_fail = Some(self.checked(keyword, value, Share::read));
            }
            (Keyword::OrderBy, Some(value)) => play.order_by = Some(self.term(value)),
            (keyword, Some(value)) => self.modifier(keyword, value, &mut play.settings, None),
            (_, None) => play.lockstep = true,
        }
    }

    fn play_body(&mut self, statements: &[Statement], play: &mut Play) {
        let scope = self.frame.scope_start();
        play.body = self.empty_block();
        for statement in statements {
            let StatementKind::Handler { name, body, modifiers } = &statement.kind else {
                self.statement(statement, Level::Inner, &mut play.body);
                continue;
            };
            if let Some(first) = play.handlers.iter().find(|handler| handler.name == name.text) {
                let error = Diagnostic::error(
                    "name-bound-twice",
                    format!("there is already a handler \"{}\"", name.text),
                );
                self.errors.push(error.at(&name.span).note(&first.node.span, "first defined"));
            }
            let id = self.new_id();
            let kind = self.guard(body, None, None, &name.span);
            let node = node(id, kind, self.modifiers(modifiers, Owner::Region, None), None, &name.span);
            play.handlers.push(Handler { name: name.text.clone(), node });
        }
        self.frame.end_scope(scope);
    }
}

fn hosts(value: &Value) -> Result<(), String> {
    match value.as_str() {
        Some(pattern) => Pattern::parse(pattern).map(drop).map_err(|error| error.to_string()),
        None if value::is_list(value) => Ok(()),
        None => Err(format!("expected a pattern or a list of names, found {}", value::describe(value))),
    }
}
