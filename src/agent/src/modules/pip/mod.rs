#[cfg(feature = "host")]
mod requirement;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

crate::module! {
    /// Installs or removes Python packages with pip, for the host or in a virtual environment.
    ///
    /// A dry run asks `pip install --dry-run`, which may download packages and run their build scripts.
    /// Before pip 22.2, and where the environment is yet to be made, it predicts a change with an unknown result.
    name: "pip",
    effect: Changes,
    rules: [
        AtLeastOne(&["name", "requirements"]),
        AtMostOne(&["name", "requirements"]),
        AtMostOne(&["executable", "virtualenv"]),
        Needs("version", "name"),
    ],
    params: Args {
        /// One or more of: a name, a name with versions (`bottle>0.10,<0.20`), a URL, or a path on the host.
        name: Vec<String> = [],
        /// `forcereinstall` always acts.
        state: State = "present",
        /// The version of the one `name`, or a condition such as `>=2`.
        version: Option<String>,
        /// A requirements file on the host.
        requirements: Option<PathBuf>,
        /// The virtual environment to work in. It is made if it is missing.
        virtualenv: Option<PathBuf>,
        /// The command that makes it. The default is `virtualenv` if the host has it, else `python3 -m venv`.
        virtualenv_command: Option<String>,
        /// The Python for a new environment.
        virtualenv_python: Option<String>,
        /// Let a new environment see the host's packages.
        virtualenv_site_packages: bool = false,
        /// The pip to use. The default is `python3 -m pip`.
        executable: Option<PathBuf>,
        /// More arguments for pip, split into words as a shell would.
        extra_args: String = "",
        /// Install links to the sources.
        editable: bool = false,
        /// The directory to run in.
        chdir: Option<PathBuf>,
        /// The umask for new files, such as `0022`.
        umask: Option<String>,
        /// Let pip change a Python that the host's package manager owns.
        break_system_packages: bool = false,
    },
    result: Installed {
        /// What was asked for, one requirement an item.
        name: Vec<String>,
        /// pip's command line.
        cmd: Vec<String>,
        /// What it printed.
        stdout: String,
        /// Its warnings.
        stderr: String,
        /// As it was given.
        version: Option<String>,
        /// Likewise.
        requirements: Option<PathBuf>,
        /// Likewise.
        virtualenv: Option<PathBuf>,
    },
}

crate::choice! {
    pub enum State { Present = "present", Absent = "absent", Latest = "latest", Again = "forcereinstall" }
}
