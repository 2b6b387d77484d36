//! The shapes that the language and the modules' schemas fix.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Kind;
use super::shape::{Origin, Record, Shape};
use crate::expr::Builtin;
use crate::schema::{self, Field, Module, Type};

/// What every result may have.
pub(super) const FLAGS: [(&str, Kind, &str); 4] = [
    ("changed", Kind::Bool, "The step changed something."),
    ("skipped", Kind::Bool, "The step did not run."),
    ("failed", Kind::Bool, "The step failed."),
    ("msg", Kind::String, "Why it failed, if it did."),
];

static RESULTS: LazyLock<HashMap<&str, Shape>> = LazyLock::new(|| {
    schema::modules()
        .map(|module| {
            // An outcome's `changed` and `failed` are lists of hosts.
            let is_outcome = schema::testing::runs_playbook(module);
            (
                module.name,
                if is_outcome {
                    record(module.result).into()
                } else {
                    flagged(module.result, Origin::Result(module.name))
                },
            )
        })
        .collect()
});

static SKIPPED: LazyLock<Shape> = LazyLock::new(|| flagged(&[], Origin::Flags));

static HOST: LazyLock<Shape> = LazyLock::new(|| host(false));

/// An Ansible module may add facts of any name.
static HOST_WITH_ANY_FACT: LazyLock<Shape> = LazyLock::new(|| host(true));

fn any_other_field() -> (Shape, Shape) {
    (Kind::String.into(), Shape::UNKNOWN)
}

fn host(has_any_fact: bool) -> Shape {
    let facts = |setup: &Module| Record { rest: has_any_fact.then(any_other_field), ..record(setup.result) };
    let facts = schema::module("setup").map_or(Shape::UNKNOWN, |setup| facts(setup).into());
    documented([
        ("name", Kind::String.into(), "Its name in the inventory."),
        ("address", Shape::UNKNOWN, "Its `ansible_host`, or else its name."),
        ("groups", Shape::strings(), "The groups that it is in."),
        ("vars", Shape::map(Kind::String.into(), Shape::UNKNOWN, Origin::Fixed), "Its variables."),
        ("facts", facts, "What `setup` gives, gathered on first use."),
    ])
}

static LOOP: LazyLock<Shape> = LazyLock::new(|| {
    documented([
        ("index", Kind::Int.into(), "This pass's number, from 1."),
        ("index0", Kind::Int.into(), "This pass's number, from 0."),
        ("revindex", Kind::Int.into(), "The passes left, this one included."),
        ("revindex0", Kind::Int.into(), "The passes left after this one."),
        ("length", Kind::Int.into(), "The number of passes."),
        ("first", Kind::Bool.into(), "This is the first pass."),
        ("last", Kind::Bool.into(), "This is the last pass."),
    ])
});

