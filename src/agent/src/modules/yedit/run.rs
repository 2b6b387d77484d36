use serde_json::Value;

use super::render::Style;
use super::splice::Editor;
use super::{Args, Edit, Edited, change};
use crate::host::files::{Document, paths};
use crate::host::{Context, Done, OrFail, Result, Run};
use crate::yaml::emit::members;
use crate::yaml::tree::{self, Node};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Edited>> {
        let writer = self.writer(context, self.mode.as_ref())?;
        let file = Document::open(context, &self.path)?;
        if !file.exists() && !self.create {
            return Err(paths::missing(&self.path));
        }
        let (mark, body) = file.mark_and_body();
        let edited = if file.is_crlf() {
            self.edit(context, body.replace("\r\n", "\n")).map(|text| text.replace('\n', "\r\n"))
        } else {
            self.edit(context, body.into())
        };
        let text = format!("{mark}{}", edited.or_cannot("edit", &self.path)?);
        let written = file.save(context, &writer, &text)?;
        Ok(Edited::default().after(context, written))
    }
}

impl Args {
    fn edit(&self, context: &Context, mut text: String) -> Result<String> {
        let json = self.path.extension().is_some_and(|extension| extension == "json")
            || text.trim_start().starts_with(['{', '['])
                && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
        let style = Style::of(&text, json);
        let mut documents = tree::documents(&text, json)?;
        let place = self.place(&documents)?;
        let before = documents.get(place).map(|root| root.value.clone()).unwrap_or_default();

        let single = self.key.clone().map(|key| Edit { key, value: self.value.clone(), state: self.state });
        let mut wanted = before.clone();
        for edit in single.iter().chain(self.edits.iter().flatten()) {
            change::apply(edit, &mut wanted).or_fail(format_args!("at `{}`", edit.key))?;
        }
        if wanted == before {
            return Ok(text);
        }
        if documents.is_empty() {
            text += if text.is_empty() || text.ends_with('\n') { "{}\n" } else { "\n{}\n" };
            documents = tree::documents(&text, json)?;
        }

        // Each change is read back, so the loop ends only on text that holds what is wanted.
        let count = documents.len();
        for _ in 0..=size(&before) + size(&wanted) {
            context.check()?;
            let Some(root) = documents.get(place).filter(|_| documents.len() == count) else { break };
            if root.value == wanted {
                return Ok(text);
            }
            let (range, new) = Editor { text: &text, style: &style }.next(root, &wanted);
            let (Some(head), Some(tail)) = (text.get(..range.start), text.get(range.end..)) else { break };
            text = [head, &new, tail].concat();
            documents = tree::documents(&text, json).or_fail("the edit would leave it invalid")?;
        }
        Err("it uses a form of YAML in which this edit cannot be made".into())
    }

    fn place(&self, documents: &[Node]) -> Result<usize> {
        // A final `---` starts a document that nobody means.
        let count = documents.iter().rposition(|root| !root.value.is_null()).map_or(1, |last| last + 1);
        match self.document {
            None if count > 1 => {
                Err(format!("it has {count} documents. Pick one with `document`, from 0").into())
            }
            Some(place) if place >= count.max(documents.len()) => {
                Err(format!("it has no document {place}. The first is 0").into())
            }
            place => Ok(place.unwrap_or(0)),
        }
    }
}

fn size(value: &Value) -> usize {
    1 + members(value).into_iter().map(|(_, member)| size(member)).sum::<usize>()
}
