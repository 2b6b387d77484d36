//! The filters that carry the shapes of items from one list or map to another.

use super::checker::Checker;
use super::operands::{Operand, Use, is_among};
use super::shape::{Form, Origin, Record};
use super::{Kind, Reach, Shape};
use crate::value::Value;

const ITERATE: &str = "length count first last join reverse sum list sort unique min max map select reject \
    selectattr rejectattr groupby zip zip_longest product batch slice shuffle";
const TAKE_A_MAP: &str = "dict2items items dictsort";
const TAKE_A_LIST: &str = "flatten items2dict";
const TAKE_A_SET: &str = "union intersect difference symmetric_difference";

impl Shape {
    /// A map's entries as pairs, or a list's items.
    pub(super) fn pairs(&self) -> Self {
        self.each(|form| match form {
            Form::Map(record) if record.values().is_never() => Self::never(),
            Form::Map(record) => Self::tuple(vec![record.keys(), record.values()]),
            Form::List(item, _) => item.clone(),
            _ => Self::never(),
        })
    }

    /// A part of a list or a string, or the whole in another order.
    pub(super) fn rearranged(&self) -> Self {
        self.each(|form| match form {
            Form::Scalar(Kind::String, _) => Kind::String.into(),
            _ => Self::list(Self::from(form.clone()).iterated()),
        })
    }

    fn flattened(&self) -> Self {
        self.each(|form| if let Form::List(item, _) = form { item.flattened() } else { form.clone().into() })
    }

    /// What `combine` makes of it and a later map. Each of its keys may be missing from the later one.
    pub(super) fn combined(&self, later: &Self) -> Self {
        let maps = |shape: &Self| shape.flattened().keep(|form| form.kind() == Kind::Map);
        let both = maps(self).or(&maps(later));
        let record = both.as_record().cloned().unwrap_or_default();
        if both.forms().is_none() {
            Kind::Map.into()
        } else {
            Record { origin: Origin::Written, ..record }.into()
        }
    }
}

