use super::{Args, Image, Pull, Runtime, State};
use crate::host::{Context, Done, Result, Run, platform};

/// How the runtimes and their versions say that they lack an image. Any other failure is one.
const NOT_FOUND: [&str; 4] = ["no such image", "no such object", "image not known", "failed to find image"];

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Image>> {
        let name = self.name.as_str();
        check_name(name)?;
        let runtime = choose(context, self.runtime)?;
        let done = |changed, id| Ok(Done::new(changed, Image { runtime: runtime.into(), id }));
        let act = |verb: &str| {
            let acted = context.process(runtime).args([verb, name]).streamed().succeed();
            acted.map_err(|why| {
                format!("cannot {} {name}: {why}", if verb == "rmi" { "remove" } else { verb })
            })
        };
        let before = identify(context, runtime, name)?;
        match (self.state, self.pull, before.is_some()) {
            (State::Absent, _, existing) => {
                if existing && !context.dry {
                    act("rmi")?;
                }
                done(existing, None)
            }
            (_, Pull::Missing | Pull::Never, true) => done(false, before),
            (_, Pull::Never, false) => {
                Err(format!("{runtime} does not have {name}, and `pull` is never").into())
            }
            _ if context.dry => Ok(Done::unknown(true)),
            _ => {
                act("pull")?;
                let after = identify(context, runtime, name)?;
                let after = after.ok_or_else(|| format!("{runtime} pulled {name}, and does not have it"))?;
                done(before.as_ref() != Some(&after), Some(after))
            }
        }
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@[]".contains(c));
    if name.is_empty() || name.starts_with('-') || !is_plain {
        return Err(format!("{name:?} is not an image's name").into());
    }
    // A colon before the last slash belongs to the registry's port.
    match name.rsplit('/').next().and_then(|last| last.rsplit_once(':')) {
        Some((repository, tag)) if !repository.is_empty() && !tag.is_empty() => Ok(()),
        _ => {
            Err(format!("`{name}` has no tag, so it could be any version. Add `:TAG` or `@sha256:DIGEST`")
                .into())
        }
    }
}

fn choose(context: &Context, wanted: Runtime) -> Result<&'static str> {
    let candidates: &[_] = match wanted {
        Runtime::Auto => &["podman", "docker"],
        Runtime::Podman => &["podman"],
        Runtime::Docker => &["docker"],
    };
    let found = candidates.iter().copied().find(|program| platform::has_program(context, program));
    found.ok_or_else(|| format!("this needs {}, which is not installed", candidates.join(" or ")).into())
}

fn identify(context: &Context, runtime: &str, name: &str) -> Result<Option<String>> {
    match context.process(runtime).args(["image", "inspect", "--format={{.Id}}", name]).succeed() {
        Ok(output) => Ok(Some(output.stdout.text().trim().trim_start_matches("sha256:").into())),
        Err(why) if NOT_FOUND.iter().any(|words| why.message.to_lowercase().contains(words)) => Ok(None),
        Err(why) => Err(why),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_not_a_tag() {
        for name in ["etcd:3", "registry:5000/a/etcd:v3.5.1", "[::1]:5000/etcd@sha256:0a"] {
            assert!(check_name(name).is_ok(), "{name}");
        }
        for name in ["etcd", "etcd:", "registry:5000/etcd", "registry:5000/:3"] {
            assert!(check_name(name).unwrap_err().message.contains("has no tag"), "{name}");
        }
        for name in ["", "--all:1", "etcd:3 other:3", "etcd:3\n"] {
            assert!(check_name(name).unwrap_err().message.contains("not an image's name"), "{name}");
        }
    }
}
