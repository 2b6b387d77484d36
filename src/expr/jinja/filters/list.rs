use super::Rows;
use super::select::attribute_or_item;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::operators::arithmetic;
use crate::syntax::Arithmetic;
use crate::value::{self, Duration, Value};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("length|count", length, "The number of items, keys or characters."),
    ("first", |args| Ok(args.items()?.into_iter().next().unwrap_or_default()), "The first item; undefined if there is none."),
    ("last", |args| Ok(args.items()?.pop().unwrap_or_default()), "The last item; undefined if there is none."),
    ("join(d='', attribute=none)", join, "The items as text, with `d` between them."),
    ("reverse", reverse, "A list or a string backwards."),
    ("sum(attribute=none, start=0)", sum, "The total of numbers or durations or, with `start=[]`, of lists."),
    ("accumulate", accumulate, "The sum of the items up to each."),
    ("flatten(levels=none, skip_nulls=true)", flatten, "With nested lists replaced by their items."),
    ("zip(*others, strict=false)", |args| zip(args, Iterator::min), "Lists of the items at each position, until one list ends. With `strict`, all must be of one length."),
    ("zip_longest(*others, fillvalue=none)", |args| zip(args, Iterator::max), "As `zip`, until every list ends."),
    ("product(*others, repeat=1)", product, "Every way to pick one item from each list."),
    ("combinations(set_size)", |args| arrangements(args, "set_size", false), "Every way to pick `set_size` items, in the list's order."),
    ("permutations(length=none)", |args| arrangements(args, "length", true), "Every order of `length` of the items, or of all."),
    ("batch(linecount, fill_with=none)", batch, "Cut into lists of `linecount` items."),
    ("slice(slices, fill_with=none)", slice, "Cut into `slices` lists."),
    ("subelements(path, skip_missing=false)", subelements, "Pairs each item with each element of its list at `path`."),
];

fn length(args: &Args) -> Outcome {
    match args.subject.len() {
        Some(length) => Ok(length.into()),
        None if data::is_iterable(&args.subject) => Ok(args.items()?.len().into()),
        None => Err(data::expected("a list, a map or a string", &args.subject)),
    }
}

fn join(args: &Args) -> Outcome {
    let items =
        args.items()?.iter().map(|item| attribute_or_item(args, item)).collect::<Outcome<Vec<_>>>()?;
    super::text::join(&items, &args.text("d")?)
}

fn reverse(args: &Args) -> Outcome {
    match args.subject.as_str() {
        Some(text) => Ok(text.chars().rev().collect::<String>().into()),
        None => Ok(args.items()?.into_iter().rev().collect()),
    }
}

fn sum(args: &Args) -> Outcome {
    let items =
        args.items()?.iter().map(|item| attribute_or_item(args, item)).collect::<Outcome<Vec<_>>>()?;
    let start = match (args.given("start"), items.first().and_then(Duration::of)) {
        (None, Some(_)) => Duration { millis: 0 }.into(),
        _ => args.value("start"),
    };
    // Adding them one by one would copy the total each time.
    if let Some(lists) = std::iter::once(&start).chain(&items).map(value::items).collect::<Option<Vec<_>>>() {
        return Ok(lists.concat().into());
    }
    if start.as_str().is_some() && items.iter().all(|item| item.as_str().is_some()) {
        return data::concatenate(std::iter::once(&start).chain(&items).map(data::text), "");
    }
    items.iter().try_fold(start, |total, item| arithmetic(&total, Arithmetic::Add, item))
}

fn flatten(args: &Args) -> Outcome {
    fn gather(items: Vec<Value>, levels: usize, skip_nulls: bool, flat: &mut Vec<Value>) {
        for item in items {
            match value::items(&item).filter(|_| levels > 0) {
                Some(inner) => gather(inner, levels - 1, skip_nulls, flat),
                None if skip_nulls && (item.is_none() || matches!(item.as_str(), Some("None" | "null"))) => {}
                None => flat.push(item),
            }
        }
    }
    let mut flat = Vec::new();
    gather(data::list(&args.subject)?, args.limit("levels")?, args.flag("skip_nulls"), &mut flat);
    Ok(flat.into())
}

fn all_lists(args: &Args) -> Outcome<Vec<Vec<Value>>> {
    std::iter::once(&args.subject).chain(&args.rest).map(data::iterate).collect()
}

