//! Playbooks are compiled and run, with hosts that do nothing and with no lookup carried out.

use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use rollplay_agent::protocol::{Lane, Outcome, Reply};

use super::fuzz_text;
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

const STATEMENTS: [&str; 3] = [
    r#"input names: list = ["a", "b"]
task greet(name: string, times: int = 2) {
  let said = command("echo {{ name }}") readonly until said.rc == 0 retries times delay 1s timeout 5s
  yield said.stdout
}
let all = play "Greet {{ names }}" {
  hosts "all"
  serial [1, "50%"]
  order by host.name
  max_fail 1
  handler "h" { debug("handled") }
  for name in names { greet(name) as "Hi {{ loop.index }}" notify "h" }
  shell("echo {{ host.name }} | wc") once env {A: 1} become "root"
  barrier
  set n = 1
  flush
}
debug(all.a)"#,
    r#"flow roll(size: int) {
  play "Roll" {
    hosts ["a", "b"]
    window size
    let job = command(["sleep", 1]) async
    do { fail("x") when host.name == "a" } rescue { debug(error) } always { await(job) }
    command("true") throttle 1 on "b" changed_when false ignore_errors tags ["t"]
  }
}
if run.dry { end() } else if 1 < 2 { roll(1) } else { add_host("c", groups=["new"]) }"#,
    r#"let text = """
  a {{ 1 + 2 * 3 // 4 % 5 ** 2 }} \{{ \x41
  """
let map = {a: [1, 2.5, none, omit], (text): version("3.10") > "3.9"}
for k, v in map { debug([k, v, text[1:-1:2], map.a[0], 90s / 2 + 1m]) }
assert(map.b.c is not defined and "a" in map, msg='no' if text != '' else text ~ 1)"#,
];

const WORDS: &str = "async¦once¦barrier¦flush¦lockstep¦throttle 1¦retries 1¦when false¦end()¦yield 1¦\
                     do {¦host¦inventory¦groups¦none¦omit¦true¦not ¦ | ¦ is ¦ in ¦[]¦{}¦''¦0s¦*¦**¦%¦.";

const TEMPLATES: [&str; 2] = [
    "{% set n = namespace(a=[]) %}{% for k, v in {'a': 1}.items() if v %}{% set n.a = n.a + [k] %}{{ loop.index }}\
     {% continue %}{% else %}-{% endfor %}{{ n.a | join(',') }}{# c #}{% raw %}{{{% endraw %}\r\n",
    "{% macro m(a, b=2) %}{{ a ~ b }}{{ caller() if caller is defined }}{% endmacro %}{% call m(1) %}é{% endcall %}\
     {% filter upper %}{% with y = x.z | default(3) %}{{ y }}{% endwith %}{% endfilter %}{% block b %}{% endblock %}",
];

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
fn succeeds(text: &str) -> bool {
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

#[test]
fn statements() {
    fuzz_text(&STATEMENTS, WORDS, 500, succeeds);
}

fn renders(text: &str) -> bool {
    let scope = TemplateScope::new(std::sync::Arc::new(NoNames), nowhere());
    without_effects(|| jinja::render_inline(text, &scope)).is_ok()
}

#[test]
fn templates() {
    fuzz_text(&TEMPLATES, &format!("{WORDS}¦{{%¦%}}¦break¦recursive¦loop¦self¦super()¦-%}}"), 1000, renders);
}

/// Every filter and test, on values of every kind.
#[test]
fn built_ins() {
    let values =
        ["'a é,b'", "''", "-3", "2.5", "[1, 'a', [2]]", "[{'a': 1}]", "{'a': [1]}", "none", "version('1.2')"];
    // `password_hash` is slow on purpose.
    let filters = jinja::filter_names().into_iter().filter(|name| *name != "password_hash");
    let calls = (filters.map(|name| format!("| {name}")))
        .chain(jinja::test_names().into_iter().map(|name| format!("is {name}")));
    let mut samples = Vec::new();
    for call in calls {
        let written = values.iter().flat_map(|subject| {
            ["", "1", "'a'", "'a', 'b'", "[1]"]
                .map(|arguments| format!("{{{{ ({subject}) {call}({arguments}) }}}}"))
        });
        samples.extend(written.filter(|text| renders(text)).take(2));
    }
    fuzz_text(&samples, &values.join("¦"), 3000, renders);
}
