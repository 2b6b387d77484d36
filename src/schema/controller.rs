//! The modules that run on the controller. Their code is in `run::controller`.

use super::Module;

pub static SCHEMAS: &[&Module] = &[
    &add_host::SCHEMA,
    &assert::SCHEMA,
    &await_job::SCHEMA,
    &debug::SCHEMA,
    &end::SCHEMA,
    &super::testing::explore::SCHEMA,
    &fail::SCHEMA,
    &group_by::SCHEMA,
    &include_vars::SCHEMA,
    &pause::SCHEMA,
    &super::testing::playbook::SCHEMA,
    &reset_connection::SCHEMA,
    &set_fact::SCHEMA,
    &summary::SCHEMA,
    &wait_for_connection::SCHEMA,
];

mod add_host {
    rollplay_agent::module! {
        /// Adds a host to the inventory for the rest of the run, or adds groups and variables to one.
        ///
        /// Any other named argument, such as `ansible_host`, becomes a variable of the host.
        name: "add_host",
        effect: Changes,
        params: {
            /// The host's name, optionally with `:port`.
            name | host | hostname: String,
            /// The groups that it joins. One written as a literal may be named by a play's `hosts`.
            groups | group | groupname: Option<Vec<String>>,
            /// Its variables.
            vars: Option<rollplay_agent::protocol::Fields>,
        },
        result: {
            /// The host's name.
            name: String,
        },
    }
}

mod assert {
    rollplay_agent::module! {
        /// Fails unless every condition holds.
        name: "assert",
        effect: Read,
        params: {
            /// A condition, or a list of them.
            that: Vec<bool>,
            /// Why it failed. The default quotes the condition.
            msg | fail_msg: Option<rollplay_agent::schema::Text>,
            /// Shown when it holds.
            success_msg: Option<rollplay_agent::schema::Text>,
            /// Show nothing when it holds.
            quiet: bool = false,
        },
        result: {},
    }
}

mod await_job {
    rollplay_agent::module! {
        /// Waits for an `async` step and gives its result, or fails as it did.
        name: "await",
        effect: Read,
        params: {
            /// The value of the `async` step.
            job: serde_json::Value,
        },
        result: {},
    }
}

mod debug {
    rollplay_agent::module! {
        /// Shows a message or a value.
        name: "debug",
        effect: Read,
        rules: [AtMostOne(&["msg", "var"]), AtLeastOne(&["msg", "var"])],
        params: {
            /// Text, or any other value, which is shown as JSON.
            msg: Option<serde_json::Value>,
            /// A value, shown after the expression that gives it.
            var: Option<serde_json::Value>,
            /// Skip the step unless the run has this many `-v`.
            verbosity: u32 = 0,
        },
        result: {
            /// What was shown.
            msg: String,
        },
    }
}

mod end {
    rollplay_agent::module! {
        /// Finishes this host's play successfully. Outside a play, finishes the run.
        ///
        /// `always` blocks and notified handlers still run.
        name: "end",
        effect: Changes,
        params: {
            /// Shown as the reason.
            msg: Option<rollplay_agent::schema::Text>,
            /// The play's later batches end too, before their first step.
            later_batches: bool = false,
        },
        result: {},
    }
}

mod fail {
    rollplay_agent::module! {
        /// Fails with a message.
        name: "fail",
        effect: Read,
        params: {
            /// Why.
            msg: rollplay_agent::schema::Text = "failed as the playbook asked",
        },
        result: {},
    }
}

mod group_by {
    rollplay_agent::module! {
        /// Puts the host in a group for the rest of the run, so that a later play can name it.
        ///
        /// A play may name any group that `key` could have made. If no host has joined it, the play is skipped.
        name: "group_by",
        effect: Changes,
        params: {
            /// The group, such as `"os_{{ host.facts.os_family }}"`. Spaces become dashes.
            key: String,
            /// The groups that it belongs to.
            parents: Vec<String> = ["all"],
        },
        result: {
            /// The group.
            add_group: String,
            /// Its parents.
            parent_groups: Vec<String>,
        },
    }
}

mod include_vars {
    rollplay_agent::module! {
        /// Gives the host the variables of a YAML or JSON file on the controller, for the rest of the run.
        ///
        /// They outrank the inventory's, and `set` outranks them. Each is worked out where it is read.
        name: "include_vars",
        effect: Read,
        rules: [AtMostOne(&["file", "dir"]), AtLeastOne(&["file", "dir"])],
        params: {
            /// The file, which may be encrypted.
            file: Option<String>,
            /// A directory, whose files are read in the order of their names, before its directories.
            dir: Option<String>,
            /// Makes one map of this name of them all.
            name: Option<String>,
            /// How many levels of `dir` to read. 0 is all.
            depth: u32 = 0,
            /// Only the files whose names match.
            files_matching: Option<String>,
            /// Not the files whose names end with a match.
            ignore_files: Option<Vec<String>>,
            /// The endings of the files in `dir`.
            extensions: Vec<String> = ["json", "yaml", "yml"],
            /// Pass over a file with another ending, which is otherwise an error.
            ignore_unknown_extensions: bool = false,
        },
        result: {
            /// The files that were read.
            ansible_included_var_files: Vec<String>,
        },
    }
}

mod reset_connection {
    rollplay_agent::module! {
        /// Makes the host's next step log in again, so that it has the groups which its user has joined.
        name: "reset_connection",
        effect: Read,
        params: {},
        result: {},
    }
}

mod set_fact {
    rollplay_agent::module! {
        /// As `set`, for several names at once or for computed ones. All are worked out before any is stored.
        name: "set_fact",
        effect: Read,
        params: {
            /// A map of names to values.
            facts: serde_json::Value,
        },
        result: {
            /// The same map.
            ansible_facts: serde_json::Value,
        },
    }
}

mod pause {
    rollplay_agent::module! {
        /// Waits for a time, or until the operator presses Enter. A dry run does not wait.
        ///
        /// A prompt needs a terminal, and fails without one. Add `once` to ask once for all hosts.
        name: "pause",
        effect: Read,
        rules: [AtMostOne(&["seconds", "minutes"])],
        params: {
            /// How long, as a duration or a number of seconds.
            seconds: Option<rollplay_agent::schema::Seconds>,
            /// How long, in minutes.
            minutes: Option<f64>,
            /// The question to ask. With a time, it is only shown.
            prompt: Option<String>,
            /// Show what is typed. Without this the answer is a secret.
            echo: bool = true,
        },
        result: {
            /// The operator's answer, or an empty string.
            user_input: String,
        },
    }
}

mod summary {
    rollplay_agent::module! {
        /// Shows a message at the very end of the output, below the recap, where it is not scrolled away.
        name: "summary",
        effect: Read,
        params: {
            /// The text.
            msg: rollplay_agent::schema::Text,
        },
        result: {},
    }
}

mod wait_for_connection {
    rollplay_agent::module! {
        /// Waits until steps can run on the host, as after its first boot or a reboot.
        ///
        /// A dry run tries once. If the host does not answer, the result is unknown.
        name: "wait_for_connection",
        effect: Read,
        params: {
            /// How long to keep trying, after `delay`.
            timeout: rollplay_agent::schema::Seconds = 10m,
            /// How long to wait before the first try.
            delay: rollplay_agent::schema::Seconds = 0s,
            /// How long to wait between tries.
            sleep: rollplay_agent::schema::Seconds = 1s,
        },
        result: {
            /// How many seconds it took.
            elapsed: u64,
        },
    }
}
