//! What `ansible.cfg` and `ANSIBLE_*` say of how to connect, as whom, and how many hosts at once.

use std::env;
use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::config::{ConfigFile, IN_THIS_DIRECTORY, is_directory_shared, locate, value_in};
use crate::diag::Diagnostic;

/// A section, a key in it, and the environment variable that wins over that.
type Key = (&'static str, &'static str, &'static str);

const DEFAULTS: &str = "defaults";
const SSH: &str = "ssh_connection";
const BECOME: &str = "privilege_escalation";

/// Settings that change a run of Ansible's and not one of ours, each with the values that change nothing.
const IGNORED: [(Key, &[&str]); 20] = [
    ((DEFAULTS, "hash_behaviour", "ANSIBLE_HASH_BEHAVIOUR"), &["replace"]),
    ((DEFAULTS, "precedence", "ANSIBLE_PRECEDENCE"), &[]),
    ((DEFAULTS, "vars_plugins_enabled", "ANSIBLE_VARS_ENABLED"), &["host_group_vars"]),
    ((DEFAULTS, "error_on_undefined_vars", "ANSIBLE_ERROR_ON_UNDEFINED_VARS"), &TRUE),
    ((DEFAULTS, "jinja2_extensions", "ANSIBLE_JINJA2_EXTENSIONS"), &[]),
    ((DEFAULTS, "any_errors_fatal", "ANSIBLE_ANY_ERRORS_FATAL"), &FALSE),
    ((DEFAULTS, "force_handlers", "ANSIBLE_FORCE_HANDLERS"), &FALSE),
    ((DEFAULTS, "strategy", "ANSIBLE_STRATEGY"), &["free", "host_pinned"]),
    ((DEFAULTS, "task_timeout", "ANSIBLE_TASK_TIMEOUT"), &["0"]),
    ((DEFAULTS, "executable", "ANSIBLE_EXECUTABLE"), &["/bin/sh"]),
    ((DEFAULTS, "no_log", "ANSIBLE_NO_LOG"), &FALSE),
    ((DEFAULTS, "log_path", "ANSIBLE_LOG_PATH"), &[]),
    ((DEFAULTS, "vault_identity_list", "ANSIBLE_VAULT_IDENTITY_LIST"), &[]),
    ((DEFAULTS, "connection_password_file", "ANSIBLE_CONNECTION_PASSWORD_FILE"), &[]),
    ((DEFAULTS, "become_password_file", "ANSIBLE_BECOME_PASSWORD_FILE"), &[]),
    (("tags", "run", "ANSIBLE_RUN_TAGS"), &["all"]),
    (("tags", "skip", "ANSIBLE_SKIP_TAGS"), &[]),
    ((SSH, "ssh_executable", "ANSIBLE_SSH_EXECUTABLE"), &["ssh"]),
    ((BECOME, "become_exe", "ANSIBLE_BECOME_EXE"), &["sudo"]),
    ((BECOME, "become_flags", "ANSIBLE_BECOME_FLAGS"), &["-H -S -n"]),
];
/// `rollplay import` writes these into its plays.
const IMPORTED: [&str; 4] = ["hash_behaviour", "any_errors_fatal", "force_handlers", "strategy"];
const TRUE: [&str; 6] = ["true", "yes", "on", "1", "y", "t"];
const FALSE: [&str; 6] = ["false", "no", "off", "0", "n", "f"];

pub struct Configured {
    pub connection: ConnectionDefaults,
    pub forks: Option<usize>,
    pub asks_ssh_password: bool,
    pub asks_become_password: bool,
    /// Of settings that are not followed.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Default)]
pub struct ConnectionDefaults {
    /// Unless it is SSH.
    pub connection: Option<String>,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub private_key: Option<PathBuf>,
    /// `ssh_args`, `ssh_common_args` and `ssh_extra_args`.
    pub ssh_arguments: [String; 3],
    /// For `-o`.
    pub ssh_options: Vec<String>,
    pub becomes: bool,
    pub become_user: Option<String>,
    pub become_method: Option<String>,
    /// For Ansible modules.
    pub python: Option<String>,
}

impl Configured {
    pub fn load(is_imported: bool) -> Result<Self, Diagnostic> {
        let settings = Settings(ConfigFile::in_force()?);
        let flag = |key| Ok::<_, Diagnostic>(settings.flag(&[key])?.unwrap_or(false));
        Ok(Self {
            connection: settings.connection()?,
            forks: settings.number(&[(DEFAULTS, "forks", "ANSIBLE_FORKS")])?.map(NonZeroUsize::get),
            asks_ssh_password: flag((DEFAULTS, "ask_pass", "ANSIBLE_ASK_PASS"))?,
            asks_become_password: flag((BECOME, "become_ask_pass", "ANSIBLE_BECOME_ASK_PASS"))?,
            warnings: settings.warnings(is_imported),
        })
    }
}

struct Settings(Option<ConfigFile>);

struct Found<'a> {
    value: String,
    /// As a message names it.
    place: String,
    beside: &'a Path,
}

impl Found<'_> {
    fn is_among(&self, words: &[&str]) -> bool {
        words.iter().any(|word| word.eq_ignore_ascii_case(&self.value))
    }

    fn refusal(&self, wanted: &str) -> Diagnostic {
        Diagnostic::error("configuration", format!("{} must be {wanted}, not `{}`", self.place, self.value))
    }
}

