//! Playbooks are compiled and run, with hosts that do nothing and with no lookup carried out.

use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use rollplay_agent::protocol::{Lane, Outcome, Reply};

use crate::diag::Source;
use crate::expr::jinja::{self, TemplateScope};
use crate::expr::{Directory, NoNames};
use crate::graph::compile;
use crate::graph::render::{Format, render};
use crate::inventory::Inventory;
use crate::journal::{Header, History, RunKey, Writer};
use crate::run::event::{Event, Sink};
use crate::run::{Harness, Interrupt, Journal, Options, execute, preflight};
use crate::transport::{ConnectError, Link, Progress, ProgressReceiver, Route, Transport, Work};
use crate::value::without_effects;

/// Stands in for the hosts and the report.
struct Nothing;

impl Transport for Nothing {
    fn connect<'a>(&'a self, _: &'a Route) -> LocalBoxFuture<'a, Result<Rc<dyn Link>, ConnectError>> {
        std::future::ready(Ok(Rc::new(Self) as Rc<dyn Link>)).boxed_local()
    }

    fn close<'a>(&'a self, _: Option<&'a str>) -> LocalBoxFuture<'a, ()> {
        std::future::ready(()).boxed_local()
    }
}

impl Link for Nothing {
    fn send(&self, _: Work) -> ProgressReceiver {
        let (answer, updates) = tokio::sync::mpsc::unbounded_channel();
        let fields = serde_json::from_str(r#"{"rc": 0, "stdout": "text"}"#).unwrap();
        let reply = Reply { changed: true, fields, ..Reply::default() };
        answer.send(Progress::Done(Outcome::Finished(reply))).unwrap();
        updates
    }

    fn halt(&self, _: Lane) {}

    fn kill(&self, _: Lane) {}

    fn decide(&self, _: Lane, _: u64, _: bool) {}

    fn is_alive(&self) -> bool {
        true
    }
}

impl Sink for Nothing {
    fn emit(&self, event: Event) {
        serde_json::to_string(&event).unwrap();
    }
}

fn nowhere() -> Directory {
    Directory::Embedded("nowhere".into())
}

/// Whether it runs to a successful end.
pub fn playbook(bytes: &[u8]) -> bool {
    let text = &*String::from_utf8_lossy(bytes);
    _ = crate::syntax::format_as_saved("fuzz.play", text);
    let program = match compile(&Source::new("fuzz.play", text), nowhere()) {
        Ok(program) => &*Box::leak(program.into()),
        Err(errors) => {
            assert!(errors.iter().all(|error| error.render(false).contains("fuzz.play:")), "{errors:?}");
            return false;
        }
    };
    render(program, Format::Text);
    let (inventory, options) = (Inventory::load(&["a,b".into()], None).unwrap(), Options::default());
    if !preflight(program, &inventory, &options, true).is_empty() {
        return false;
    }
    let (transport, sink) = (Rc::new(Nothing), Rc::new(Nothing));
    let harness = Harness {
        transport,
        effects: Rc::new(crate::run::System::default()),
        sink,
        interrupt: Interrupt::default(),
        ask: |_| Ok(String::new()),
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let run = Box::pin(execute(program, inventory, options, harness, unwritten_journal()));
    // The clock is paused, so this ends at once a run that would wait for ever.
    let run = async { tokio::time::timeout(Duration::from_hours(24), run).await };
    matches!(without_effects(|| tokio::task::LocalSet::new().block_on(&runtime, run)), Ok(Ok(0)))
}

fn unwritten_journal() -> Journal {
    let history = History::new(Header::default());
    let (owner, command) = Default::default();
    Journal {
        history,
        writer: Writer::to(std::io::sink(), RunKey::new(&[0; 32])),
        resume: None,
        owner,
        command,
    }
}

pub fn template(bytes: &[u8]) -> bool {
    let scope = TemplateScope::new(std::sync::Arc::new(NoNames), nowhere());
    without_effects(|| jinja::render_inline(&String::from_utf8_lossy(bytes), &scope)).is_ok()
}
