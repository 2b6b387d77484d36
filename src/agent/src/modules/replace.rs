use std::path::PathBuf;

use crate::encoding::Encoding;
use crate::schema::{Mode, Pattern};
use crate::shared::writing_module;

writing_module! {
    /// Replaces every match of a regular expression in a file.
    ///
    /// A file with CRLF line ends is matched as if they were LF, and keeps them, unless the arguments speak
    /// of `\r`. Likewise a byte order mark is passed over and kept. A symbolic link stays a link.
    name: "replace",
    transfer: None,
    rules: [],
    params: {
        /// The file.
        path | dest | destfile | name: PathBuf,
        /// What to replace. `^` and `$` match at each line, and `.` does not match a newline.
        regexp: Pattern,
        /// The replacement, in which `\1` and `\g<name>` stand for groups.
        replace: String = "",
        /// Work only after the first match of this, in which `.` matches a newline and `^` only the start.
        after: Option<Pattern>,
        /// Work only before the last match of this, or with `after`, before the next.
        before: Option<Pattern>,
        /// The file's encoding.
        encoding: Encoding = "utf-8",
        /// The file's mode, octal or symbolic.
        mode: Option<Mode>,
    },
    result: Replaced {
        /// How many matches there were.
        count: usize,
        /// What was done, in words.
        msg: String,
    },
}

#[cfg(feature = "host")]
mod run {
    use std::borrow::Cow;
    use std::ops::Range;

    use super::{Args, Replaced};
    use crate::host::files::{Document, paths};
    use crate::host::{Context, Done, OrFail, Result, Run};
    use crate::regex;

    const CARRIAGE_RETURN: [&str; 5] = ["\r", r"\r", r"\x0d", r"\x0D", r"\015"];
    const BYTE_ORDER_MARK: [&str; 3] = ["\u{feff}", r"\ufeff", r"\uFEFF"];

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Replaced>> {
            let writer = self.writer(context, self.mode.as_ref())?;
            let document = Document::open_as(context, &self.path, self.encoding, true)?;
            if !document.exists() {
                return Err(paths::missing(&self.path));
            }
            let regexp = regex::compile_for(&format!("(?m){}", *self.regexp), &document.text)
                .or_fail("bad `regexp`")?;
            regex::Replacement::parse(&regexp, &self.replace)?;
            let crlf = document.is_crlf() && !self.speaks_of(&CARRIAGE_RETURN);
            let (mark, body) = if self.speaks_of(&BYTE_ORDER_MARK) {
                ("", &*document.text)
            } else {
                document.mark_and_body()
            };
            let text: Cow<str> = if crlf { body.replace("\r\n", "\n").into() } else { body.into() };
            let mut draft = document.draft(context, &writer);
            draft.push(mark)?;
            let mut write = |piece: &str| {
                if !crlf {
                    return draft.push(piece);
                }
                piece.split_inclusive('\n').try_for_each(|line| match line.strip_suffix('\n') {
                    Some(line) => draft.push(line).and_then(|()| draft.push("\r\n")),
                    None => draft.push(line),
                })
            };
            let (mut count, mut msg, mut rest) = (0, "`after` or `before` did not match".to_owned(), &*text);
            if let Some(section) = self.section(&text)? {
                write(&text[..section.start])?;
                rest = &text[section.end..];
                count = regex::substitute_into(&regexp, &text[section], &self.replace, 0, &mut write)?;
                msg = format!("{count} {} made", if count == 1 { "replacement" } else { "replacements" });
            }
            write(rest)?;
            let written = draft.save()?;
            Ok(Replaced { count, msg, ..Replaced::default() }.after(context, written))
        }
    }

    impl Args {
        fn speaks_of(&self, forms: &[&str]) -> bool {
            let patterns = [Some(&self.regexp), self.after.as_ref(), self.before.as_ref()];
            patterns.into_iter().flatten().map(|pattern| &pattern.0).chain([&self.replace]).any(|text| {
                let text = text.replace(r"\\", "");
                forms.iter().any(|form| text.contains(form))
            })
        }

        /// The part of the text that `after` and `before` leave, if they match.
        fn section(&self, text: &str) -> Result<Option<Range<usize>>> {
            let compile = |name: &str, pattern: Option<&String>| {
                let pattern = pattern.filter(|pattern| !pattern.is_empty());
                let compiled = pattern.map(|pattern| regex::compile_for(&format!("(?s){pattern}"), text));
                compiled.transpose().or_fail(format_args!("bad `{name}`"))
            };
            let after = compile("after", self.after.as_deref())?;
            let before = compile("before", self.before.as_deref())?;
            let start = match &after {
                Some(after) => {
                    after.find(text).or_fail("cannot search for `after`")?.map(|found| found.end())
                }
                None => Some(0),
            };
            let (Some(start), Some(before)) = (start, before) else {
                return Ok(start.map(|start| start..text.len()));
            };
            let found = match after {
                Some(_) => before.find_from_pos(text, start),
                None => before.find_iter(text).last().transpose(),
            };
            Ok(found.or_fail("cannot search for `before`")?.map(|found| start..found.start()))
        }
    }
}
