//! Lowered templates, kept by their text: a file is read each time, but compiled again only if it changed.

use std::ops::Range;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use indexmap::IndexMap;

use super::CODE;
use super::lower_statement::{Form, Writer};
use super::parse::{Text, parse};
use super::spacing::{Spacing, final_line_feeds, with_line_feeds};
use crate::diag::{Diagnostic, Privacy, Span};
use crate::expr::Directory;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Inline,
    File { name: String, directory: Directory, privacy: Privacy, spacing: Box<Spacing> },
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
    /// How many line feeds the text closes with.
    ending: usize,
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

    /// Jinja drops the text's last line end. Ansible then adds those that the output is short of.
    pub fn restore_ending(&self, output: &mut String) {
        let missing = self.ending.saturating_sub(final_line_feeds(output));
        output.push_str(&self.spacing().newline().repeat(missing));
    }

    pub fn spacing(&self) -> &Spacing {
        &self.text.spacing
    }

    pub fn site(&self, site: usize) -> Span {
        self.text.span(self.sites.get(site).map_or(0..0, |(_, range)| range.clone()))
    }

    /// The text that the code at this offset came from.
    pub fn span_at(&self, offset: usize) -> Span {
        self.site(self.sites.partition_point(|(start, _)| *start <= offset).saturating_sub(1))
    }
}

pub fn get(key: &str) -> Option<Arc<Lowered>> {
    let cache = CACHE.read().unwrap_or_else(PoisonError::into_inner);
    cache.get_index(key.parse().ok()?).map(|(_, template)| Arc::clone(template))
}

pub fn load(directory: &Directory, path: &str, spacing: Spacing) -> Result<Arc<Lowered>, Diagnostic> {
    read(directory, path, spacing).and_then(|(origin, text)| lower(origin, &text))
}

pub fn read(directory: &Directory, path: &str, spacing: Spacing) -> Result<(Origin, String), Diagnostic> {
    directory.require_regular(path).map_err(|why| Diagnostic::error("unreadable-file", why))?;
    let (text, privacy) = directory.read_opened(path)?;
    Ok((
        Origin::File {
            name: directory.name_of(path),
            directory: directory.beside(path),
            privacy,
            spacing: spacing.into(),
        },
        text,
    ))
}

pub fn lower(origin: Origin, written: &str) -> Result<Arc<Lowered>, Diagnostic> {
    let key = (origin.clone(), written.to_owned());
    if let Some(template) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return Ok(Arc::clone(template));
    }
    let (name, privacy, spacing) = match &origin {
        Origin::File { name, privacy, spacing, .. } => (name.as_str(), *privacy, &**spacing),
        Origin::Inline => ("<value>", Privacy::Code, &Spacing::default()),
    };
    let lines = with_line_feeds(written);
    let (text, tree) = parse(name, &lines, privacy, spacing)?;
    let Writer { code, sites, form, reads_any_name, changes_values, thaws, refusal, .. } =
        Writer::lower(&tree, &lines[text.start..], &text.spacing, origin == Origin::Inline);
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
        ending: final_line_feeds(written),
        sites,
    };
    Ok(Arc::clone(cache.entry(key).or_insert(Arc::new(template))))
}
