use std::path::Path;

use super::checkout::archive_format;
use super::program::Git;
use super::target::{Kind, Target};
use super::{Args, CheckedOut};
use crate::host::files::paths;
use crate::host::{Changes, Context, Done, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<CheckedOut>> {
        let git = Git::new(context, &self)?;
        self.archive.as_deref().map(archive_format).transpose()?;
        // git runs in `dest`, where a relative path would lead elsewhere.
        let is_relative = Path::new(&self.repo).is_relative() && Path::new(&self.repo).is_dir();
        let repo = if is_relative {
            paths::resolve(self.repo.as_ref())?.display().to_string()
        } else {
            self.repo.clone()
        };
        let exists = |dest: &&Path| dest.join(if self.bare { "HEAD" } else { ".git" }).exists();
        let Some(dest) = self.dest.as_deref().filter(|dest| self.clone || exists(dest)) else {
            if self.clone {
                return Err("`dest` is missing".into());
            }
            let after = Target::find(&git, &repo, None)?.commit.unwrap_or(self.version.clone());
            return Ok(Done::unchanged(CheckedOut { after, ..CheckedOut::default() }));
        };

        let changes = Changes::to(dest.display().to_string());
        let mut work =
            Work { git: git.inside(dest), repo: &repo, dest, changes, result: CheckedOut::default() };
        let outcome = if exists(&dest) { work.update() } else { work.create(&git) };
        let is_known = outcome.map_err(|failure| failure.changed(work.changes.any() && !context.dry))?;
        let archive = self.archive.as_deref().filter(|_| !(context.dry && work.changes.any()));
        let archived = archive.map(|path| work.git.archive(path, &work.result.after)).transpose();
        let archived = archived.map_err(|failure| failure.changed(work.changes.any()))?;
        let mut done = work.changes.done(work.result);
        done.changed |= archived.is_some_and(|written| written.changed);
        Ok(Done { result: done.result.filter(|_| is_known), ..done })
    }
}

struct Work<'a> {
    git: Git<'a>,
    repo: &'a str,
    dest: &'a Path,
    changes: Changes,
    result: CheckedOut,
}

