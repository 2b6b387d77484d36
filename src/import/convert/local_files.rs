//! The files and templates that tasks name. Each is brought along into the folder of the `.play` file that names it.

use std::path::{Path, PathBuf};

use super::Converter;
use super::special::PLAYBOOK_DIR;
use crate::diag::file;
use crate::import::jinja::{self, Converted, Expression, Piece, Search};
use crate::import::output::{Content, numbered};
use crate::import::project::{search, unreadable};
use crate::value::vault;

/// The path with a `*` for each value in it.
pub fn pattern_of(path: &Expression) -> String {
    let Some(pieces) = path.pieces() else { return "*".into() };
    pieces.iter().map(|piece| if let Piece::Text(text) = piece { text.as_str() } else { "*" }).collect()
}

impl Converter<'_> {
    /// For a path that starts with `playbook_dir` or `role_path`, the original folder and the rest of the path.
    pub fn anchored(&self, path: Expression) -> (Option<PathBuf>, Expression) {
        let Some([Piece::Value(start), Piece::Text(next), rest @ ..]) = path.pieces() else {
            return (None, path);
        };
        let Some(next) = next.strip_prefix('/').filter(|_| start.to_string() == PLAYBOOK_DIR) else {
            return (None, path);
        };
        let in_role = self.output.libraries.iter().filter_map(|library| {
            let inside = next.strip_prefix(library.folder().to_str()?)?.strip_prefix('/')?;
            Some((&library.role.as_ref()?.folder, inside))
        });
        let (folder, next) =
            in_role.min_by_key(|(_, inside)| inside.len()).unwrap_or((&self.context.playbook_folder, next));
        (Some(folder.clone()), Expression::interpolation([&[Piece::Text(next.into())], rest].concat()))
    }

    pub fn bring_along(&mut self, kind: Search, written: Expression) -> Converted<Expression> {
        if let Some(given) = written.without_omit() {
            return Ok(self.bring_along(kind, given.clone())?.or_omit());
        }
        if kind == Search::Passwords {
            return Ok(self.keep_passwords(written));
        }
        let part = kind.folder();
        let (start, path) = self.anchored(written.clone());
        let pattern = pattern_of(&path);
        let is_absolute = pattern.starts_with(['/', '~']);
        let found = if is_absolute && kind == Search::Files {
            vec![]
        } else {
            self.matching(start.clone(), &pattern, part)
        };
        if found.is_empty() {
            let is_missing = path.plain().is_some() && !is_absolute && start.is_none();
            return Ok(if is_missing { Expression::string(&format!("{part}/{pattern}")) } else { written });
        }
        // What leads to the file is dropped, as the copy lies elsewhere.
        let lead = pattern.len() - without_lead(&pattern, part).len();
        let mut copies = Vec::new();
        for (name, original) in found {
            let inside = search::confined(name.get(lead..).unwrap_or_default());
            if kind == Search::Files || original.is_dir() {
                copies.extend(copies_of(&original, &inside));
            } else if let Some(content) = self.template(&original)? {
                copies.push((inside, content));
            }
        }
        let home = self.output.libraries[self.variables.library()].folder().to_owned();
        let clashes = |folder: &str| {
            copies.iter().any(|(inside, content)| {
                !self.output.files.has_room_for(&home.join(folder).join(inside), content)
            })
        };
        let folder = numbered(part, clashes);
        for (inside, content) in copies {
            self.output.files.add(home.join(&folder).join(inside), content);
        }
        let mut pieces = path.pieces().map_or_else(|| vec![Piece::Value(path.clone())], <[_]>::to_vec);
        if let Some(Piece::Text(first)) = pieces.first_mut() {
            first.drain(..lead.min(first.len()));
        } else if pieces.len() == 1 {
            // The value may be an absolute path, which this leaves as it is.
            return Ok(Expression::list(vec![Expression::string(&folder), path]).filter("path_join", vec![]));
        }
        pieces.insert(0, Piece::Text(format!("{folder}/")));
        Ok(Expression::interpolation(pieces))
    }

    fn matching(&self, start: Option<PathBuf>, pattern: &str, part: &str) -> Vec<(String, PathBuf)> {
        let is_anchored = start.is_some();
        let mut folders = start.map_or_else(|| self.search_path(part), |start| vec![start]);
        folders.splice(..0, self.context.templates.last().map(|includer| search::folder_of(includer)));
        let (fixed, rest) = search::split(pattern);
        for folder in folders {
            // A name that is all computed could be any file, so only the folders that are meant for it count.
            let is_meant = folder.ends_with(part) || is_anchored || !fixed.is_empty();
            if !is_meant
                && pattern.starts_with('*')
                && Path::new(pattern).extension().is_none_or(|ending| ending != "j2")
            {
                continue;
            }
            let mut found = search::matching(&folder, pattern, is_meant);
            if let Some((before, after)) = rest.split_once('*').filter(|(_, after)| !after.contains('*')) {
                let computed = |name: &'_ str| {
                    name.get(fixed.len() + before.len()..name.len().saturating_sub(after.len()))
                        .map(str::to_owned)
                };
                let is_listed =
                    |name: &str| computed(name).and_then(|text| self.is_among_items(&text)) == Some(true);
                if found.iter().any(|(name, _)| is_listed(name)) {
                    found.retain(|(name, _)| is_listed(name));
                }
            }
            if !found.is_empty() {
                return found;
            }
        }
        vec![]
    }

    /// `None` for one that is being converted already.
    fn template(&mut self, original: &Path) -> Converted<Option<Content>> {
        let identity = search::identity(original);
        if self.context.templates.contains(&identity) {
            return Ok(None);
        }
        self.spend(10)?;
        self.templates.insert(identity.clone());
        if vault::is_encrypted_file(original) {
            self.differs("the template is encrypted, so its names were not rewritten");
            return Ok(Some(Content::Copy(identity)));
        }
        let text = file::read_text(original).map_err(unreadable)?;
        self.context.templates.push(identity.clone());
        let converted = jinja::template(&text, self);
        self.context.templates.pop();
        let named = |mut error: crate::diag::Diagnostic| {
            error.message = format!("{}: {error}", search::shown(original));
            error
        };
        Ok(Some(Content::Rewritten(converted.map_err(named)?, identity)))
    }

    pub fn add_template(&mut self, text: String) -> String {
        let (home, content) = (self.output.libraries[self.variables.library()].folder(), Content::Text(text));
        let is_taken =
            |name: &str| !self.output.files.has_room_for(&home.join(format!("{name}.j2")), &content);
        let path = format!("{}.j2", numbered("inline/value", is_taken));
        self.output.files.add(home.join(&path), content);
        path
    }

    /// A role's `files` come along whole, as do the variables beside the playbook.
    pub fn copy_folder(&mut self, original: &Path, library: usize) {
        let place = self.output.libraries[library].folder().join(original.file_name().unwrap_or_default());
        for (path, content) in copies_of(original, &place) {
            self.output.files.add(path, content);
        }
    }
}

/// Without the folders up to the last `..`, and without a `files/` or `templates/` after that.
fn without_lead<'p>(pattern: &'p str, part: &str) -> &'p str {
    let (fixed, _) = search::split(pattern);
    let lead = if pattern.starts_with('/') { fixed.len() } else { fixed.rfind("../").map_or(0, |at| at + 3) };
    let rest = pattern[lead..].trim_start_matches("./");
    rest.strip_prefix(part).and_then(|rest| rest.strip_prefix('/')).unwrap_or(rest)
}

pub fn copies_of(original: &Path, place: &Path) -> Vec<(PathBuf, Content)> {
    let copy = |path: PathBuf| {
        let inside = path.strip_prefix(original).ok()?;
        let place = if inside.as_os_str().is_empty() { place.to_owned() } else { place.join(inside) };
        match (path.is_dir(), path.is_file()) {
            (true, _) => Some((place, Content::Folder)),
            (_, true) => Some((place, Content::Copy(search::identity(&path)))),
            _ => None,
        }
    };
    search::walk(original, usize::MAX).filter_map(copy).collect()
}