fn zip(args: &Args, length: fn(std::vec::IntoIter<usize>) -> Option<usize>) -> Outcome {
    let lists = all_lists(args)?;
    let length = length(lists.iter().map(Vec::len).collect::<Vec<_>>().into_iter()).unwrap_or(0);
    if args.flag("strict") && lists.iter().any(|list| list.len() != length) {
        return Err("the lists differ in length".into());
    }
    data::check_size(length, lists.len() * data::ITEM_BYTES)?;
    let fill = args.value("fillvalue");
    Ok((0..length)
        .map(|index| lists.iter().map(|list| list.get(index).unwrap_or(&fill)).collect::<Value>())
        .collect())
}

fn accumulate(args: &Args) -> Outcome {
    let mut sum: Option<Value> = None;
    data::gather(args.items()?.into_iter().map(|item| {
        let next = sum.as_ref().map_or(Ok(item.clone()), |sum| arithmetic(sum, Arithmetic::Add, &item))?;
        Ok(sum.insert(next).clone())
    }))
}

fn product(args: &Args) -> Outcome {
    let lists = all_lists(args)?;
    let factors = || std::iter::repeat_n(&lists, args.size("repeat").unwrap_or(0)).flatten();
    let width = lists.len().saturating_mul(args.size("repeat")?);
    data::check_length(width)?;
    let count = factors().fold(1_usize, |count, list| count.saturating_mul(list.len()));
    data::check_length(count)?;
    data::check_size(count, width * size_of::<Value>())?;
    let row = |mut index: usize| {
        let picks = factors().rev().map(|list| {
            let pick = &list[index % list.len()];
            index /= list.len();
            pick
        });
        picks.collect::<Vec<_>>().into_iter().rev().collect::<Value>()
    };
    Ok((0..count).map(row).collect())
}

fn arrangements(args: &Args, size: &str, in_any_order: bool) -> Outcome {
    let items = args.items()?;
    let size = args.optional(size).map_or(Ok(items.len()), |_| args.size(size))?;
    data::check_size(size, size)?;
    let mut picks: Vec<Vec<usize>> = if size > items.len() { vec![] } else { vec![vec![]] };
    for picked in 0..size.min(items.len()) {
        let mut longer = Vec::new();
        for pick in &picks {
            // In order, a pick must leave enough items for those after it.
            let after = pick.last().map_or(0, |last| last + 1)..items.len() - (size - picked - 1);
            for next in if in_any_order { 0..items.len() } else { after }.filter(|next| !pick.contains(next))
            {
                data::check_length(longer.len() + 1)?;
                data::check_size(longer.len() + 1, size * data::ITEM_BYTES)?;
                longer.push([pick.as_slice(), &[next]].concat());
            }
        }
        picks = longer;
    }
    Ok(picks.iter().map(|pick| pick.iter().map(|index| &items[*index]).collect::<Value>()).collect())
}

fn positive(args: &Args, name: &str) -> Outcome<usize> {
    Some(args.size(name)?).filter(|size| *size > 0).ok_or_else(|| format!("`{name}` must be at least 1"))
}

fn filled(args: &Args, mut items: Vec<Value>, length: usize) -> Value {
    if let Some(fill) = args.optional("fill_with") {
        items.resize(length, fill.clone());
    }
    items.into()
}

fn batch(args: &Args) -> Outcome {
    let size = positive(args, "linecount")?;
    Ok(args.items()?.chunks(size).map(|chunk| filled(args, chunk.to_vec(), size)).collect())
}

fn slice(args: &Args) -> Outcome {
    let (slices, mut items) = (positive(args, "slices")?, args.items()?.into_iter());
    let (shorter, longer_ones) = (items.len() / slices, items.len() % slices);
    let next = |index| {
        filled(args, items.by_ref().take(shorter + usize::from(index < longer_ones)).collect(), shorter + 1)
    };
    Ok((0..slices).map(next).collect())
}

fn subelements(args: &Args) -> Outcome {
    let mut pairs = Vec::new();
    for item in super::map::items_or_values(&args.subject)? {
        let steps = data::one_or_many(&args.value("path"));
        let elements = match steps.iter().try_fold(item.clone(), |found, step| data::attribute(&found, step))
        {
            Err(_) if args.flag("skip_missing") => continue,
            found => data::list(&found?)?,
        };
        pairs.extend(elements.into_iter().map(|element| Value::from_iter([item.clone(), element])));
    }
    Ok(pairs.into())
}
