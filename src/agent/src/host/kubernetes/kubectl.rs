//! Runs kubectl, and reads its answers.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Query, kuberc};
use crate::host::{Context, Failure, MAX_CAPTURED_BYTES, OrFail, Result};

/// Not `--request-timeout`, which makes kubectl in a Pod ignore its service account.
const TIMEOUT: Duration = Duration::from_mins(2);

pub struct Kubectl<'a> {
    pub step: &'a Context<'a>,
    pub program: &'a str,
    pub kubeconfig: Option<&'a Path>,
    pub context: Option<&'a str>,
}

impl Kubectl<'_> {
    pub fn get(&self, query: &Query) -> Result<Vec<Value>, Refusal> {
        let filters = query.filters();
        let mut words = vec!["get", "--output=json", "--ignore-not-found"];
        words.extend(filters.iter().map(String::as_str));
        let printed = self.run(&words, query.namespace.as_deref(), &query.operands(), None)?;
        if printed.trim().is_empty() {
            return Ok(Vec::new());
        }
        let mut answer = self.parse(&printed)?;
        Ok(match answer.get_mut("items") {
            Some(Value::Array(items)) if query.name.is_none() => std::mem::take(items),
            _ => vec![answer],
        })
    }

    /// Sends `body` on stdin, and gives the object that results, or in a dry run that would.
    pub fn write(
        &self,
        words: &[&str],
        namespace: Option<&str>,
        operands: &[String],
        body: &Value,
    ) -> Result<Value, Refusal> {
        let words = [words, &["--output=json", "--field-manager=rollplay", self.dry_run()]].concat();
        Ok(self.parse(&self.run(&words, namespace, operands, Some(body))?)?)
    }

    pub fn delete(&self, query: &Query, cascade: &str) -> Result<(), Refusal> {
        let words =
            ["delete", "--wait=false", "--ignore-not-found", &format!("--cascade={cascade}"), self.dry_run()];
        self.run(&words, query.namespace.as_deref(), &query.operands(), None).map(drop)
    }

    fn dry_run(&self) -> &'static str {
        if self.step.dry { "--dry-run=server" } else { "--dry-run=none" }
    }

    fn run(
        &self,
        words: &[&str],
        namespace: Option<&str>,
        operands: &[String],
        body: Option<&Value>,
    ) -> Result<String, Refusal> {
        // kubectl takes an empty value for none, and would then act on whichever cluster is its default.
        if self.kubeconfig.is_some_and(|path| path.as_os_str().is_empty()) || self.context == Some("") {
            return Err(Refusal::other(
                "`kubeconfig` and `context` cannot be empty. For kubectl's default, leave them out".into(),
            ));
        }
        let options = [
            ("--kubeconfig=", self.kubeconfig.map(Path::as_os_str)),
            ("--context=", self.context.map(AsRef::as_ref)),
            ("--namespace=", namespace.map(AsRef::as_ref)),
        ];
        let options = options
            .into_iter()
            .filter_map(|(flag, value)| Some(OsString::from_iter([flag.as_ref(), value?])));
        let process = self.step.process(self.program).args(words).args(options).arg("--").args(operands);
        let preferences = kuberc::without_defaults(self.step)?;
        let process = process.env("KUBERC", preferences.as_ref().map_or("off".as_ref(), NamedTempFile::path));
        let mut output =
            process.stdin(body.map(Value::to_string).unwrap_or_default()).timeout(TIMEOUT).attempt()?;
        output.cut_short.take().map_or(Ok(()), Err)?;
        if !output.success() {
            let said = output.stderr.text();
            // The last of kubectl's own log lines says what the rest repeat.
            let lines: Vec<_> = said.lines().filter(|line| !line.contains(" memcache.go:")).collect();
            let said = if lines.is_empty() { said.clone() } else { lines.join("\n") };
            let verb = words.first().unwrap_or(&"");
            return Err(Refusal::other(format!(
                "{} {verb} {}: {}",
                self.program,
                output.status(),
                said.trim()
            )));
        }
        if output.stdout.is_truncated() {
            let limit = MAX_CAPTURED_BYTES >> 20;
            return Err(Refusal::other(format!(
                "the objects take more than {limit} MiB. Narrow them with a selector"
            )));
        }
        Ok(output.stdout.text())
    }

    fn parse(&self, printed: &str) -> Result<Value> {
        serde_json::from_str(printed).or_fail(format_args!("{} did not print JSON", self.program))
    }
}

/// A failure that can be asked what kubectl complained of. kubectl tells that only in words.
pub struct Refusal(Failure);

impl Refusal {
    pub fn other(message: String) -> Self {
        Self(message.into())
    }

    pub fn is_unknown_kind(&self) -> bool {
        self.says(&["the server doesn't have a resource type", "no matches for kind"])
    }

    /// The object's kind or its namespace does not exist.
    pub fn lacks_a_prerequisite(&self) -> bool {
        self.is_unknown_kind() || self.says(&["(NotFound)"])
    }

    pub fn is_about_patch_type(&self) -> bool {
        self.says(&["UnsupportedMediaType", "strategic-merge-patch+json is not supported"])
    }

    /// Trying again will not help: the program, its configuration or the request is at fault.
    pub(super) fn is_permanent(&self) -> bool {
        self.says(&[
            "cannot run ",
            "cannot be empty",
            "error: stat ",
            "context was not found",
            "(BadRequest)",
        ])
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.message.contains(phrase))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        refusal.0
    }
}
