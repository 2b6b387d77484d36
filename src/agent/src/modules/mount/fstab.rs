//! The lines of fstab(5).

use std::path::Path;

use crate::host::platform::mounts::{escape, unescape};

/// Source, mount point, type, options, dump and pass.
pub type Entry = [String; 6];

/// Which lines a step is about.
pub struct Selector<'a> {
    pub path: &'a Path,
    /// For swap, whose lines share a mount point.
    pub source: Option<&'a str>,
}

impl Selector<'_> {
    pub fn entry_in(&self, line: &str) -> Option<Entry> {
        let mut fields = line.split_whitespace().take_while(|field| !field.starts_with('#')).map(unescape);
        let (source, path, kind) = (fields.next()?, fields.next()?, fields.next()?);
        let [options, dump, pass] = ["defaults", "0", "0"].map(|usual| fields.next().unwrap_or(usual.into()));
        let is_it = Path::new(&path) == self.path && self.source.is_none_or(|wanted| wanted == source);
        // A slash at its end makes no other mount point.
        is_it.then(|| [source, self.path.display().to_string(), kind, options, dump, pass])
    }

    /// The text with `wanted` in place of each selected line that differs, or at its end if none is selected.
    pub fn edit(&self, text: &str, wanted: Option<&Entry>) -> String {
        let new = wanted.map(|entry| entry.each_ref().map(|field| escape(field)).join(" ") + "\n");
        let new = new.as_deref().unwrap_or_default();
        if text.lines().all(|line| self.entry_in(line).is_none()) {
            let lacks_end = wanted.is_some() && !text.is_empty() && !text.ends_with('\n');
            return [text, if lacks_end { "\n" } else { "" }, new].concat();
        }
        let differs = |line| self.entry_in(line).is_some_and(|entry| Some(&entry) != wanted);
        text.split_inclusive('\n').map(|line| if differs(line) { new } else { line }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "#a /x b\na  /x/  xfs defaults # note\n/one none swap sw 0 0\n/two none swap sw 0 0";

    fn edit(path: &str, source: Option<&str>, line: Option<[&str; 6]>) -> String {
        Selector { path: Path::new(path), source }.edit(FILE, line.map(|it| it.map(String::from)).as_ref())
    }

    #[test]
    fn only_a_line_that_differs_is_written() {
        assert_eq!(edit("/x", None, Some(["a", "/x", "xfs", "defaults", "0", "0"])), FILE);
        assert_eq!(edit("/y", None, None), FILE);
        assert_eq!(edit("none", Some("/one"), None), FILE.replace("/one none swap sw 0 0\n", ""));
        assert_eq!(edit("none", None, None), "#a /x b\na  /x/  xfs defaults # note\n");
        let added = edit("/y z", None, Some(["a\nb", "/y z", "xfs", "ro", "0", "2"]));
        assert_eq!(added, format!("{FILE}\na\\012b /y\\040z xfs ro 0 2\n"));
    }
}
