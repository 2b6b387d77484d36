//! Random playbooks under random faults. `ROLLPLAY_SEEDS=FIRST..END` tries other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::generate::{Failures, Generated, HOSTS, generate};
use super::testbed::KILLED;
use super::{Case, Cut, Event, Kill, Outcome, Testbed, WhenUnknown, Work, playbook};

fn seeds(usual: Range<u64>) -> Range<u64> {
    let given = std::env::var("ROLLPLAY_SEEDS").ok();
    let range = given.as_deref().map(|range| range.split_once("..").expect("FIRST..END"));
    range.map_or(usual, |(first, end)| first.parse().unwrap()..end.parse().unwrap())
}

struct Trial {
    seed: u64,
    rng: Rng,
    program: Generated,
    latency: u64,
}

/// The parts of a generated command's name.
fn parts(work: &Work) -> [&str; 5] {
    work.name.split('/').collect::<Vec<_>>().try_into().unwrap()
}

/// The changes that succeeded, by the host whose steps they were. Those that race with others are sorted.
fn changes(run: &Outcome) -> BTreeMap<String, Vec<&str>> {
    let mut changes = BTreeMap::<String, Vec<&str>>::new();
    for work in run.work.iter().filter(|work| !work.readonly && !work.failed) {
        let [flags, .., host] = parts(work);
        let owner = if flags.contains(['j', 'o']) { "anyone" } else { host };
        changes.entry(owner.into()).or_default().push(&work.name);
    }
    changes.entry("anyone".into()).or_default().sort_unstable();
    changes
}

impl Trial {
    fn new(seed: u64, failures: Failures) -> Self {
        let mut rng = Rng::with_seed(!seed);
        Self { seed, latency: rng.u64(..2), rng, program: generate(seed, failures, true) }
    }

    fn case(&self) -> Case {
        Case { latency: self.latency, reconnects: true, ..playbook(&HOSTS.join(" "), &self.program.text) }
    }

    fn trace(&self, run: &Outcome) -> String {
        let (seed, text, timeline) = (self.seed, &self.program.text, run.timeline());
        let rescued = run.events.iter().filter(|event| matches!(event, Event::Rescuing { .. }));
        let rescued: Vec<_> = rescued.collect();
        format!("seed {seed}\n{text}\n{timeline}\n{rescued:?}\n{:#?}\n{:#?}", run.failures(), run.refusal)
    }

    fn cuts(&mut self, within: u64) -> Vec<Cut> {
        let rng = &mut self.rng;
        let count = rng.usize(..3);
        let cut = |_| Cut {
            at_ms: rng.u64(..=within * 1000),
            host: HOSTS[rng.usize(..HOSTS.len())].into(),
            agent_notices: rng.bool(),
        };
        (0..count).map(cut).collect()
    }

    fn kill(&mut self, seconds: u64, records: usize) -> Kill {
        match self.rng.u8(..3) {
            0 => Kill::At(self.rng.u64(..=seconds * 1000)),
            1 => Kill::AtRecord(self.rng.usize(1..=records)),
            _ => Kill::AfterRecord(self.rng.usize(1..=records)),
        }
    }

    /// No two changes have used different values of one name.
    fn assert_one_value_each(&self, run: &Outcome) {
        let mut first = BTreeMap::new();
        for word in
            run.work.iter().filter(|work| !work.readonly && !work.failed).flat_map(|work| &work.values)
        {
            let (name, value) = word.split_once(':').unwrap();
            assert_eq!(*first.entry(name).or_insert(value), value, "{name}: {}", self.trace(run));
        }
    }

    /// Changes a label, an input or a command's text, or adds a command.
    fn edit(&mut self) {
        let text = &self.program.text;
        self.program.text = match self.rng.u8(..5) {
            0 => text.replace("\")\n", "\") as 'Relabelled'\n").replace("play 'p", "play 'renamed"),
            1 => text.replace("= 'one'", "= 'two'"),
            2 => text.replace("first-token", "other-token"),
            3 => text.replace("text:first", "text:second"),
            _ => {
                let places: Vec<_> = text.match_indices("\ncommand(\"/0//").map(|(at, _)| at).collect();
                let Some(at) = self.rng.choice(places) else { return };
                format!("{}\ncommand(\"/0//new/{{{{ host.name }}}} 1\") secret{}", &text[..at], &text[at..])
            }
        };
    }

    /// A host counts as inside from its first change there to its last, even while no controller runs.
    fn assert_within_limits(&self, run: &Outcome) {
        let mut stays = BTreeMap::<(&str, Option<&str>), BTreeMap<(&str, &str), (u64, u64)>>::new();
        for work in run.work.iter().filter(|work| !work.readonly) {
            let [flags, play, turn, _, host] = parts(work);
            let throttle = turn.split('.').next().filter(|throttle| !throttle.is_empty());
            let places = [Some((None, "")), throttle.map(|throttle| (Some(throttle), turn))];
            for (throttle, pass) in places.into_iter().flatten() {
                let host = if flags.contains('o') { &work.host } else { host };
                let stay = stays.entry((play, throttle)).or_default().entry((host, pass));
                let stay = stay.or_insert((work.start, work.end));
                stay.1 = stay.1.max(work.end);
            }
        }
        for ((play, throttle), stays) in stays {
            let limit =
                if throttle.is_some() { 1 } else { self.program.widths[play.parse::<usize>().unwrap()] };
            let inside = |at: u64| stays.values().filter(|(start, end)| (*start..*end).contains(&at)).count();
            let most = stays.values().map(|(start, _)| inside(*start)).max().unwrap_or(0);
            assert!(most <= limit, "{most} in play {play}, throttle {throttle:?}: {}", self.trace(run));
        }
    }
}

