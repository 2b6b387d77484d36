use super::{Action, Args, Filtered, IpVersion, State};
use crate::host::{Changes, Context, Done, Process, Result, Run};

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Filtered>> {
        if !rustix::process::geteuid().is_root() {
            return Err("only root can read a firewall's rules: add `become \"root\"`".into());
        }
        if self.chain.as_ref().is_some_and(|chain| chain.starts_with(['-', '!'])) {
            return Err("the name of a chain cannot start with - or !".into());
        }
        let programs: &[&str] = match self.ip_version {
            IpVersion::Four => &["iptables"],
            IpVersion::Six => &["ip6tables"],
            IpVersion::Both => &["iptables", "ip6tables"],
        };
        Changes::to(format!("table {}", self.table)).track(context, |changes| {
            for program in programs {
                Table { args: &self, context, program }.converge(changes)?;
            }
            Ok(Filtered { rule: self.rule(self.ip_version == IpVersion::Six).join(" ") })
        })
    }
}

struct Table<'a> {
    args: &'a Args,
    context: &'a Context<'a>,
    program: &'a str,
}

impl Table<'_> {
    fn converge(&self, changes: &mut Changes) -> Result<()> {
        let args = self.args;
        let mut change = |what: &str, before: &str, after: &str, process: Process| -> Result<()> {
            if before != after && !self.context.dry {
                process.succeed()?;
            }
            changes.note(&format!("{} {what}", self.program), before, after);
            Ok(())
        };
        if args.flush {
            return change(args.chain.as_deref().unwrap_or("chains"), "as it was", "flushed", self.ask("-F"));
        }
        let chain = args.chain.as_deref().ok_or("`iptables` needs `chain`, unless `flush` is true")?;
        if let Some(policy) = &args.policy {
            let listed = self.ask("-S").succeed()?.stdout.text();
            let before = listed.lines().find_map(|line| line.strip_prefix("-P ")?.rsplit(' ').next());
            let before = before.ok_or_else(|| format!("{chain} is not built in, so it has no policy"))?;
            return change(&format!("policy of {chain}"), before, policy, self.ask("-P").arg(policy));
        }
        let (rule, wanted) = (args.rule(self.program == "ip6tables"), args.state.to_string());
        let exists = self.ask("-S").run()?.success();
        if args.chain_management && (rule.is_empty() || args.state == State::Present) {
            change(chain, presence(exists), &wanted, self.ask(if exists { "-X" } else { "-N" }))?;
            if rule.is_empty() {
                return Ok(());
            }
        } else if !exists && args.state == State::Present {
            return Err(format!(
                "{} has no chain {chain}; to make it, set chain_management=true",
                self.program
            )
            .into());
        }
        let process = match (args.state, args.action) {
            (State::Absent, _) => self.ask("-D"),
            (State::Present, Action::Append) => self.ask("-A"),
            (State::Present, Action::Insert) => self.ask("-I").args(args.rule_num.map(|it| it.to_string())),
        };
        let is_there = exists && self.has(&rule)?;
        change(&format!("{chain} {}", rule.join(" ")), presence(is_there), &wanted, process.args(&rule))
    }

    fn has(&self, rule: &[String]) -> Result<bool> {
        const BAD_ARGUMENTS: i32 = 2;
        let output = self.ask("-C").args(rule).run()?;
        // A rule that calls a missing chain is one too, and is as good as absent.
        if output.rc == BAD_ARGUMENTS && self.args.state == State::Present {
            return Err(format!("{} refuses the rule: {}", self.program, output.stderr.text().trim()).into());
        }
        Ok(output.success())
    }

    fn ask(&self, verb: &str) -> Process<'_> {
        let process = self.context.tool(self.program).arg("-w").args(self.args.wait.map(|it| it.to_string()));
        process.args(["-t", &self.args.table, verb]).args(&self.args.chain)
    }
}

fn presence(exists: bool) -> &'static str {
    if exists { "present" } else { "absent" }
}
