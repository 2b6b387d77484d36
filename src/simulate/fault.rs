//! What goes wrong in one run, and the text by which `--replay` names it.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::diag::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Fail,
    StayDown,
    Lose,
    Interrupt,
    Kill,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Fail, Self::StayDown, Self::Lose, Self::Interrupt, Self::Kill];

    fn word(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::StayDown => "stay-down",
            Self::Lose => "lose",
            Self::Interrupt => "interrupt",
            Self::Kill => "kill",
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Fail => "the step fails",
            Self::StayDown => "the service does not come back",
            Self::Lose => "the host is lost",
            Self::Interrupt => "the operator presses Ctrl-C",
            Self::Kill => "the controller is killed",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub kind: Kind,
    pub host: String,
    /// Among the steps that run on the host, from 1.
    pub step: usize,
}

/// A boolean of a step's result that no mock gives, as `FILE:LINE:COLUMN:FIELD`. It is true unless a scenario negates it.
pub fn assumption(step: &Span, field: &str) -> String {
    let file = step.source.name.rsplit('/').next().unwrap_or_default().replace(',', "_");
    format!("{file}:{}:{}:{field}", step.line(), step.column())
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scenario {
    pub negated: BTreeSet<String>,
    pub faults: Vec<Fault>,
}

impl Scenario {
    #[must_use]
    pub fn with(&self, fault: Fault) -> Self {
        Self { negated: self.negated.clone(), faults: [&self.faults[..], &[fault]].concat() }
    }

    #[must_use]
    pub fn negating(&self, assumption: &str) -> Self {
        let mut scenario = self.clone();
        scenario.negated.insert(assumption.into());
        scenario
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults = self.faults.iter().map(|it| format!("{}:{}:{}", it.kind.word(), it.host, it.step));
        let parts: Vec<_> = faults.chain(self.negated.iter().map(|it| format!("not:{it}"))).collect();
        f.write_str(&if parts.is_empty() { "none".into() } else { parts.join(",") })
    }
}

impl FromStr for Scenario {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut scenario = Self::default();
        for part in text.split(',').filter(|part| *part != "none") {
            let (word, rest) = part.split_once(':').unwrap_or_default();
            let fault = || {
                let (host, step) = rest.rsplit_once(':')?;
                let kind = Kind::ALL.into_iter().find(|kind| kind.word() == word)?;
                Some(Fault { kind, host: host.into(), step: step.parse().ok()? })
            };
            if word == "not" {
                scenario.negated.insert(rest.into());
            } else {
                scenario
                    .faults
                    .push(fault().ok_or_else(|| format!("`{part}` is not a fault such as fail:web1:3"))?);
            }
        }
        Ok(scenario)
    }
}
