//! A list of records that came as a [table](rollplay_agent::protocol::table). Its rows share what they have in common.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use rollplay_agent::protocol::table::{COLUMNS, COMMON, ROWS};
use rollplay_agent::schema::{Field, Type};
use serde_json::Value as Json;

use super::from_json;

/// What is common counts once for each row wherever the list is written out, so a host must not make it large.
const LONGEST_COMMON_TEXT: usize = 256;

#[derive(Debug)]
struct Row {
    common: Arc<IndexMap<&'static str, Cell>>,
    own: Box<[Value]>,
}

#[derive(Debug)]
enum Cell {
    Common(Value),
    Column(usize),
}

/// `None` unless a table stands where a list of records is declared.
pub fn from_table(json: &Json, declared: Type) -> Option<Value> {
    let Type::List(Type::Record(fields)) = declared else { return None };
    let part = |name| json.get(name)?.as_array();
    let columns = part(COLUMNS).filter(|columns| columns.len() <= fields.len())?;
    let common =
        part(COMMON)?.iter().map(|record| cells(record, fields, columns)).collect::<Option<Vec<_>>>()?;
    let row = |row: &Json| {
        let (index, own) = row.as_array()?.split_first().filter(|(_, own)| own.len() == columns.len())?;
        let common = Arc::clone(common.get(usize::try_from(index.as_u64()?).ok()?)?);
        Some(Value::from_object(Row { common, own: own.iter().map(from_json).collect() }))
    };
    part(ROWS)?.iter().map(row).collect()
}

fn cells(
    record: &Json,
    fields: &'static [Field],
    columns: &[Json],
) -> Option<Arc<IndexMap<&'static str, Cell>>> {
    let cell = |(name, json): (&'static str, &Json)| {
        let cell = match (columns.iter().position(|column| column == name), json) {
            (Some(column), _) => Cell::Column(column),
            (None, Json::Array(_) | Json::Object(_)) => return None,
            (None, Json::String(text)) if text.len() > LONGEST_COMMON_TEXT => return None,
            (None, scalar) => Cell::Common(from_json(scalar)),
        };
        Some((name, cell))
    };
    let present = fields.iter().filter_map(|field| Some((field.name, record.get(field.name)?)));
    present.map(cell).collect::<Option<_>>().map(Arc::new)
}

impl Row {
    fn value(&self, cell: &Cell) -> Value {
        match cell {
            Cell::Common(value) => value.clone(),
            Cell::Column(column) => self.own[*column].clone(),
        }
    }
}

impl Object for Row {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(self.value(self.common.get(key.as_str()?)?))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.common.keys().copied().map(Value::from).collect())
    }
}

/// Whether it is a row, and so holds nothing but what a host sent.
pub(super) fn is_row(value: &Value) -> bool {
    value.downcast_object_ref::<Row>().is_some()
}
