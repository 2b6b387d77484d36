//! The groups that `group_by` may make.

use crate::expr::{Term, TermKind};

/// As in Ansible, spaces become dashes.
pub fn group_name(key: &str) -> String {
    key.replace(' ', "-")
}

/// A computed name, as the fixed texts between which anything may stand. There are at least two.
#[derive(Debug)]
pub struct GroupForm(Vec<String>);

impl GroupForm {
    pub(super) fn of(key: &Term) -> Self {
        let mut texts = vec![String::new()];
        for piece in if let TermKind::Text(pieces) = &key.kind { pieces } else { std::slice::from_ref(key) } {
            match (piece.as_literal(), texts.last_mut()) {
                (Some(text), Some(last)) => last.push_str(&group_name(&text.to_string())),
                _ => texts.push(String::new()),
            }
        }
        Self(texts)
    }

    /// Whether it could be any name at all.
    pub fn is_open(&self) -> bool {
        self.0.iter().all(String::is_empty)
    }

    pub fn fits(&self, name: &str) -> bool {
        let [first, middle @ .., last] = &self.0[..] else { return self.0 == [name] };
        let rest = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        rest.and_then(|rest| middle.iter().try_fold(rest, |rest, text| Some(rest.split_once(text)?.1)))
            .is_some()
    }
}
