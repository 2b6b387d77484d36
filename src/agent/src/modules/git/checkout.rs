//! The steps that change a repository.

use std::path::Path;

use super::program::Git;
use super::target::{Kind, Target};
use crate::host::files::{Content, Writer, Written, paths};
use crate::host::{Result, compression};

impl Git<'_> {
    /// A commit may be anywhere in the history, so it needs all of it.
    fn depth(&self, target: &Target) -> Option<String> {
        let depth = self.args.depth.filter(|depth| *depth > 0 && target.kind != Kind::Commit);
        depth.map(|depth| format!("--depth={depth}"))
    }

    /// Leaves the working tree empty, as a signature may have to be checked first.
    pub fn clone_to(&self, repo: &str, dest: &Path, target: &Target) -> Result<()> {
        let args = self.args;
        let mut words = vec!["clone".to_owned(), "--quiet".into()];
        if args.bare {
            words.push("--bare".into());
        } else {
            words.extend(["--no-checkout".into(), format!("--origin={}", args.remote)]);
        }
        let narrowing = self.depth(target).or(args.single_branch.then(|| "--single-branch".into()));
        if let Some(narrowing) = narrowing.filter(|_| target.kind != Kind::Commit) {
            words.extend([narrowing, format!("--branch={}", target.name)]);
        }
        words.extend(args.reference.as_ref().map(|path| format!("--reference={path}")));
        words.extend(
            args.separate_git_dir.as_ref().map(|path| format!("--separate-git-dir={}", path.display())),
        );
        self.process(words).args(["--", repo]).arg(dest).succeed().map(drop)
    }

    /// Gives the target's commit.
    pub fn fetch(&self, target: &Target) -> Result<String> {
        let name = target.local_name(self);
        let fetch = |options: Option<String>, refspecs: Vec<String>| {
            self.process(["fetch", "--quiet"]).args(options).arg(&self.args.remote).args(refspecs)
        };
        if !target.is_at(self.commit(&name)?.as_deref()) || self.args.refspec.is_some() {
            fetch(self.depth(target), target.refspecs(self)).succeed()?;
        }
        if target.kind == Kind::Commit && self.commit(&name)?.is_none() {
            // It may be behind a shallow clone's horizon. If not, the error below says more than git's.
            fetch(Some("--unshallow".into()), target.refspecs(self)).run()?;
        }
        let missing = || format!("the repository has no version `{}`; it may need a `refspec`", target.name);
        Ok(self.commit(&name)?.ok_or_else(missing)?)
    }

    pub fn verify(&self, target: &Target) -> Result<()> {
        let name = target.local_name(self);
        let is_annotated = self.run(&["cat-file", "-t", &name])? == "tag";
        let checked = self
            .process([if is_annotated { "verify-tag" } else { "verify-commit" }, "--raw", &name])
            .run()?;
        let report = checked.stderr.text();
        if !checked.success() {
            return Err(format!("`{}` has no good signature. {}", target.name, report.trim()).trim().into());
        }
        // The line starts with the signing key's fingerprint, and ends with that of its primary key.
        let signers = report.lines().filter_map(|line| line.strip_prefix("[GNUPG:] VALIDSIG "));
        let mut signers =
            signers.flat_map(|line| [line.split(' ').next(), line.split(' ').next_back()]).flatten();
        let allowed = &self.args.gpg_allowlist;
        if allowed.is_empty()
            || signers.any(|signer| allowed.iter().any(|key| key.eq_ignore_ascii_case(signer)))
        {
            return Ok(());
        }
        Err(format!("`{}` is signed by a key that is not in `gpg_allowlist`", target.name).into())
    }

    pub fn switch(&self, target: &Target, commit: &str) -> Result<()> {
        // The new version may have a file where an untracked or ignored one is now.
        let manner = if self.args.force { "--force" } else { "--no-overwrite-ignore" };
        if target.kind != Kind::Branch {
            return self.run(&["checkout", "--quiet", manner, "--detach", commit]).map(drop);
        }
        self.run(&["checkout", "--quiet", manner, "-B", &target.name, commit])?;
        for (key, value) in
            [("remote", self.args.remote.clone()), ("merge", format!("refs/heads/{}", target.name))]
        {
            self.run(&["config", &format!("branch.{}.{key}", target.name), &value])?;
        }
        Ok(())
    }

    /// A line for each, whose first character is a space if it is at the recorded commit.
    pub fn submodules(&self, dest: &Path) -> Result<String> {
        let has_any = self.args.recursive && !self.args.bare && dest.join(".gitmodules").exists();
        if has_any { self.run(&["submodule", "status", "--recursive"]) } else { Ok(String::new()) }
    }

    pub fn update_submodules(&self) -> Result<()> {
        self.run(&["submodule", "--quiet", "sync", "--recursive"])?;
        let options =
            [self.args.track_submodules.then_some("--remote"), self.args.force.then_some("--force")];
        let update = self.process(["submodule", "--quiet", "update", "--init", "--recursive"]);
        update.args(options.into_iter().flatten()).succeed().map(drop)
    }

    pub fn archive(&self, path: &Path, commit: &str) -> Result<Written> {
        let scratch = compression::scratch(self.context)?;
        let prefix = format!("--prefix={}", self.args.archive_prefix.as_deref().unwrap_or_default());
        let words = ["archive", "--format", archive_format(path)?, &prefix, "--output"];
        self.process(words).arg(scratch.path()).arg(commit).succeed()?;
        if !self.context.dry {
            paths::require_parent(path)?;
        }
        Writer::plain().install(self.context, path, &Content::file(self.context, scratch.path())?)
    }
}

pub fn archive_format(path: &Path) -> Result<&'static str> {
    let name = path.to_string_lossy();
    let format =
        ["tar", "tar.gz", "tgz", "zip"].into_iter().find(|format| name.ends_with(&format!(".{format}")));
    Ok(format.ok_or("`archive` must end in .tar, .tar.gz, .tgz or .zip")?)
}
