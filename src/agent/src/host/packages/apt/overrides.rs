//! Settings for one step's apt commands, kept in a temporary directory so that the host's are untouched.

use std::cell::{OnceCell, RefCell};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::host::{OrFail, Result, platform};

#[derive(Default)]
pub struct Overrides {
    directory: OnceCell<TempDir>,
    arguments: RefCell<Vec<String>>,
}

impl Overrides {
    pub fn arguments(&self) -> Vec<String> {
        self.arguments.borrow().clone()
    }

    /// Hides packages, as dnf's option does. apt obeys the first pin that fits, so these precede the host's.
    pub fn exclude(&self, patterns: &[String]) -> Result<()> {
        if patterns.is_empty() {
            return Ok(());
        }
        let pins = patterns.iter().map(|pattern| {
            let (name, version) = pattern.split_once('=').unwrap_or((pattern, "*"));
            format!("Package: {name}\nPin: version {version}\nPin-Priority: -1\n\n")
        });
        let text: String = pins.chain([platform::read("/etc/apt/preferences"), "\n".to_owned()]).collect();
        self.set("--option=Dir::Etc::Preferences", &self.write("preferences", &text)?);
        Ok(())
    }

    /// Lets a dry run, or a user other than root, fetch fresh indexes.
    pub fn use_private_index(&self) -> Result<()> {
        let (lists, cache) = (self.path("lists")?, self.path("cache")?);
        for directory in [lists.join("partial"), cache.join("archives/partial")] {
            fs::create_dir_all(&directory).or_cannot("create", &directory)?;
        }
        // The host's hooks would record that its own indexes are fresh.
        let hooks = ["Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"];
        let no_hooks = hooks.map(|hook| format!("#clear APT::Update::{hook};\n")).concat();
        self.set("--config-file", &self.write("apt.conf", &no_hooks)?);
        self.set("--option=Dir::State::Lists", &lists);
        self.set("--option=Dir::Cache", &cache);
        Ok(())
    }

    fn set(&self, option: &str, path: &Path) {
        self.arguments.borrow_mut().push(format!("{option}={}", path.display()));
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.path(name)?;
        fs::write(&path, text).or_cannot("write", &path)?;
        Ok(path)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        if let Some(directory) = self.directory.get() {
            return Ok(directory.path().join(name));
        }
        // apt downloads as a user of its own.
        let made = tempfile::Builder::new()
            .prefix("rollplay-apt-")
            .permissions(Permissions::from_mode(0o755))
            .tempdir();
        let made = made.or_fail("cannot create a temporary directory")?;
        Ok(self.directory.get_or_init(|| made).path().join(name))
    }
}
