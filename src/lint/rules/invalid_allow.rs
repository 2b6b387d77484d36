use crate::diag::did_you_mean;
use crate::lint::rule::rule;
use crate::lint::{self, Linter};

rule! {
    /// An `allow` comment names no known rule, or stands by no statement.
    ///
    /// `# allow(RULE): why` allows the rule for the statement below it, or at the end of whose line it stands.
    /// That covers the statement's blocks and what it calls. Several rules are separated by commas. An error
    /// cannot be allowed.
    ///
    /// ```play
    /// # allow(pipefail): no match is no failure
    /// shell("grep -h ERROR app.log | sort")
    /// ```
    ///
    /// Write instead:
    ///
    /// ```play
    /// # allow(pipe-without-pipefail): no match is no failure
    /// shell("grep -h ERROR app.log | sort")
    /// ```
    name: "invalid-allow",
    is_hazard: false,
}

fn check(linter: &Linter) {
    for allow in linter.comments.allows.iter().filter(|allow| linter.is_own(allow.comment)) {
        let Some(rules) = &allow.rules else {
            let warning = linter.warning("the bracket of this `allow` is not closed", allow.comment);
            linter.report(warning.help("write `# allow(RULE): why`"));
            continue;
        };
        if allow.statement.is_none() {
            let warning = linter.warning("no statement follows this `allow`", allow.comment);
            linter.report(warning.help("put it above the statement, or at the end of its line"));
        }
        for span in rules.iter().filter(|name| lint::rule(name.text()).is_none()) {
            let name = span.text();
            let longer = lint::rule_names().filter(|rule| !name.is_empty() && rule.contains(name));
            let longer: Vec<String> = longer.map(|rule| format!("`{rule}`")).collect();
            let help = did_you_mean(name, lint::rule_names())
                .or_else(|| (!longer.is_empty()).then(|| format!("did you mean {}?", longer.join(" or "))))
                .unwrap_or("`rollplay doc` lists the rules; an error cannot be allowed".into());
            linter.report(linter.warning(format!("there is no rule `{name}`"), span).help(help));
        }
    }
}
