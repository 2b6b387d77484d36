//! The language's own words. A test holds them to the grammar's.

/// `builtin.copy` is the module or function of that name, even where a task hides it.
pub const BUILTIN: &str = "builtin";

/// The words that start a statement or one of its blocks.
pub const STATEMENT_WORDS: [&str; 23] = [
    "use",
    "input",
    "let",
    "play",
    "task",
    "flow",
    "fn",
    "type",
    "module",
    "if",
    "else",
    "for",
    "do",
    "rescue",
    "always",
    "yield",
    "set",
    "barrier",
    "handler",
    "flush",
    "test",
    "mock",
    "invariant",
];

/// These are the language's only where a name or a value follows, so a task may be called by one.
const CONTEXTUAL_WORDS: [&str; 7] = ["fn", "type", "require", "per", "test", "mock", "invariant"];

macro_rules! keywords {
    (modifiers { $($modifier:ident $modifier_word:literal)* } settings { $($setting:ident $setting_word:literal)* } ansible { $($ansible:ident $ansible_word:literal)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Keyword {
            $($modifier,)*
            $($setting,)*
            $($ansible,)*
        }

        impl Keyword {
            pub const MODIFIERS: &[Self] = &[$(Self::$modifier),*];
            /// Without `become`, `env` and `tags`, which are modifiers too.
            pub const SETTINGS: &[Self] = &[$(Self::$setting),*];
            /// The modifiers and settings of a file that has `use ansible`.
            pub const ANSIBLE: &[Self] = &[$(Self::$ansible),*];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$modifier => $modifier_word,)*
                    $(Self::$setting => $setting_word,)*
                    $(Self::$ansible => $ansible_word,)*
                }
            }
        }
    };
}

keywords! {
    modifiers {
        As "as" When "when" Until "until" Retries "retries" Delay "delay" Timeout "timeout"
        ChangedWhen "changed_when" FailedWhen "failed_when" IgnoreErrors "ignore_errors" Readonly "readonly"
        On "on" Once "once" Throttle "throttle" Become "become" Env "env" Tags "tags" Notify "notify"
        Async "async" Secret "secret" Require "require" Per "per"
    }
    settings {
        Hosts "hosts" Serial "serial" SerialBy "serial by" Window "window" OrderBy "order by" MaxFail "max_fail" Lockstep "lockstep"
    }
    ansible {
        Vars "vars" Defaults "defaults" Params "params" Role "role" Roles "roles" AllowDuplicates "allow_duplicates"
        Dynamic "dynamic" Register "register" Loop "loop" LoopControl "loop_control" BreakWhen "break_when"
        Listen "listen" BecomeUser "become_user" CheckMode "check_mode" Diff "diff" RunOnce "run_once" IgnoreWhen "ignore_when"
        IgnoreUnreachable "ignore_unreachable" AnyErrorsFatal "any_errors_fatal" DelegateFacts "delegate_facts"
        GatherFacts "gather_facts" ForceHandlers "force_handlers" MergeVars "merge_vars"
    }
}

impl Keyword {
    pub fn is_modifier(word: &str) -> bool {
        Self::MODIFIERS.iter().any(|keyword| keyword.word() == word)
    }

    pub fn takes_value(self) -> bool {
        !matches!(
            self,
            Self::IgnoreErrors
                | Self::Readonly
                | Self::Once
                | Self::Async
                | Self::Secret
                | Self::Lockstep
                | Self::AllowDuplicates
                | Self::Dynamic
                | Self::GatherFacts
                | Self::ForceHandlers
                | Self::MergeVars
        )
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::MODIFIERS.iter().chain(Self::SETTINGS).chain(Self::ANSIBLE).copied()
    }
}

/// Whether it always starts a statement, or is a modifier or a setting.
pub fn is_keyword(word: &str) -> bool {
    let is_contextual =
        CONTEXTUAL_WORDS.contains(&word) || Keyword::ANSIBLE.iter().any(|known| known.word() == word);
    all_words().any(|known| known == word) && !is_contextual
}

pub fn all_words() -> impl Iterator<Item = &'static str> {
    STATEMENT_WORDS.into_iter().chain(Keyword::all().map(Keyword::word))
}