#[test]
fn no_run_hangs_or_exceeds_its_limits() {
    for seed in seeds(0..300) {
        let mut trial = Trial::new(seed, Failures::Fixable);
        let signals_at = (0..trial.rng.usize(..3)).map(|_| trial.rng.u64(..30)).collect();
        let mut case = Case { signals_at, cuts: trial.cuts(20), ..trial.case() };
        case.options.forks = trial.rng.bool().then(|| trial.rng.usize(1..4));
        trial.assert_within_limits(&case.run());
    }
}

#[test]
fn pipelining_changes_no_result() {
    for seed in seeds(1000..1100) {
        let trial = Trial::new(seed, Failures::Tolerated);
        let in_turn =
            Case { playbook: generate(seed, Failures::Tolerated, false).text, ..trial.case() }.run();
        let ahead = trial.case().run();
        assert_eq!(
            (ahead.code, changes(&ahead)),
            (in_turn.code, changes(&in_turn)),
            "{}",
            trial.trace(&ahead)
        );
    }
}

#[test]
fn kills_and_lost_links_leave_the_changes_of_a_clean_run() {
    for seed in seeds(2000..2120) {
        let mut trial = Trial::new(seed, Failures::Handled);
        let mut testbed = Testbed::new(trial.latency);
        let (clean, records) = (testbed.run(trial.case()), testbed.records());
        let mut testbed = Testbed::new(trial.latency);
        let faulty = |trial: &mut Trial, kills: bool| {
            let kill = kills.then(|| trial.kill(clean.took, records));
            Case { kill, cuts: trial.cuts(clean.took), ..trial.case() }
        };
        let mut run = testbed.run(faulty(&mut trial, true));
        for attempt in 0..3 {
            if run.code == KILLED {
                run = testbed.resume(faulty(&mut trial, attempt < 2));
            }
        }
        assert_eq!((run.code, changes(&run)), (0, changes(&clean)), "{}", trial.trace(&run));
        trial.assert_within_limits(&run);
        trial.assert_one_value_each(&run);
    }
}

#[test]
fn after_an_edit_a_resume_leaves_the_changes_of_a_clean_run_or_refuses_with_none() {
    let mut codes = BTreeSet::new();
    for seed in seeds(4000..4080) {
        let mut trial = Trial::new(seed, Failures::Handled);
        let mut testbed = Testbed::new(trial.latency);
        let (clean, records) = (testbed.run(trial.case()), testbed.records());
        let mut testbed = Testbed::new(trial.latency);
        let killed = testbed.run(Case { kill: Some(trial.kill(clean.took, records)), ..trial.case() });
        if killed.code != KILLED {
            continue;
        }
        trial.edit();
        let run = testbed.resume(trial.case());
        let expected = if run.code == 2 { killed } else { trial.case().run() };
        assert_eq!(changes(&run), changes(&expected), "{}", trial.trace(&run));
        trial.assert_one_value_each(&run);
        codes.insert(run.code);
    }
    assert_eq!(codes, [0, 2].into());
}

#[test]
fn after_failures_and_interrupts_only_a_block_with_cleanup_repeats_a_change() {
    for seed in seeds(3000..3100) {
        let mut trial = Trial::new(seed, Failures::Fixable);
        let mut testbed = Testbed::new(trial.latency);
        testbed.hosts.repair();
        let (clean, records) = (testbed.run(trial.case()), testbed.records());
        let mut testbed = Testbed::new(trial.latency);
        let mut run = testbed.run(match trial.rng.u8(..3) {
            0 => Case { signals_at: vec![trial.rng.u64(..=clean.took)], ..trial.case() },
            1 => Case { kill: Some(trial.kill(clean.took, records)), ..trial.case() },
            _ => trial.case(),
        });
        testbed.hosts.repair();
        // A failure that others went past waits for an attempt of its own.
        for _ in 0..4 {
            if run.code != 0 {
                run = testbed.resume(Case { unknown: Some(WhenUnknown::Retry), ..trial.case() });
            }
        }
        let made = |run: &Outcome| {
            let (again, mut once): (Vec<_>, Vec<_>) = changes(run)
                .into_values()
                .flatten()
                .map(str::to_owned)
                .partition(|name| name.split('/').next().unwrap().contains('d'));
            once.sort();
            (once, BTreeSet::from_iter(again))
        };
        assert_eq!((run.code, made(&run)), (0, made(&clean)), "{}", trial.trace(&run));
    }
}