/// `create` and `update` say whether the result is known, as in a dry run it may not be.
impl Work<'_> {
    fn create(&mut self, outside: &Git) -> Result<bool> {
        if self.dest.exists() && !paths::children(self.dest)?.is_empty() {
            return Err(format!("{} is not empty, and holds no repository", self.dest.display()).into());
        }
        let target = Target::find(outside, self.repo, None)?;
        if outside.context.dry {
            return Ok(self.predict(None, &target));
        }
        outside.clone_to(self.repo, self.dest, &target)?;
        self.reach(None, &target, true).map_err(|failure| failure.changed(true))?;
        self.update_submodules(false).map(|()| true)
    }

    fn update(&mut self) -> Result<bool> {
        let (git, args) = (self.git.clone(), self.git.args);
        let git_dir = self.dest.join(git.run(&["rev-parse", "--git-dir"])?);
        // A clone that was cut short before its first checkout has no index.
        let before = git.commit("HEAD")?.filter(|_| args.bare || git_dir.join("index").exists());
        self.result.before = before.clone().into();
        self.move_repository(&git_dir)?;
        if let Some(before) = before.as_ref().filter(|_| !args.update) {
            self.result.after.clone_from(before);
            return Ok(true);
        }
        let branch = git.branch()?;
        let target = Target::find(&git, self.repo, branch.as_deref())?;
        let moves = !target.is_at(before.as_deref());
        let is_edited = before.is_some() && self.guard_work(&target)?;
        self.set_url()?;
        let switches = !args.bare && target.kind == Kind::Branch && branch.as_ref() != Some(&target.name);
        if switches && !moves {
            self.changes.note("branch", branch.as_deref().unwrap_or("none"), &target.name);
        }
        self.changes.note("edited", is_edited, false);
        let is_known = if git.context.dry {
            self.predict(before.as_deref(), &target)
        } else {
            self.reach(before.as_deref(), &target, switches || is_edited)?;
            true
        };
        self.update_submodules(!self.changes.any()).map(|()| is_known)
    }

    /// Says whether there are edits to discard.
    fn guard_work(&self, target: &Target) -> Result<bool> {
        let (git, dest) = (&self.git, self.dest.display());
        if git.args.bare {
            return Ok(false);
        }
        let edits = git.run(&["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=all"])?;
        if git.args.force {
            return Ok(!edits.is_empty());
        }
        if !edits.is_empty() {
            return Err(format!("{dest} has local modifications; set force=true to discard them").into());
        }
        if git.has_loose_commits()? && !target.is_at(git.commit("HEAD")?.as_deref()) {
            return Err(
                format!("{dest} has commits that are on no branch; set force=true to discard them").into()
            );
        }
        let branch = format!("refs/heads/{}", target.name);
        if target.kind == Kind::Branch
            && git.commit(&branch)?.is_some_and(|tip| !target.is_at(Some(&tip)))
            && !git.run(&["rev-list", "-1", &branch, "--not", "--remotes", "--tags"])?.is_empty()
        {
            let name = &target.name;
            return Err(
                format!("`{name}` in {dest} has commits of its own; set force=true to discard them").into()
            );
        }
        Ok(false)
    }

    fn set_url(&mut self) -> Result<()> {
        let (git, remote) = (&self.git, self.git.args.remote.as_str());
        let existing = git.ask(&["config", "--get", &format!("remote.{remote}.url")])?;
        self.result.remote_url_changed =
            existing.as_deref().map(|url| url.trim_end_matches('/')) != Some(self.repo.trim_end_matches('/'));
        if self.result.remote_url_changed {
            if !git.context.dry {
                git.run(&["remote", if existing.is_some() { "set-url" } else { "add" }, remote, self.repo])?;
            }
            // A URL may hold a password, so neither is shown.
            self.changes.note("remote", "another", "`repo`");
        }
        Ok(())
    }

    fn move_repository(&mut self, existing: &Path) -> Result<()> {
        let Some(wanted) = &self.git.args.separate_git_dir else { return Ok(()) };
        let (existing, wanted) = (paths::resolve(existing)?, paths::resolve(wanted)?);
        if existing != wanted {
            if !self.git.context.dry {
                self.git.process(["init", "--quiet", "--separate-git-dir"]).arg(&wanted).succeed()?;
            }
            self.changes.note("git_dir", existing.display(), wanted.display());
            (self.result.git_dir_before, self.result.git_dir_now) = (Some(existing), Some(wanted));
        }
        Ok(())
    }

    fn predict(&mut self, before: Option<&str>, target: &Target) -> bool {
        let wanted = target.commit.as_ref().unwrap_or(&target.name);
        let after = before.filter(|_| target.is_at(before)).unwrap_or(wanted);
        self.changes.note("commit", before.unwrap_or("none"), after);
        self.result.after = after.into();
        target.commit.is_some() && after.len() >= 40
    }

    fn reach(&mut self, before: Option<&str>, target: &Target, must_switch: bool) -> Result<()> {
        let git = &self.git;
        self.result.after = git.fetch(target)?;
        if git.args.verify_commit {
            git.verify(target)?;
        }
        let after = self.result.after.as_str();
        match (git.args.bare, target.kind) {
            _ if before == Some(after) && !must_switch => {}
            (false, _) => git.switch(target, after)?,
            (true, Kind::Branch) => _ = git.run(&["symbolic-ref", "HEAD", &target.local_name(git)])?,
            (true, _) => _ = git.run(&["update-ref", "--no-deref", "HEAD", after])?,
        }
        self.changes.note("commit", before.unwrap_or("none"), after);
        Ok(())
    }

    /// `is_new` if nothing else has changed, so that they alone would make the step a change.
    fn update_submodules(&mut self, is_new: bool) -> Result<()> {
        let (git, tracks) = (&self.git, self.git.args.track_submodules);
        let before = git.submodules(self.dest)?;
        let mut differ =
            before.lines().any(|line| line.starts_with('-') || !(tracks || line.starts_with(' ')));
        if !git.context.dry && (differ || (!before.is_empty() && (tracks || git.args.force))) {
            git.update_submodules()?;
            differ = git.submodules(self.dest)? != before;
        }
        if differ && is_new {
            self.changes.note("submodules", "behind", "current");
        }
        Ok(())
    }
}
