//! What `command`, `shell` and their like do around their program.

use std::fs;
use std::path::Path;

use super::{Captured, Context, Done, Failure, OrFail, Process, Result, ToWire};

/// A line costs the host and the controller about 100 bytes, however short it is.
const MAX_LINES: usize = 200_000;

pub struct Invocation<'a> {
    pub chdir: Option<&'a Path>,
    pub creates: Option<&'a Path>,
    pub removes: Option<&'a Path>,
    pub stdin: Option<&'a str>,
    pub stdin_add_newline: bool,
    pub strip_empty_ends: bool,
}

/// One stream, as a result shows it.
#[derive(Default)]
pub struct Printed {
    pub text: String,
    pub lines: Vec<String>,
    lost_bytes: bool,
    lost_lines: bool,
}

impl Printed {
    /// Those of the stream's two fields in the result that are incomplete.
    pub fn truncated_fields(&self, stream: &str) -> Vec<String> {
        let text = self.lost_bytes.then(|| stream.to_owned());
        text.into_iter()
            .chain((self.lost_bytes || self.lost_lines).then(|| format!("{stream}_lines")))
            .collect()
    }
}

pub struct Stopwatch(jiff::Zoned, std::time::Instant);

impl Stopwatch {
    pub fn start() -> Self {
        Self(jiff::Zoned::now(), std::time::Instant::now())
    }

    /// The start, the end and the time between, as Python prints them.
    pub fn read(&self) -> [String; 3] {
        let taken = self.1.elapsed();
        let [start, end] =
            [&self.0, &self.0.saturating_add(taken)].map(|time| time.strftime("%F %T%.6f").to_string());
        let (seconds, micros) = (taken.as_secs(), taken.subsec_micros());
        [start, end, format!("{}:{:02}:{:02}.{micros:06}", seconds / 3600, seconds / 60 % 60, seconds % 60)]
    }
}

impl Invocation<'_> {
    /// `result` makes the module's result from the status, stdout, stderr and the reason for not running.
    pub fn run<'a, T: ToWire>(
        &self,
        context: &'a Context,
        prepare: impl FnOnce() -> Result<Process<'a>>,
        result: impl Fn(i32, Printed, Printed, String) -> T,
    ) -> Result<Done<T>> {
        if let Some((path, found)) = self.reason_to_skip() {
            let (path, text) = (path.display(), format!("skipped, since {} {found}", path.display()));
            let said = Printed { lines: vec![text.clone()], text, ..Printed::default() };
            return Ok(Done::unchanged(result(
                0,
                said,
                Printed::default(),
                format!("Did not run command since '{path}' {found}"),
            )));
        }
        if context.dry && !context.readonly {
            return Ok(Done::unknown(true));
        }
        let output = self.configure(prepare).and_then(Process::attempt).map_err(|failure| {
            let rc = failure.rc().unwrap_or(126);
            failure.with_result(&result(rc, Printed::default(), Printed::default(), String::new()))
        })?;
        let ran =
            result(output.rc, self.printed(&output.stdout), self.printed(&output.stderr), String::new());
        let failure = (!output.success()).then(|| Failure::new(format!("the command {}", output.status())));
        match output.cut_short.or(failure) {
            Some(failure) => Err(failure.with_result(&ran).changed(!context.readonly)),
            None => Ok(Done::new(!context.readonly, ran)),
        }
    }

    fn configure<'a>(&self, prepare: impl FnOnce() -> Result<Process<'a>>) -> Result<Process<'a>> {
        let mut process = prepare()?.streamed();
        if let Some(directory) = self.chdir {
            // Left to the spawn, this error would seem to be about the program.
            fs::metadata(directory.join(".")).or_cannot("change to the directory", directory)?;
            process = process.current_dir(directory);
        }
        Ok(match self.stdin {
            Some(text) if self.stdin_add_newline => process.stdin(format!("{text}\n")),
            Some(text) => process.stdin(text),
            None => process,
        })
    }

    fn reason_to_skip(&self) -> Option<(&Path, &str)> {
        let given = |path: &&Path| !path.as_os_str().is_empty();
        if let Some(path) = self.creates.filter(given).filter(|path| self.exists(path)) {
            return Some((path, "exists"));
        }
        let path = self.removes.filter(given).filter(|path| !self.exists(path))?;
        Some((path, "does not exist"))
    }

    fn exists(&self, pattern: &Path) -> bool {
        let base = self.chdir.unwrap_or(Path::new(""));
        base.join(pattern).symlink_metadata().is_ok() || {
            let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(pattern);
            has_match(&pattern)
        }
    }

    fn printed(&self, captured: &Captured) -> Printed {
        let mut text = captured.text();
        if self.strip_empty_ends {
            text.truncate(text.trim_end_matches(['\r', '\n']).len());
        }
        let all = || text.lines().flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
        let excess = all().count().saturating_sub(MAX_LINES);
        let mut rest = all().map(str::to_owned);
        let mut lines: Vec<_> = rest.by_ref().take(MAX_LINES / 2).collect();
        if excess > 0 {
            lines.push(format!("[{excess} lines of output left out]"));
        }
        lines.extend(rest.skip(excess));
        Printed { text, lines, lost_bytes: captured.is_truncated(), lost_lines: excess > 0 }
    }
}

/// As in a shell, a wildcard matches neither a `/` nor a leading dot.
fn has_match(pattern: &Path) -> bool {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut found = vec![Path::new(".").to_owned()];
    for part in pattern {
        let text = part.to_string_lossy();
        let wildcard = glob::Pattern::new(&text).ok().filter(|_| text.contains(['*', '?', '[']));
        found = match wildcard {
            None => found.iter().map(|parent| parent.join(part)).collect(),
            Some(wildcard) => (found.iter().flat_map(fs::read_dir).flatten().flatten())
                .filter(|entry| wildcard.matches_with(&entry.file_name().to_string_lossy(), options))
                .map(|entry| entry.path())
                .collect(),
        };
    }
    found.iter().any(|path| path.symlink_metadata().is_ok())
}
