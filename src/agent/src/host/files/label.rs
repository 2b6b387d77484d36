//! A file's SELinux label: `user:role:type:level`.

use std::path::Path;

use rustix::fs::XattrFlags;
use rustix::io::Errno;

use crate::host::{Context, OrFail, Result};
use crate::protocol::Diff;

const ATTRIBUTE: &str = "security.selinux";

/// Stands for the part that the host's policy gives the path.
const DEFAULT: &str = "_default";

/// The parts that a step asks for.
#[derive(Debug, Clone, Default)]
pub struct Label(pub [Option<String>; 4]);

impl Label {
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// Gives a diff if it makes a change, or would. A host without SELinux has nothing to change.
    pub(super) fn apply(&self, context: &Context, path: &Path) -> Result<Option<Diff>> {
        if self.is_empty() || !Path::new("/sys/fs/selinux/enforce").exists() {
            return Ok(None);
        }
        let mut buffer = [0; 4096];
        let length =
            rustix::fs::lgetxattr(path, ATTRIBUTE, &mut buffer[..]).or_cannot("read the label of", path)?;
        let before = String::from_utf8_lossy(&buffer[..length]).trim_end_matches('\0').to_owned();
        let mut usual = String::new();
        if self.0.iter().flatten().any(|part| part == DEFAULT) {
            usual = context.process("matchpathcon").args(["-n", "--"]).arg(path).succeed()?.stdout.text();
        }
        let after = self.merged(&before, usual.trim());
        if after == before {
            return Ok(None);
        }
        if !context.dry {
            match rustix::fs::lsetxattr(path, ATTRIBUTE, format!("{after}\0").as_bytes(), XattrFlags::empty())
            {
                // NFS and the like have one label for all their files.
                Err(Errno::NOTSUP) => return Ok(None),
                set => set.or_cannot(&format!("give the label {after} to"), path)?,
            }
        }
        let [before, after] = [before, after].map(|label| format!("label: {label}\n"));
        Ok(Some(Diff { subject: format!("{} (attributes)", path.display()), before, after }))
    }

    /// A level may hold colons itself. A policy without levels has labels of three parts.
    fn merged(&self, existing: &str, usual: &str) -> String {
        let usual: Vec<_> = usual.splitn(4, ':').filter(|_| usual.contains(':')).collect();
        let parts = existing.splitn(4, ':').zip(&self.0).enumerate().map(|(index, (existing, asked))| {
            match asked.as_deref() {
                Some(DEFAULT) => usual.get(index).copied().unwrap_or(existing),
                asked => asked.unwrap_or(existing),
            }
        });
        parts.collect::<Vec<_>>().join(":")
    }
}

#[cfg(test)]
mod tests {
    use super::Label;

    #[test]
    fn only_the_parts_asked_for_change() {
        let label = Label([Some("_default"), None, Some("etc_t"), None].map(|part| part.map(Into::into)));
        assert_eq!(
            label.merged("a_u:b_r:c_t:s0:c1,c2", "system_u:x_r:y_t:s0"),
            "system_u:b_r:etc_t:s0:c1,c2"
        );
        assert_eq!(label.merged("a_u:b_r:c_t", "<<none>>"), "a_u:b_r:etc_t");
    }
}
