//! Plugs a prepared run into the real hosts, signals and output.

use std::io::{self, IsTerminal};
use std::rc::{Rc, Weak};
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use super::Shared;
use crate::cli::console;
use crate::diag::Diagnostic;
use crate::graph::Program;
use crate::inventory::Inventory;
use crate::journal::{StopRequest, Store};
use crate::run::event::{Event, Sink};
use crate::run::{Harness, Interrupt, Journal, Options, System, execute};
use crate::transport::{Connections, Reconnecting, Threaded, Transport};

pub struct Prepared {
    /// Walkers borrow it from tasks of their own, for as long as the process lives.
    pub program: &'static Program,
    pub inventory: Inventory,
    pub options: Options,
    pub journal: Journal,
}

/// Gives the exit code.
pub fn launch(
    Prepared { program, inventory, mut options, journal }: Prepared,
    shared: &Shared,
    sink: impl FnOnce() -> Rc<dyn Sink>,
) -> Result<u8, Vec<Diagnostic>> {
    let system = |error| vec![Diagnostic::error("system", format!("cannot start: {error}"))];
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(system)?;
    let exit_code = tokio::task::LocalSet::new().block_on(&runtime, async {
        let interrupt = interrupt_on_signals()?;
        let sink = sink();
        // A dry resume has the id of a run that it is not.
        if let Some(store) = Store::locate().ok().filter(|_| !options.dry) {
            let request = StopRequest::of(&store, &options.identity.id);
            tokio::task::spawn_local(follow_stop(request, interrupt.clone(), Rc::downgrade(&sink)));
        }
        let timeout = Duration::from_secs(shared.reconnect_timeout.into());
        let (transport, most_hosts) = Threaded::start(move || {
            let connections = Connections::new();
            let most_hosts = connections.most_hosts_at_work();
            (Rc::new(Reconnecting::new(Rc::new(connections), timeout)) as Rc<dyn Transport>, most_hosts)
        })
        .await?;
        options.forks.get_or_insert(most_hosts);
        let (transport, effects) = (Rc::new(transport), Rc::new(System::default()));
        let harness = Harness { transport, effects, sink, interrupt, ask: console::ask };
        Ok(execute(program, inventory, options, harness, journal).await.unwrap_or_else(|refusal| {
            console::diagnose(&refusal.errors);
            refusal.exit_code
        }))
    });
    // A prompt that was never answered still holds a thread.
    runtime.shutdown_background();
    exit_code.map_err(system)
}

async fn follow_stop(request: StopRequest, interrupt: Interrupt, sink: Weak<dyn Sink>) {
    loop {
        tokio::time::sleep(StopRequest::POLL).await;
        if request.take()
            && let Some(sink) = sink.upgrade()
        {
            interrupt.stop();
            sink.emit(Event::Stopping);
        }
    }
}

fn interrupt_on_signals() -> io::Result<Interrupt> {
    let interrupt = Interrupt::default();
    // A terminal that closes should not skip `always`. `nohup` leaves no terminal, and its hangups stay ignored.
    let on_terminal = io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal();
    let hangup = on_terminal.then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup) {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::task::spawn_local(async move {
            while signals.recv().await.is_some() {
                if kind == SignalKind::hangup() { interrupt.raise_first() } else { interrupt.raise() }
            }
        });
    }
    Ok(interrupt)
}
