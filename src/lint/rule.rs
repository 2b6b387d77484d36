use super::Linter;

/// One kind of warning.
pub struct Rule {
    /// Stable, since playbooks name it in their comments.
    pub name: &'static str,
    /// It can harm a host or a cluster, so `run` shows it too.
    pub is_hazard: bool,
    pub(super) doc: &'static [&'static str],
    pub(super) check: fn(&Linter),
}

/// Declares a file's rule, whose code is that file's `check`.
///
/// The doc comment is the rule's entry in the manual: a line that says what it finds, the details, and two
/// examples. A test holds that the first is flagged and the second is not.
macro_rules! rule {
    ($(#[doc = $doc:literal])+ name: $name:literal, is_hazard: $is_hazard:literal,) => {
        pub static RULE: $crate::lint::Rule =
            $crate::lint::Rule { name: $name, is_hazard: $is_hazard, doc: &[$($doc),+], check };
    };
}
pub(super) use rule;

impl Rule {
    pub fn summary(&self) -> &'static str {
        self.doc.first().map_or("", |line| line.trim())
    }

    pub fn describe(&self) -> String {
        let lines: Vec<&str> = self.doc.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        format!("## {}\n\n{}\n", self.name, lines.join("\n"))
    }
}