impl Settings {
    /// The keys are names for one setting, strongest first.
    fn find(&self, keys: &[Key]) -> Option<Found<'_>> {
        let in_environment = keys.iter().find_map(|(_, _, name)| {
            Some(Found { value: env::var(name).ok()?, place: (*name).into(), beside: Path::new("") })
        });
        let in_file = |(section, key, _): &Key| {
            let ConfigFile { name, ini, beside } = self.0.as_ref()?;
            let value = value_in(section, key, ini)?;
            Some(Found { value, place: format!("`{key}` under [{section}] in {name}"), beside })
        };
        in_environment.or_else(|| keys.iter().find_map(in_file)).filter(|found| !found.value.is_empty())
    }

    fn text(&self, key: Key) -> Option<String> {
        self.find(&[key]).map(|found| found.value)
    }

    fn number<T: FromStr>(&self, keys: &[Key]) -> Result<Option<T>, Diagnostic> {
        let read = |found: Found| found.value.parse().map_err(|_| found.refusal("a whole number above 0"));
        self.find(keys).map(read).transpose()
    }

    fn flag(&self, keys: &[Key]) -> Result<Option<bool>, Diagnostic> {
        match self.find(keys) {
            Some(found) if !found.is_among(&TRUE) && !found.is_among(&FALSE) => {
                Err(found.refusal("true or false"))
            }
            found => Ok(found.map(|found| found.is_among(&TRUE))),
        }
    }

    /// The value may hold a password, so the error does not show it.
    fn arguments(&self, key: &'static str, variable: &'static str) -> Result<String, Diagnostic> {
        match self.find(&[(SSH, key, variable)]) {
            Some(Found { value, place, .. }) if shlex::split(&value).is_none() => {
                Err(Diagnostic::error("configuration", format!("{place} has an unclosed quote")))
            }
            found => Ok(found.map(|found| found.value).unwrap_or_default()),
        }
    }

    fn connection(&self) -> Result<ConnectionDefaults, Diagnostic> {
        let timeout: Option<NonZeroU32> = self
            .number(&[(SSH, "timeout", "ANSIBLE_SSH_TIMEOUT"), (DEFAULTS, "timeout", "ANSIBLE_TIMEOUT")])?;
        let checks_host_keys = self.flag(&[
            (SSH, "host_key_checking", "ANSIBLE_SSH_HOST_KEY_CHECKING"),
            (DEFAULTS, "host_key_checking", "ANSIBLE_HOST_KEY_CHECKING"),
        ])?;
        let ssh_options = [
            timeout.map(|seconds| format!("ConnectTimeout={seconds}")),
            (checks_host_keys == Some(false)).then(|| "StrictHostKeyChecking=no".into()),
        ];
        let transport = self.find(&[(DEFAULTS, "transport", "ANSIBLE_TRANSPORT")]);
        let key = self.find(&[(DEFAULTS, "private_key_file", "ANSIBLE_PRIVATE_KEY_FILE")]);
        Ok(ConnectionDefaults {
            connection: transport.filter(|it| !it.is_among(&["ssh", "smart", "paramiko"])).map(|it| it.value),
            user: self.text((DEFAULTS, "remote_user", "ANSIBLE_REMOTE_USER")),
            port: self.number(&[(DEFAULTS, "remote_port", "ANSIBLE_REMOTE_PORT")])?.map(NonZeroU16::get),
            private_key: key.map(|key| locate(&key.value, key.beside)),
            ssh_arguments: [
                self.arguments("ssh_args", "ANSIBLE_SSH_ARGS")?,
                self.arguments("ssh_common_args", "ANSIBLE_SSH_COMMON_ARGS")?,
                self.arguments("ssh_extra_args", "ANSIBLE_SSH_EXTRA_ARGS")?,
            ],
            ssh_options: ssh_options.into_iter().flatten().collect(),
            becomes: self.flag(&[(BECOME, "become", "ANSIBLE_BECOME")])?.unwrap_or(false),
            become_user: self.text((BECOME, "become_user", "ANSIBLE_BECOME_USER")),
            become_method: self.text((BECOME, "become_method", "ANSIBLE_BECOME_METHOD")),
            python: self.text((DEFAULTS, "interpreter_python", "ANSIBLE_PYTHON_INTERPRETER")),
        })
    }

    fn warnings(&self, is_imported: bool) -> Vec<Diagnostic> {
        let ignored = IGNORED.iter().filter(|((_, name, _), _)| !(is_imported && IMPORTED.contains(name)));
        let ignored = ignored.filter_map(|(key, harmless)| {
            let found = self.find(&[*key]).filter(|found| !found.is_among(harmless))?;
            Some(format!("rollplay does not follow {}", found.place))
        });
        let is_passed_over = is_directory_shared()
            && Path::new(IN_THIS_DIRECTORY).is_file()
            && env::var_os("ANSIBLE_CONFIG").is_none();
        let passed_over = is_passed_over.then(|| {
            format!("anyone can write to this directory, so the connection settings in its {IN_THIS_DIRECTORY} are ignored")
        });
        ignored.chain(passed_over).map(|message| Diagnostic::warning("configuration", message)).collect()
    }
}
