//! A `docker run` or `podman run` command line, as far as it configures etcd.

use std::path::{Path, PathBuf};

/// The options of `run` that take no value. Every other one does.
const SWITCHES: &str = "detach disable-content-trust env-host http-proxy init interactive no-healthcheck \
                        no-hostname no-hosts oom-kill-disable passwd privileged publish-all quiet read-only \
                        read-only-tmpfs replace rm rmi rootfs sig-proxy tls-verify tty unsetenv-all use-api-socket";
const SHORT_SWITCHES: [char; 5] = ['d', 'i', 't', 'P', 'q'];

#[derive(Debug, Default)]
pub struct Container {
    pub runtime: String,
    pub image: String,
    pub entrypoint: Option<String>,
    /// What follows the image.
    pub command: Vec<String>,
    pub env_files: Vec<PathBuf>,
    /// `NAME=VALUE`, or the name of one of the unit's variables. A final `*` stands for any ending.
    pub env: Vec<String>,
    pub view: View,
}

/// How a process sees the host's files.
#[derive(Debug, Clone, Default)]
pub struct View {
    /// What relative paths start from.
    pub directory: PathBuf,
    /// A path inside the container, and the host's path that is mounted there.
    pub mounts: Vec<(PathBuf, PathBuf)>,
}

impl View {
    pub fn on_host(&self, path: &str) -> PathBuf {
        let path = self.directory.join(path);
        let covering =
            self.mounts.iter().filter_map(|(inside, host)| Some((path.strip_prefix(inside).ok()?, host)));
        let nearest = covering.min_by_key(|(rest, _)| rest.components().count());
        nearest.map_or_else(|| path.clone(), |(rest, host)| host.iter().chain(rest).collect())
    }
}

impl Container {
    pub fn parse(words: &[String]) -> Option<Self> {
        let mut words = words.iter();
        let runtime = words.find_map(|word| {
            let program = Path::new(word).file_name()?.to_str()?.split('-').next();
            program.filter(|program| ["docker", "podman"].contains(program))
        })?;
        words.find(|word| *word == "run")?;
        let mut container = Self { runtime: runtime.into(), ..Self::default() };
        container.view.directory = "/".into();
        while let Some(word) = words.next() {
            let (name, value) = if let Some(long) = word.strip_prefix("--") {
                long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)))
            } else if let Some(short) = word.strip_prefix('-') {
                let (name, rest) =
                    short.trim_start_matches(SHORT_SWITCHES).split_at_checked(1).unwrap_or_default();
                (name, Some(rest.trim_start_matches('=')).filter(|rest| !rest.is_empty()))
            } else {
                return Some(Self { image: word.clone(), command: words.cloned().collect(), ..container });
            };
            if name == "env-host" && value != Some("false") {
                container.env.insert(0, "*".into());
            } else if !name.is_empty() && !SWITCHES.split(' ').any(|switch| switch == name) {
                container.take(name, value.or_else(|| words.next().map(String::as_str))?);
            }
        }
        None
    }

    fn take(&mut self, option: &str, value: &str) {
        let field = |names: &[&str]| {
            let mut fields = value.split(',').filter_map(|field| field.split_once('='));
            fields.find(|(name, _)| names.contains(name)).map(|(_, path)| path)
        };
        match option {
            "entrypoint" => self.entrypoint = Some(value.into()),
            "env-file" => self.env_files.push(value.into()),
            "e" | "env" => self.env.push(value.into()),
            "w" | "workdir" => self.view.directory = value.into(),
            "v" | "volume" => self.mount(value.split(':').next(), value.split(':').nth(1)),
            "mount" => self.mount(field(&["source", "src"]), field(&["target", "destination", "dst"])),
            _ => {}
        }
    }

    /// A named volume has no path that the command line tells.
    fn mount(&mut self, host: Option<&str>, inside: Option<&str>) {
        let pair = inside.zip(host.filter(|host| host.starts_with('/')));
        self.view.mounts.extend(pair.map(|(inside, host)| (inside.into(), host.into())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<Container> {
        Container::parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn the_image_is_the_first_word_that_no_option_takes() {
        let container = parse(
            "/usr/bin/docker-current --log-level info run --name etcd --rm --no-hostname -it -eA=1 -e B --env-file=/e \
             --net host --entrypoint /bin/etcd registry:5000/etcd:3.3 --name x",
        )
        .unwrap();
        assert_eq!([container.runtime, container.image], ["docker", "registry:5000/etcd:3.3"]);
        assert_eq!([container.env, container.command], [["A=1", "B"], ["--name", "x"]]);
        assert_eq!(container.entrypoint.unwrap(), "/bin/etcd");
        assert_eq!(container.env_files, [Path::new("/e")]);
        for line in ["/usr/bin/etcd --name podman", "podman start etcd", "podman run --name"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn paths_are_followed_through_the_nearest_mount() {
        let line =
            "podman run -v /srv:/data:z --mount type=bind,src=/fast,dst=/data/wal -v named:/x -w /data etcd";
        let view = parse(line).unwrap().view;
        let seen = ["/data", "one.etcd", "/data/wal/0", "/database"].map(|path| view.on_host(path));
        assert_eq!(seen.map(PathBuf::into_os_string), ["/srv", "/srv/one.etcd", "/fast/0", "/database"]);
    }
}
