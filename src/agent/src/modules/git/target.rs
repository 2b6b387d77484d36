use super::program::Git;
use crate::host::Result;

/// What `version` is in the remote repository.
pub struct Target {
    pub kind: Kind,
    pub name: String,
    /// For a commit, only as much as `version` has of it. `None` for what only the fetched `refspec` can tell.
    pub commit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Branch,
    Tag,
    Commit,
}

impl Target {
    /// `current` is the branch that the checkout is on.
    pub fn find(git: &Git, repo: &str, current: Option<&str>) -> Result<Self> {
        let version = git.args.version.as_str();
        let listing = git.run(&[
            "ls-remote",
            "--symref",
            repo,
            "HEAD",
            "refs/heads/*",
            &format!("refs/tags/{version}*"),
        ])?;
        let refs = || listing.lines().filter_map(|line| line.split_once('\t'));
        let commit_of = |full: &str| {
            refs()
                .find(|(value, name)| *name == full && !value.starts_with("ref: "))
                .map(|(commit, _)| commit.to_owned())
        };
        let of = |kind, name: &str, full: &str| {
            commit_of(full).map(|commit| Self { kind, name: name.into(), commit: Some(commit) })
        };
        let branch = |name: &str| of(Kind::Branch, name, &format!("refs/heads/{name}"));
        if version == "HEAD" {
            let default =
                || refs().find_map(|(value, _)| value.strip_prefix("ref: refs/heads/")).and_then(branch);
            let detached = || of(Kind::Commit, &commit_of("HEAD")?, "HEAD");
            let found = current.and_then(branch).or_else(default).or_else(detached);
            return Ok(found.ok_or("the repository has no default branch; is it empty?")?);
        }
        let tag = |suffix: &str| of(Kind::Tag, version, &format!("refs/tags/{version}{suffix}"));
        let is_hash = version.len() >= 4 && version.bytes().all(|byte| byte.is_ascii_hexdigit());
        match branch(version).or_else(|| tag("^{}")).or_else(|| tag("")) {
            Some(found) => Ok(found),
            None if is_hash || git.args.refspec.is_some() => Ok(Self {
                kind: Kind::Commit,
                name: version.into(),
                commit: is_hash.then(|| version.to_lowercase()),
            }),
            None => Err(format!("the repository has no branch or tag `{version}`").into()),
        }
    }

    pub fn is_at(&self, commit: Option<&str>) -> bool {
        commit.zip(self.commit.as_ref()).is_some_and(|(existing, wanted)| existing.starts_with(wanted))
    }

    /// Its name in the clone, once it is fetched.
    pub fn local_name(&self, git: &Git) -> String {
        match self.kind {
            Kind::Branch => format!("{}/{}", branches(git), self.name),
            Kind::Tag => format!("refs/tags/{}", self.name),
            Kind::Commit => self.name.clone(),
        }
    }

    /// What to fetch to have it.
    pub fn refspecs(&self, git: &Git) -> Vec<String> {
        let is_narrow = git.args.single_branch || git.args.depth.is_some_and(|depth| depth > 0);
        let mut refspecs = match self.kind {
            Kind::Branch if is_narrow => vec![format!("+refs/heads/{}:{}", self.name, self.local_name(git))],
            Kind::Tag if is_narrow => vec![format!("+{0}:{0}", self.local_name(git))],
            _ => vec![format!("+refs/heads/*:{}/*", branches(git)), "+refs/tags/*:refs/tags/*".into()],
        };
        refspecs.extend(git.args.refspec.clone());
        refspecs
    }
}

/// Where a clone keeps the remote's branches.
fn branches(git: &Git) -> String {
    if git.args.bare { "refs/heads".into() } else { format!("refs/remotes/{}", git.args.remote) }
}