impl Checker<'_> {
    pub fn collection_filter(&mut self, call: &Use) -> Shape {
        if !self.takes_subject(call) {
            return Shape::UNKNOWN;
        }
        let (subject, item) = (&call.subject, call.subject.iterated());
        let rows = || {
            let others = call.positional.iter().map(|operand| operand.shape.iterated());
            let row: Vec<Shape> = std::iter::once(item.clone()).chain(others).collect();
            Shape::list(if row.iter().any(Shape::is_never) { Shape::never() } else { Shape::tuple(row) })
        };
        match call.name.as_str() {
            "length" | "count" => Kind::Int.into(),
            "first" | "last" => item,
            "list" | "shuffle" | "intersect" | "difference" => Shape::list(item),
            "union" | "symmetric_difference" => Shape::list(item.or(&call.shape(0, "other").iterated())),
            "reverse" => subject.rearranged(),
            "flatten" if call.get(0, "levels").is_none() => Shape::list(item.flattened()),
            "zip" => rows(),
            "product" if call.named.is_empty() => rows(),
            "groupby" | "dict2items" if item.is_never() => Shape::list(item),
            "batch" | "slice" => Shape::list(Shape::list(item.or(&call.shape(1, "fill_with")))),
            "flatten" | "product" | "zip_longest" | "subelements" => Kind::List.into(),
            "join" | "sum" | "sort" | "unique" | "min" | "max" | "groupby" => self.keyed(call, item),
            "map" => Shape::list(self.mapped(call, item)),
            "select" | "reject" | "selectattr" | "rejectattr" => Shape::list(self.selected(call, &item)),
            "attr" => self.ask(subject, &call.shape(0, "name")),
            "extract" => self.extracted(call),
            "combine" => call
                .positional
                .iter()
                .fold(subject.combined(&Shape::never()), |all, next| all.combined(&next.shape)),
            "items" | "dictsort" => Shape::list(subject.pairs()),
            "dict2items" | "items2dict" => self.entries(call),
            "rekey_on_member" => Shape::map(Shape::UNKNOWN, subject.item(), Origin::Written),
            _ => Shape::UNKNOWN,
        }
    }

    fn takes_subject(&mut self, call: &Use) -> bool {
        let (kinds, wanted): (&[Kind], _) = match call.name.as_str() {
            name if is_among(ITERATE, name) => {
                (&[Kind::List, Kind::Map, Kind::String], "a list, a map or a string")
            }
            name if is_among(TAKE_A_MAP, name) => (&[Kind::Map], "a map"),
            name if is_among(TAKE_A_LIST, name) => (&[Kind::List], "a list"),
            name if is_among(TAKE_A_SET, name) => (&[Kind::List, Kind::Map], "a list"),
            _ => return true,
        };
        let mismatches = call.subject.is_all(|form| !kinds.contains(&form.kind()));
        if mismatches {
            let message = format!("`{}`: expected {wanted}, but got {}", call.name, call.subject.describe());
            self.report("type", message, &call.span);
        }
        !mismatches
    }

    /// Follows a path such as `facts.mounts.0.size` from each item.
    fn attribute(&mut self, item: &Shape, path: &str, operand: &Operand, is_optional: bool) -> Shape {
        let (mut found, mut called) = (item.clone(), "an item".to_owned());
        for step in path.split('.') {
            let key = Shape::of_value(&step.parse::<usize>().map_or_else(|_| Value::from(step), Value::from));
            found = if is_optional {
                self.ask(&found, &key)
            } else {
                // The list may be empty.
                self.under(Reach::Likely, |checker| {
                    checker.required_member(&found, &key, &called, &operand.span)
                })
            };
            called = format!("an item's `{step}`");
        }
        found
    }

    fn attribute_or_item(&mut self, item: &Shape, path: Option<&Operand>, is_optional: bool) -> Shape {
        let Some(operand) = path else { return item.clone() };
        operand.shape.text().map_or(Shape::UNKNOWN, |path| self.attribute(item, &path, operand, is_optional))
    }

    /// The filters that go by each item or by its `attribute`.
    fn keyed(&mut self, call: &Use, item: Shape) -> Shape {
        let name = call.name.as_str();
        let position = if matches!(name, "sum" | "groupby") { 0 } else { 1 + usize::from(name == "sort") };
        let path = call.get(position, "attribute");
        if let (Some(operand), "sort") = (path, name) {
            for path in operand.shape.text().iter().flat_map(|paths| paths.split(',')) {
                self.attribute(&item, path.trim(), operand, false);
            }
            return Shape::list(item);
        }
        let fallback = if name == "groupby" { call.shape(1, "default") } else { Shape::never() };
        let key = self.attribute_or_item(&item, path, !fallback.is_never());
        match name {
            "join" => Kind::String.into(),
            "sum" if call.get(1, "start").is_none() && key.is_all(|form| form.kind().is_number()) => {
                Shape::number()
            }
            "sum" => Shape::UNKNOWN,
            "min" | "max" => item,
            "groupby" => {
                let parts = [key.or(&fallback), Shape::list(item)];
                let named = Shape::record(Origin::Fixed, ["grouper", "list"].into_iter().zip(parts.clone()));
                Shape::list(Shape::tuple(parts.into()).or(&named))
            }
            _ => Shape::list(item),
        }
    }

    fn mapped(&mut self, call: &Use, item: Shape) -> Shape {
        if !call.positional.is_empty() {
            let inner = call.delegate(0, item);
            return inner
                .map_or(Shape::UNKNOWN, |inner| self.under(Reach::Likely, |checker| checker.filter(&inner)));
        }
        let (path, fallback) = (call.option("attribute"), call.option("default"));
        if path.is_none() || call.named.len() != 1 + usize::from(fallback.is_some()) {
            let message = "`map`: give the name of a filter, or `attribute=` and perhaps `default=`";
            self.report("bad-call", message, &call.span);
            return Shape::UNKNOWN;
        }
        let found = self.attribute_or_item(&item, path, fallback.is_some());
        fallback.map_or_else(|| found.clone(), |fallback| found.or(&fallback.shape))
    }

    fn selected(&mut self, call: &Use, item: &Shape) -> Shape {
        let (wanted, by_attribute) = (call.name.starts_with("select"), call.name.ends_with("attr"));
        let position = usize::from(by_attribute);
        let test = call.delegate(position, Shape::UNKNOWN);
        let is_computed = test.is_none() && call.positional.len() > position;
        let is_guard =
            is_computed || test.as_ref().is_some_and(|test| is_among("defined undefined", &test.name));
        let subject =
            self.attribute_or_item(item, call.get(0, "attribute").filter(|_| by_attribute), is_guard);
        let passes = match test {
            Some(test) => self.under(Reach::Likely, |checker| checker.test(&Use { subject, ..test })),
            None if is_computed => None,
            None if !by_attribute => return item.keep(|form| form.truth() != Some(!wanted)),
            None => subject.truth(),
        };
        if passes == Some(!wanted) { Shape::never() } else { item.clone() }
    }

    fn extracted(&mut self, call: &Use) -> Shape {
        let mut found = self.ask(&call.shape(0, "container"), &call.subject);
        let Some(more) = call.get(1, "morekeys") else { return found };
        let keys = match more.shape.forms() {
            Some([Form::List(_, Some(keys))]) => keys.clone(),
            Some([Form::Scalar(Kind::String, _)]) => vec![more.shape.clone()],
            _ => return Shape::UNKNOWN,
        };
        for key in &keys {
            found = if self.frame.guarded {
                self.ask(&found, key)
            } else {
                self.required_member(&found, key, "what is extracted", &more.span)
            };
        }
        found
    }

    fn entries(&mut self, call: &Use) -> Shape {
        let name = |position, parameter: &str, usual: &str| {
            call.get(position, parameter).map_or_else(|| Some(usual.to_owned()), |given| given.shape.text())
        };
        let Some(names) =
            name(0, "key_name", "key").zip(name(1, "value_name", "value")).map(<[String; 2]>::from)
        else {
            return Shape::UNKNOWN;
        };
        if call.name == "dict2items" {
            let map = call.subject.keep(|form| form.kind() == Kind::Map);
            return Shape::list(Shape::record(
                Origin::Fixed,
                names.into_iter().zip([map.iterated(), map.item()]),
            ));
        }
        let item = call.subject.keep(|form| form.kind() == Kind::List).item();
        let [key, value] = names.map(|name| {
            let key = Shape::of_value(&name.into());
            self.under(Reach::Likely, |checker| checker.required_member(&item, &key, "an item", &call.span))
        });
        Shape::map(key, value, Origin::Written)
    }
}
