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
    (modifiers { $($modifier:ident $modifier_word:literal)* } settings { $($setting:ident $setting_word:literal)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Keyword {
            $($modifier,)*
            $($setting,)*
        }

        impl Keyword {
            pub const MODIFIERS: &[Self] = &[$(Self::$modifier),*];
            /// Without `become`, `env` and `tags`, which are modifiers too.
            pub const SETTINGS: &[Self] = &[$(Self::$setting),*];

            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$modifier => $modifier_word,)*
                    $(Self::$setting => $setting_word,)*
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
}

impl Keyword {
    pub fn is_modifier(word: &str) -> bool {
        Self::MODIFIERS.iter().any(|keyword| keyword.word() == word)
    }

    pub fn takes_value(self) -> bool {
        !matches!(
            self,
            Self::IgnoreErrors | Self::Readonly | Self::Once | Self::Async | Self::Secret | Self::Lockstep
        )
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::MODIFIERS.iter().chain(Self::SETTINGS).copied()
    }
}

/// Whether it always starts a statement, or is a modifier or a setting.
pub fn is_keyword(word: &str) -> bool {
    all_words().any(|known| known == word) && !CONTEXTUAL_WORDS.contains(&word)
}

pub fn all_words() -> impl Iterator<Item = &'static str> {
    STATEMENT_WORDS.into_iter().chain(Keyword::all().map(Keyword::word))
}