fn documented<const N: usize>(fields: [(&str, Shape, &'static str); N]) -> Shape {
    let fields = fields.into_iter().map(|(name, shape, doc)| (name.to_owned(), (shape, doc))).collect();
    Record { fields, rest: None, origin: Origin::Fixed }.into()
}

fn record<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Record {
    let fields =
        fields.into_iter().map(|field| (field.name.to_owned(), (of_type(field.kind), field.doc))).collect();
    Record { fields, rest: None, origin: Origin::Fixed }
}

fn flagged<'a>(fields: impl IntoIterator<Item = &'a Field>, origin: Origin) -> Shape {
    let mut result = Record { origin, ..record(fields) };
    result.fields.extend(FLAGS.map(|(name, kind, doc)| (name.to_owned(), (kind.into(), doc))));
    result.into()
}

/// As a module returns it.
fn of_type(kind: Type) -> Shape {
    match kind {
        Type::Any => Shape::UNKNOWN,
        Type::Bool => Kind::Bool.into(),
        Type::Int => Kind::Int.into(),
        Type::Float | Type::Duration => Shape::number(),
        Type::CommandLine => Shape::strings(),
        Type::List(item) => Shape::list(of_type(*item)),
        Type::Map(value) => Shape::map(Kind::String.into(), of_type(*value), Origin::Fixed),
        Type::Record(fields) => record(fields).into(),
        _ => Kind::String.into(),
    }
}

impl Shape {
    /// A type as the row of a built-in declares it.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "string" => Kind::String.into(),
            "bool" => Kind::Bool.into(),
            "int" => Kind::Int.into(),
            "float" => Kind::Float.into(),
            "number" => Self::number(),
            "duration" => Kind::Duration.into(),
            "version" => Kind::Version.into(),
            "timestamp" => Kind::Timestamp.into(),
            "list" => Kind::List.into(),
            "map" => Kind::Map.into(),
            _ => Self::list(Self::named(name.strip_prefix("list of ")?)?),
        })
    }

    pub(super) fn strings() -> Self {
        Self::list(Kind::String.into())
    }

    pub(super) fn number() -> Self {
        Self::from(Kind::Int).or(&Kind::Float.into())
    }

    pub(super) fn or_none(&self) -> Self {
        self.or(&Kind::None.into())
    }

    /// `action` is the module's first argument, where that is known.
    pub(super) fn result_of(module: &Module, action: Option<&str>) -> Self {
        if let Some(action) = module.actions.iter().find(|known| Some(known.name) == action) {
            let fields = module.result.iter().filter(|field| action.result.contains(&field.name));
            return flagged(fields, Origin::Result(module.name));
        }
        if module.is_ansible {
            let known = flagged(module.result, Origin::Result(module.name)).as_record().cloned();
            return Record { rest: Some(any_other_field()), ..known.unwrap_or_default() }.into();
        }
        RESULTS
            .get(module.name)
            .cloned()
            .unwrap_or_else(|| flagged(module.result, Origin::Result(module.name)))
    }

    pub(super) fn skipped() -> Self {
        SKIPPED.clone()
    }

    /// The result of whichever of these steps failed. Any step has an `rc` if it could not start a program.
    pub(super) fn failure(results: &[Self]) -> Self {
        let unstarted = Self::record(Origin::Flags, [("rc", Kind::Int.into())]);
        Self::union(results.iter().cloned()).or(&SKIPPED).or(&unstarted)
    }

    pub(super) fn counter() -> Self {
        LOOP.clone()
    }

    pub(super) fn error(result: Self) -> Self {
        documented([
            ("message", Kind::String.into(), "Why it failed."),
            ("step", Kind::String.into(), "The label of the step that failed."),
            ("result", result, "That step's result."),
            ("host", Kind::String.into(), "The host on which it failed."),
            ("hosts", Self::strings(), "For a play, every host that failed."),
        ])
    }

    pub(super) fn builtin(builtin: Builtin, has_any_fact: bool) -> Self {
        let host = || if has_any_fact { HOST_WITH_ANY_FACT.clone() } else { HOST.clone() };
        match builtin {
            Builtin::Host => host(),
            Builtin::Groups => Self::map(Kind::String.into(), Self::strings(), Origin::Groups),
            Builtin::Inventory => Self::map(Kind::String.into(), host(), Origin::Inventory),
            Builtin::Omit => Kind::Omit.into(),
            Builtin::Variables => Self::default(),
            Builtin::Run => documented([
                ("id", Kind::String.into(), "Names this run."),
                ("started", Kind::Timestamp.into(), "When it began."),
                ("dry", Kind::Bool.into(), "It only predicts its changes."),
                (
                    "limit",
                    Self::strings().or_none(),
                    "The inventory's hosts that `-l` leaves in, or none without it.",
                ),
                ("play_hosts", Self::strings(), "The play's hosts that have not failed, after `-l`."),
                (
                    "batch",
                    documented([
                        ("index", Kind::Int.into(), "Its number, from 1."),
                        ("count", Kind::Int.into(), "How many batches the play has."),
                        ("hosts", Self::strings(), "Its hosts."),
                    ]),
                    "The play's batch that is under way.",
                ),
            ]),
        }
    }
}
