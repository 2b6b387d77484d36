#[cfg(feature = "host")]
mod entries;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::shared::State;

crate::module! {
    /// Keeps a job or a variable in a user's crontab, or in a file of `/etc/cron.d`.
    ///
    /// A job is known by the comment `#Ansible: NAME` above it, so one that Ansible added is found again.
    name: "cron",
    effect: Changes,
    rules: [AtMostOne(&["insertafter", "insertbefore"]), RequiredIf("state", "present", &["job"])],
    params: Args {
        /// The job's description, or the variable's name.
        name: String,
        /// The command, or the variable's value. In a command, cron takes a `%` for a line end.
        job | value: Option<String>,
        /// Whether it should be there.
        state: State = "present",
        /// The minute, as cron takes it.
        minute: String = "*",
        /// The hour.
        hour: String = "*",
        /// The day of the month.
        day | dom: String = "*",
        /// The month.
        month: String = "*",
        /// The day of the week.
        weekday | dow: String = "*",
        /// When to run, instead of those five.
        special_time: Option<SpecialTime>,
        /// Keep the job, but commented out.
        disabled: bool = false,
        /// Whose crontab it is, by default the step's user's. With `cron_file`, who runs the job.
        user: Option<String>,
        /// A file to use instead of a crontab, relative to `/etc/cron.d`. It goes with its last entry.
        cron_file: Option<PathBuf>,
        /// Manage a variable, not a job. A new one goes at the top.
        env: bool = false,
        /// Add a new variable after the one of this name.
        insertafter: Option<String>,
        /// Add a new variable before the one of this name.
        insertbefore: Option<String>,
        /// Before a change, copy the entries to a private file in `$TMPDIR`.
        backup: bool = false,
    },
    result: Table {
        /// The names of the jobs that are there now.
        jobs: Vec<String>,
        /// The names of the variables.
        envs: Vec<String>,
        /// The file, if `cron_file` was given.
        cron_file: Option<PathBuf>,
        /// The backup's path, if one was made.
        backup_file: Option<PathBuf>,
    },
}

crate::choice! {
    pub enum SpecialTime {
        Reboot = "reboot",
        Hourly = "hourly",
        Daily = "daily",
        Weekly = "weekly",
        Monthly = "monthly",
        Yearly = "yearly",
        Annually = "annually",
    }
}
