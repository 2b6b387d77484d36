use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::missing::catches_missing;
use crate::value::Value;

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("map(*filter, **options)", |args| map(args, false), "Each item through a filter, or each item's `attribute=`, with an optional `default=`. A missing one is an error, unless `select('defined')` or `map('default', …)` follows."),
    ("extract(container, morekeys=none)", extract, "What `container` holds under this key, and then under `morekeys`."),
    ("attr(name)", |args| Ok(data::item(&args.subject, &args.value("name")).unwrap_or_default()), "The value's `name`; undefined if it has none."),
    ("select(*test, **options)", |args| select(args, true), "The items that pass a test or, without one, are true."),
    ("reject(*test, **options)", |args| select(args, false), "The items that `select` leaves out."),
    ("selectattr(attribute, *test, **options)", |args| select(args, true), "The items whose `attribute` passes a test or, without one, is true."),
    ("rejectattr(attribute, *test, **options)", |args| select(args, false), "The items that `selectattr` leaves out."),
];

/// The item's `attribute`, if the call names one.
pub fn attribute_or_item(args: &Args, item: &Value) -> Outcome {
    args.optional("attribute").map_or_else(|| Ok(item.clone()), |path| item_attribute(item, path))
}

pub fn item_attribute(item: &Value, path: &Value) -> Outcome {
    data::attribute(item, path).map_err(|why| format!("an item lacks `{path}`: {why}"))
}

/// The name of the filter or test to call, and its arguments after a place for the subject.
fn delegate(args: &Args) -> Outcome<Option<(&str, Vec<Value>)>> {
    let Some(name) = args.rest.first() else { return Ok(None) };
    let name = name.as_str().ok_or_else(|| data::expected("the name of a filter or test", name))?;
    Ok(Some((name, args.forward(&args.rest))))
}

pub fn map(args: &Args, keeps_missing: bool) -> Outcome {
    let items = args.items()?.into_iter();
    if let Some((filter, mut arguments)) = delegate(args)? {
        (args.builtins.require_filter)(filter)?;
        let apply = |item| {
            arguments[0] = item;
            let result = Some((args.builtins.apply_filter)(filter, &arguments)?)
                .filter(|result| keeps_missing || !result.is_undefined());
            result.ok_or_else(|| {
                let missing =
                    arguments.get(1).filter(|_| filter.ends_with("extract")).and_then(|container| {
                        follow(container, &arguments[0], arguments.get(2).filter(|keys| !keys.is_kwargs()))
                            .err()
                    });
                missing.unwrap_or_else(|| format!("`{filter}` gives nothing for the item {}", arguments[0]))
            })
        };
        return data::gather(items.map(apply));
    }
    let option = |name| args.options.iter().find(|(key, _)| key == name).map(|(_, value)| value);
    let default = option("default");
    let path = option("attribute").filter(|_| args.options.len() == 1 + usize::from(default.is_some()));
    let path = path.ok_or("give the name of a filter, or `attribute=` and perhaps `default=`")?;
    let pick = |item| {
        item_attribute(&item, path).or_else(|why| {
            default
                .cloned()
                .or(keeps_missing.then_some(Value::UNDEFINED))
                .ok_or(format!("{why} (give a `default=`, or first use `selectattr('{path}', 'defined')`)"))
        })
    };
    items.map(pick).collect()
}

fn follow(container: &Value, key: &Value, more: Option<&Value>) -> Outcome {
    let first = data::item(container, key)?;
    let more = more.map(data::one_or_many).unwrap_or_default();
    more.iter()
        .try_fold(first, |found, key| data::item(&found, key))
        .map_err(|why| format!("under `{key}`, {why}"))
}

/// Undefined if it is missing, so that `default` can follow.
fn extract(args: &Args) -> Outcome {
    let container = args.value("container");
    if !data::is_iterable(&container) {
        return Err(data::expected("a map or a list to extract from", &container));
    }
    Ok(follow(&container, &args.subject, args.optional("morekeys")).unwrap_or_default())
}

fn select(args: &Args, wanted: bool) -> Outcome {
    let mut test = delegate(args)?;
    if let Some((name, _)) = test {
        (args.builtins.require_test)(name)?;
    }
    let is_guard = test.as_ref().is_some_and(|(name, _)| catches_missing(name));
    let mut kept = Vec::new();
    for item in args.items()? {
        let tested = match attribute_or_item(args, &item) {
            Err(_) if is_guard => Value::UNDEFINED,
            tested => tested?,
        };
        let passes = match &mut test {
            Some((name, arguments)) => {
                arguments[0] = tested;
                (args.builtins.perform_test)(name, arguments)?
            }
            None => tested.is_true(),
        };
        if passes == wanted {
            kept.push(item);
        }
    }
    Ok(kept.into())
}
