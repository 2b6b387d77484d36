//! Fills values into a command's words or a shell's script, so that they stay values.

use serde_json::Value as Json;

use crate::expr::interpolated;
use crate::expr::quoting::{self, Piece, WordPart};
use crate::graph::LinePiece;
use crate::schema::{self, Type};
use crate::value::{self, Value};

/// `values` has one opened value for each piece that is not text.
pub fn words(pieces: &[LinePiece], values: &[Value]) -> Result<Json, String> {
    if let ([LinePiece::Raw(_)], [list]) = (pieces, values)
        && value::is_list(list)
    {
        return schema::to_wire(Type::CommandLine, list);
    }
    let line = CommandTemplate::new(pieces, values)?;
    let mut words = Vec::new();
    for parts in quoting::split_words(&line.outline())? {
        match parts.as_slice() {
            [WordPart::Hole(hole)] if value::is_list(line.holes[*hole]) => {
                words.extend(items(line.holes[*hole])?);
            }
            parts => {
                let text = |part: &WordPart| match part {
                    WordPart::Text(text) => Ok(text.clone()),
                    WordPart::Hole(hole) => scalar(line.holes[*hole]),
                };
                words.push(parts.iter().map(text).collect::<Result<_, _>>()?);
            }
        }
    }
    if words.is_empty() { Err("the command is empty".into()) } else { Ok(words.into()) }
}

pub fn script(pieces: &[LinePiece], values: &[Value]) -> Result<Json, String> {
    let line = CommandTemplate::new(pieces, values)?;
    let outline = line.outline();
    // Worked out again here, because a raw value may open or close a quote.
    let mut holes = quoting::shell_quotings(&outline).into_iter().zip(&line.holes);
    let mut script = String::new();
    for piece in &outline {
        match piece {
            Piece::Text(text) => script.push_str(text),
            Piece::Hole => {
                let Some((quoting, value)) = holes.next() else { continue };
                let quoting = quoting?;
                let texts = if quoting.is_bare() && value::is_list(value) {
                    items(value)?
                } else {
                    vec![scalar(value)?]
                };
                script.push_str(
                    &texts.iter().map(|text| quoting.quote(text)).collect::<Result<Vec<_>, _>>()?.join(" "),
                );
            }
        }
    }
    Ok(script.into())
}

struct CommandTemplate<'a> {
    /// Each piece, with its text if it is raw.
    pieces: Vec<(&'a LinePiece, String)>,
    holes: Vec<&'a Value>,
}

impl<'a> CommandTemplate<'a> {
    fn new(pieces: &'a [LinePiece], values: &'a [Value]) -> Result<Self, String> {
        let mut line = Self { pieces: vec![], holes: vec![] };
        let mut values = values.iter();
        for piece in pieces {
            let value = piece.term().and_then(|_| values.next());
            let raw = value.filter(|_| matches!(piece, LinePiece::Raw(_))).map(scalar).transpose()?;
            line.holes.extend(value.filter(|_| raw.is_none()));
            line.pieces.push((piece, raw.unwrap_or_default()));
        }
        Ok(line)
    }

    fn outline(&self) -> Vec<Piece<'_>> {
        self.pieces.iter().map(|(piece, raw)| piece.outline(raw)).collect()
    }
}

fn items(list: &Value) -> Result<Vec<String>, String> {
    value::items(list).unwrap_or_default().iter().map(scalar).collect()
}

fn scalar(value: &Value) -> Result<String, String> {
    if value.is_none() || value::is_list(value) || value::entries(value).is_some() {
        return Err(format!(
            "{} cannot be part of a word; make text of it first, as with `join` or `to_json`",
            value::describe(value)
        ));
    }
    interpolated(value)
}
