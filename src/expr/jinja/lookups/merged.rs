//! `merge_variables`.

use indexmap::IndexMap;

use super::{Values, terms};
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::{TemplateScope, failure, perform_test};
use crate::value::{self, Blocked, Lazy, LazyMap, Value};

pub fn merge_variables(args: &Args, scope: &TemplateScope) -> Values {
    let forms = [("regex", ("", "")), ("prefix", ("^", "")), ("suffix", ("", "$"))];
    let (start, end) = args.choice("pattern_type", &forms).map_err(failure)?;
    let may_override =
        args.choice("override", &[("error", false), ("warn", true), ("ignore", true)]).map_err(failure)?;
    let sources = sources(args, scope)?;
    let merged = |pattern: &String| {
        let is_literal = !(start.is_empty() && end.is_empty());
        let pattern = if is_literal {
            format!("{start}{}{end}", fancy_regex::escape(pattern))
        } else {
            pattern.clone()
        };
        let mut whole = args.optional("initial_value").cloned();
        for source in &sources {
            let mut names = source.keys();
            names.sort();
            for name in names {
                if perform_test("search", &[name.as_str().into(), pattern.as_str().into()])
                    .map_err(failure)?
                {
                    let found = value::open(&source.get(&name)?.unwrap_or_default());
                    whole = Some(match whole {
                        Some(whole) => merge(&whole, found, may_override, &name).map_err(failure)?,
                        None => found,
                    });
                }
            }
        }
        Ok(whole.unwrap_or_else(|| ().into()))
    };
    terms(args).map_err(failure)?.iter().map(merged).collect()
}

fn sources(args: &Args, scope: &TemplateScope) -> Result<Vec<std::sync::Arc<dyn LazyMap>>, Blocked> {
    let Some(groups) = args.optional("groups") else { return Ok(vec![scope.names.clone()]) };
    let all = scope.names.get("hostvars")?.unwrap_or_default();
    let all = Lazy::of(&all).ok_or_else(|| failure("`groups` needs `use ansible`".into()))?;
    let pattern = data::one_or_many(groups).iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    let mut sources = Vec::new();
    for host in all.0.select(&pattern)? {
        sources.extend(all.0.get(&host)?.as_ref().and_then(Lazy::of).map(|variables| variables.0.clone()));
    }
    Ok(sources)
}

fn merge(earlier: &Value, later: Value, may_override: bool, path: &str) -> Outcome {
    if let (Some(first), Some(second)) = (value::items(earlier), value::items(&later)) {
        return Ok([first, second].concat().into());
    }
    let (Some(first), Some(second)) = (value::entries(earlier), value::entries(&later)) else {
        return if may_override {
            Ok(later)
        } else {
            Err(format!("`{path}` would replace an earlier value"))
        };
    };
    let mut all: IndexMap<_, _> = first.into_iter().collect();
    for (key, item) in second {
        let item = match all.get(&key) {
            Some(known) => merge(known, item, may_override, &format!("{path}.{key}"))?,
            None => item,
        };
        all.insert(key, item);
    }
    Ok(Value::from_pairs(all))
}
