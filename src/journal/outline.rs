//! The part of a record that is not encrypted: what `runs` shows, and no value that a run computed or was given.

use rollplay_agent::protocol::Fields;

use super::{Answer, End, Entry, Header, HostOutcome, Invocation, Kind, Record, StepEntry};

impl Record {
    /// `None` if the record has nothing to hide.
    pub(super) fn outline(&self) -> Option<Self> {
        Some(match self {
            Self::Run(header) => Self::Run(Header {
                key: String::new(),
                invocation: header.invocation.outline(),
                ..header.clone()
            }),
            Self::Hosts { moved, .. } => Self::Hosts { addresses: [].into(), moved: *moved },
            Self::Entry(Entry { serial, at, host, id, kind }) => Self::Entry(Entry {
                kind: kind.outline()?,
                serial: *serial,
                at: *at,
                host: host.clone(),
                id: id.clone(),
            }),
            Self::Answered { serial, answer } => {
                let failure = answer.failure.as_ref().map(|_| String::new());
                Self::Answered {
                    serial: *serial,
                    answer: Answer { failure, fields: Fields::new(), ..*answer },
                }
            }
            Self::Resumed { at, forgotten, invocation } => {
                Self::Resumed { at: *at, forgotten: forgotten.clone(), invocation: invocation.outline() }
            }
            Self::Ended(end @ End { error: Some(_), .. }) => Self::Ended(End { error: None, ..*end }),
            Self::Ended(_)
            | Self::Withdrawn { .. }
            | Self::Failed { .. }
            | Self::Judged { .. }
            | Self::Redo { .. }
            | Self::Notified(_)
            | Self::Handled(_) => return None,
        })
    }
}

impl Invocation {
    fn outline(&self) -> Self {
        Self { extra: vec![], ..self.clone() }
    }
}

impl Kind {
    fn outline(&self) -> Option<Self> {
        Some(match self {
            Self::Step(step) => Self::Step(StepEntry {
                label: step.written.clone().unwrap_or_else(|| step.label.clone()),
                module: step.module.clone(),
                change: step.change,
                ..StepEntry::default()
            }),
            Self::Facts { .. }
            | Self::Draw { .. }
            | Self::Lookup { .. }
            | Self::Shared { .. }
            | Self::Required { .. } => Self::Encrypted,
            Self::Order { hosts, label, .. } => {
                Self::Order { hosts: hosts.clone(), label: label.clone(), path: String::new() }
            }
            Self::HostEnded { play, outcome: HostOutcome::Failed { unreachable, .. } } => {
                let (step, message, redo) = Default::default();
                let outcome = HostOutcome::Failed { step, message, unreachable: *unreachable, redo };
                Self::HostEnded { play: play.clone(), outcome }
            }
            Self::Batch { .. }
            | Self::HostStarted { .. }
            | Self::HostEnded { .. }
            | Self::PlayEnded { .. }
            | Self::Entered { .. }
            | Self::Left { .. }
            | Self::Once { .. }
            | Self::Encrypted => return None,
        })
    }
}
