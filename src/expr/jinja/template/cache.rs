//! Lowered templates, kept by their text: a file is read each time, but compiled again only if it changed.

use std::ops::Range;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use indexmap::IndexMap;

use super::CODE;
use super::lower_statement::{Form, Writer};
use super::parse::{Spacing, Text, parse};
use crate::diag::{Diagnostic, Privacy, Span};
use crate::expr::Folder;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Inline,
    File { name: String, folder: Folder, privacy: Privacy, spacing: Spacing },
}

pub struct Lowered {
    index: usize,
    pub origin: Origin,
    /// What minijinja runs.
    pub code: String,
    pub form: Form,
    pub reads_any_name: bool,
    pub changes_values: bool,
    pub thaws: bool,
    text: Text,
    /// The line ends that the text closes with.
    ending: String,
    /// Places in the code, in order, and the text that each came from.
    sites: Vec<(usize, Range<usize>)>,
}

type Cache = IndexMap<(Origin, String), Arc<Lowered>>;

static CACHE: LazyLock<RwLock<Cache>> = LazyLock::new(RwLock::default);

impl Lowered {
    /// Its name for minijinja, and for [`get`].
    pub fn key(&self) -> String {
        self.index.to_string()
    }

    /// Gives back the last line ends that a tag has trimmed, as Ansible does.
    pub fn restore_ending(&self, output: &mut String) {
        if !output.is_empty() {
            let kept = ending_of(output).matches('\n').count();
            output.extend(self.ending.split_inclusive('\n').skip(kept).filter(|end| end.ends_with('\n')));
        }
    }

    pub fn site(&self, site: usize) -> Span {
        self.text.span(self.sites.get(site).map_or(0..0, |(_, range)| range.clone()))
    }

    /// The text that the code at this offset came from.
    pub fn span_at(&self, offset: usize) -> Span {
        self.site(self.sites.partition_point(|(start, _)| *start <= offset).saturating_sub(1))
    }
}

fn ending_of(text: &str) -> &str {
    &text[text.trim_end_matches(['\r', '\n']).len()..]
}

pub fn get(key: &str) -> Option<Arc<Lowered>> {
    let cache = CACHE.read().unwrap_or_else(PoisonError::into_inner);
    cache.get_index(key.parse().ok()?).map(|(_, template)| Arc::clone(template))
}

pub fn load(folder: &Folder, path: &str) -> Result<Arc<Lowered>, Diagnostic> {
    load_as(folder, path, Spacing::default())
}

pub fn load_as(folder: &Folder, path: &str, spacing: Spacing) -> Result<Arc<Lowered>, Diagnostic> {
    folder.require_regular(path).map_err(|why| Diagnostic::error("unreadable-file", why))?;
    let (mut text, privacy) = folder.read_opened(path)?;
    if let Some(newline) = spacing.newline {
        text = text.replace("\r\n", "\n").replace('\n', newline);
    }
    lower(Origin::File { name: folder.name_of(path), folder: folder.beside(path), privacy, spacing }, &text)
}

pub fn lower(origin: Origin, written: &str) -> Result<Arc<Lowered>, Diagnostic> {
    let key = (origin.clone(), written.to_owned());
    if let Some(template) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return Ok(Arc::clone(template));
    }
    let (name, privacy, spacing) = match &origin {
        Origin::File { name, privacy, spacing, .. } => (name.as_str(), *privacy, *spacing),
        Origin::Inline => ("<value>", Privacy::Code, Spacing::default()),
    };
    let (text, tree) = parse(name, written, privacy, spacing)?;
    let Writer { code, sites, form, reads_any_name, changes_values, thaws, refusal, .. } =
        Writer::lower(&tree, &written[text.start..], origin == Origin::Inline);
    if let Some((why, place)) = refusal {
        return Err(Diagnostic::error(CODE, why).at(&text.span(place)));
    }
    let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
    let template = Lowered {
        index: cache.len(),
        origin,
        code,
        form,
        reads_any_name,
        changes_values,
        thaws,
        text,
        ending: ending_of(written).into(),
        sites,
    };
    Ok(Arc::clone(cache.entry(key).or_insert(Arc::new(template))))
}
