//! Seeded random playbooks for scripted hosts.
//!
//! A command is named `FLAGS/PLAY/TURN/NODE/HOST`, so that the work done says where it came from. `TURN` is
//! the pass through a throttle, and `HOST` the one whose step it is. The flags are `j` in an `async` job,
//! `o` under `once`, and `d` where a resume may start a block again.
//!
//! A word `=NAME:VALUE` carries a value from outside: a lookup's, the time, chance, an input or the playbook's text.

use std::fmt::Write;

use fastrand::Rng;

pub const HOSTS: [&str; 3] = ["a", "b", "c"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failures {
    /// Each is rescued, retried or ignored.
    Handled,
    /// Some end their host's play, within any budget.
    Tolerated,
    /// Some end their host's play, until the fleet is fixed.
    Fixable,
}

const PRELUDE: &str = "input word: string = 'one'
input token: secret = 'first-token'
let password = lookup('password', 'shared')
task gate() { command('r/0//gate/any 1') readonly }
";

/// What every host sees alike.
const SHARED_VALUES: [&str; 4] =
    ["word:{{ word }}", "token:{{ token }}", "password:{{ password }}", "text:first"];

pub struct Generated {
    pub text: String,
    /// By play, how many hosts may be in it at once.
    pub widths: Vec<usize>,
}

#[derive(Clone, Default)]
struct Place {
    depth: usize,
    flags: String,
    turn: Option<String>,
    loops: String,
    /// The results in reach.
    names: Vec<String>,
    /// The names in reach of values from outside.
    values: Vec<String>,
    barriers: bool,
    handled: bool,
}

struct Generator {
    rng: Rng,
    failures: Failures,
    /// Follows each step.
    fence: &'static str,
    play: usize,
    nodes: usize,
}

/// Without `pipelined` it is the same playbook, but each step waits for its answer.
pub fn generate(seed: u64, failures: Failures, pipelined: bool) -> Generated {
    let fence = if pipelined { "" } else { " timeout 1h" };
    let mut generator = Generator { rng: Rng::with_seed(seed), failures, fence, play: 0, nodes: 0 };
    let (text, widths): (String, _) =
        (0..=usize::from(generator.one_in(5))).map(|play| generator.play(play)).unzip();
    Generated { text: format!("{PRELUDE}{text}"), widths }
}

impl Generator {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn host(&mut self) -> &'static str {
        HOSTS[self.rng.usize(..HOSTS.len())]
    }

    fn play(&mut self, play: usize) -> (String, usize) {
        self.play = play;
        let (setting, width) = match (self.rng.u8(..5), self.rng.usize(1..=2)) {
            (0 | 1, size) => (format!("serial {size}"), size),
            (2, size) => (format!("window {size}"), size),
            (3, _) => ("lockstep".into(), HOSTS.len()),
            _ => (String::new(), HOSTS.len()),
        };
        let budget = match self.failures {
            Failures::Fixable => self.rng.usize(..3),
            _ => HOSTS.len(),
        };
        let mut text = format!("play 'p{play}' {{\nhosts 'all'\n{setting}\nmax_fail {budget}\n");
        if self.one_in(3) {
            writeln!(text, "order by host.name == '{}'", self.host()).unwrap();
        }
        text += &self.block(Place { barriers: !setting.starts_with("window"), ..Place::default() });
        writeln!(text, "handler 'h' {{ command(\"d/{play}//h/{{{{ host.name }}}} 1\"){} }}\n}}", self.fence)
            .unwrap();
        (text, width)
    }

    fn block(&mut self, mut place: Place) -> String {
        place.depth += 1;
        let length = if place.depth == 1 { self.rng.usize(1..=3) } else { 1 + usize::from(self.one_in(3)) };
        (0..length).map(|_| self.statement(&mut place) + "\n").collect()
    }

    fn statement(&mut self, place: &mut Place) -> String {
        self.nodes += 1;
        let (node, alone) = (self.nodes, place.flags.contains(['j', 'o']));
        let within =
            |flag: &str| Place { flags: place.flags.clone() + flag, barriers: false, ..place.clone() };
        if self.one_in(6) {
            return self.outside_value(node, place);
        }
        match self.rng.u8(..if place.depth > 2 { 8 } else { 20 }) {
            0..=2 => self.command(place, "") + if !alone && self.one_in(3) { " notify 'h'" } else { "" },
            3 => self.command(place, "") + " readonly",
            4 => {
                let read = ["", " readonly", " secret", " readonly secret"][self.rng.usize(..4)];
                let statement = format!("let r{node} = {}{read}", self.command(place, ""));
                place.names.push(format!("r{node}"));
                let conditions = ["R.changed", "not R.changed", "R.rc == 0", "R.rc != 0", "R.rc | int == 0"];
                (0..self.rng.u8(..3)).fold(statement, |text, _| {
                    let condition =
                        conditions[self.rng.usize(..conditions.len())].replace('R', &format!("r{node}"));
                    format!("{text}\n{} when {condition}", self.command(place, ""))
                })
            }
            5 => self.command(place, "flaky") + " retries 2 delay 1s",
            6 => self.command(&Place { handled: true, ..place.clone() }, "fail") + " ignore_errors",
            7 if !place.flags.contains('o') => format!("{} on '{}'", self.command(place, ""), self.host()),
            8 if !place.flags.contains('o') => {
                let (host, then, otherwise) = (self.host(), self.block(within("")), self.block(within("")));
                format!("if host.name == '{host}' {{\n{then}}} else {{\n{otherwise}}}")
            }
            9 => {
                let loops = format!("{}.{{{{ i{node} }}}}", place.loops);
                format!("for i{node} in [1, 2] {{\n{}}}", self.block(Place { loops, ..place.clone() }))
            }
            10 => {
                let inside = Place { handled: true, ..within("d") };
                let failing =
                    if place.flags.contains('o') { "fail".into() } else { format!("{}=fail", self.host()) };
                let (before, failure) = (self.block(inside.clone()), self.command(&inside, &failing));
                let (after, rescue) = (self.block(inside), self.block(within("d")));
                format!("do {{\n{before}{failure}\n{after}}} rescue {{\n{rescue}}}")
            }
            11 => format!("do {{\n{}}} always {{\n{}}}", self.block(within("d")), self.block(within("d"))),
            12 | 13 if place.turn.is_none() && !alone => {
                let turn = Some(format!("{node}{}", place.loops));
                format!("do {{\n{}}} throttle 1", self.block(Place { turn, ..within("") }))
            }
            14 if !alone => format!("do {{\n{}}} once", self.block(within("o"))),
            15 if !alone => {
                let job = self.block(Place { handled: true, ..within("j") });
                format!("let j{node} = do {{\n{job}}} async\n{}\nawait(j{node})", self.command(place, ""))
            }
            16 if place.barriers => "barrier".into(),
            17 if place.depth == 1 => "flush".into(),
            18 => self.command(place, "") + " require gate()",
            19 => format!("do {{\n{}}} require gate()", self.block(within(""))),
            _ => self.command(place, ""),
        }
    }

    fn outside_value(&mut self, node: usize, place: &mut Place) -> String {
        let sources = [
            "lookup('pipe', 'fast')",
            "lookup('pipe', 'slow 2')",
            "lookup('password', 'own')",
            "now().isoformat()",
            "1000000 | random",
        ];
        let (source, secret) =
            (sources[self.rng.usize(..sources.len())], if self.one_in(3) { " secret" } else { "" });
        place.values.push(format!("v{node}"));
        let value =
            format!("let v{node} = \"{node}{}.{{{{ host.name }}}}:{{{{ {source} }}}}\"{secret}", place.loops);
        format!("{value}\n{}", self.command(place, ""))
    }

    fn command(&mut self, place: &Place, word: &str) -> String {
        self.nodes += 1;
        let for_all = place.flags.contains('o');
        let (flags, turn) = (&place.flags, place.turn.as_deref().unwrap_or_default());
        let host = if for_all { "all" } else { "{{ host.name }}" };
        let mut line = format!("{flags}/{}/{turn}/{}{}/{host} {word}", self.play, self.nodes, place.loops);
        write!(line, " {} {}={}", self.rng.u8(..3), self.host(), self.rng.u8(..5)).unwrap();
        // A read gives another `stderr` each time, so a resume that reads again too much changes this command.
        if !place.names.is_empty() && self.rng.bool() {
            write!(line, " v{{{{ {}.stderr }}}}", place.names[self.rng.usize(..place.names.len())]).unwrap();
        }
        for name in &place.values {
            write!(line, " ={{{{ {name} }}}}").unwrap();
        }
        if self.one_in(3) {
            write!(line, " ={}", SHARED_VALUES[self.rng.usize(..SHARED_VALUES.len())]).unwrap();
        }
        if !place.handled && !for_all && word.is_empty() && self.one_in(5) {
            match (self.failures, self.host()) {
                (Failures::Handled, _) => {}
                (Failures::Tolerated, host) => write!(line, " {host}=fail").unwrap(),
                (Failures::Fixable, host) => write!(line, " {host}=broken").unwrap(),
            }
        }
        format!("command(\"{line}\"){}", self.fence)
    }
}
