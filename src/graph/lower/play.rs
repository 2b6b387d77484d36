//! A play, with its settings and handlers.

use std::collections::HashMap;

use super::Lowering;
use super::clauses::Owner;
use super::frame::Place;
use super::statement::Level;
use crate::diag::Diagnostic;
use crate::expr::{Conversion, Term};
use crate::graph::{Block, Handler, Modifiers, Node, NodeKind, Play};
use crate::syntax::{Clause, Expr, Keyword, Statement, StatementKind};
use crate::value::Unknown;

impl Lowering<'_> {
    pub(super) fn play(&mut self, label: &Expr, settings: &[Clause], statements: &[Statement]) -> NodeKind {
        let mut play = Play {
            label: self.term(label),
            hosts: Term::literal(Unknown, &label.span),
            serial: None,
            serial_by: None,
            window: None,
            window_per: None,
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
        self.complete(&mut play.settings, true);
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
            Place::File | Place::Flow | Place::Function | Place::Test | Place::Mock => {
                self.frame.place = Place::Play;
            }
        }
        self.play_body(statements, &mut play);
        self.frame.place = outer;
        NodeKind::Play(play.into())
    }

    fn setting(&mut self, setting: &Clause, play: &mut Play) {
        let previous = play.settings.written.last().map(|(keyword, _)| *keyword);
        self.note_clause(setting, &mut play.settings);
        if play.settings.has(Keyword::Serial)
            && play.settings.has(Keyword::SerialBy)
            && matches!(setting.keyword, Keyword::Serial | Keyword::SerialBy)
        {
            let help = "to limit the hosts within each batch of `serial by`, write `window`";
            self.error_with("given-twice", "`serial` is given twice", &setting.span, Some(help.into()));
        }
        match (setting.keyword, &setting.value) {
            (Keyword::Hosts, Some(value)) => play.hosts = self.converted(Conversion::Pattern, value),
            (Keyword::Serial, Some(value)) => play.serial = Some(self.term(value)),
            (Keyword::Window, Some(value)) => play.window = Some(self.term(value)),
            (Keyword::SerialBy, Some(value)) => play.serial_by = Some(self.term(value)),
            (Keyword::Per, Some(value)) if previous == Some(Keyword::Window) => {
                play.window_per = Some(self.term(value));
            }
            (Keyword::Per, _) => self.misplaced_per(&setting.span),
            (Keyword::MaxFail, Some(value)) => play.max_fail = Some(self.term(value)),
            (Keyword::OrderBy, Some(value)) => play.order_by = Some(self.term(value)),
            (keyword, Some(value)) => self.modifier(keyword, value, &mut play.settings, None),
            (keyword, None) => play.lockstep |= keyword == Keyword::Lockstep,
        }
    }

    fn play_body(&mut self, statements: &[Statement], play: &mut Play) {
        let scope = self.frame.scope_start();
        play.body = self.empty_block();
        let mut defined = HashMap::new();
        for statement in statements {
            let StatementKind::Handler { name, body, modifiers } = &statement.kind else {
                self.statement(statement, Level::Inner, &mut play.body);
                continue;
            };
            if let Some(first) = defined.insert(&name.text, &name.span) {
                let error = Diagnostic::error(
                    "name-bound-twice",
                    format!("there is already a handler \"{}\"", name.text),
                );
                self.errors.push(error.at(&name.span).note(first, "first defined"));
            }
            let id = self.new_id();
            let kind = self.guard(body, None, None, &name.span);
            let node = Node::new(id, kind, self.modifiers(modifiers, Owner::Region, None), None, &name.span);
            play.handlers.push(Handler { name: name.text.clone(), node: self.placed(node) });
        }
        self.frame.end_scope(scope);
    }
}
