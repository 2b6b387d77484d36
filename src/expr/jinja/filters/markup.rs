use crate::expr::jinja::args::{Args, Rows};
use crate::expr::jinja::data::{self, Outcome};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("escape|e|forceescape -> string", |args| Ok(escaped(&args.string()?).into()), "Escaped for HTML or XML."),
    ("safe", |args| Ok(args.subject.clone()), "The value itself; nothing is ever escaped unasked."),
    ("striptags -> string", striptags, "Without tags and comments, on one line. Numbered entities and XML's five named ones are decoded."),
    ("xmlattr(autospace=true) -> string", xmlattr, "A map as XML attributes, without those that are `none`."),
];

const NAMED: [(&str, char); 5] = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];

fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")];
    entities.iter().fold(text.into(), |text, (special, entity)| text.replace(*special, entity))
}

fn striptags(args: &Args) -> Outcome {
    let bare = without(&without(&args.string()?, "<!--", "-->"), "<", ">");
    let line = bare.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut pieces = line.split('&');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let decoded = piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest)));
        let (character, rest) = decoded.unwrap_or(('&', piece));
        text.push(character);
        text.push_str(rest);
    }
    Ok(text.into())
}

fn without(mut text: &str, opener: &str, closer: &str) -> String {
    let mut kept = String::new();
    while let Some((before, inside)) = text.split_once(opener)
        && let Some((_, after)) = inside.split_once(closer)
    {
        kept.push_str(before);
        text = after;
    }
    kept + text
}

fn entity(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return NAMED.iter().find(|(known, _)| *known == name).map(|(_, character)| *character);
    };
    let (digits, base) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, base).ok()?)
}

fn xmlattr(args: &Args) -> Outcome {
    let mut attributes = Vec::new();
    for (name, value) in data::map(&args.subject)?.iter().filter(|(_, value)| !value.is_none()) {
        let name = data::text(name)?;
        if name.contains(|character: char| character.is_whitespace() || "/>=".contains(character)) {
            return Err(format!("`{name}` cannot be the name of an attribute"));
        }
        attributes.push(format!("{}=\"{}\"", escaped(&name), escaped(&data::text(value)?)));
    }
    let lead = if args.flag("autospace") && !attributes.is_empty() { " " } else { "" };
    Ok(format!("{lead}{}", attributes.join(" ")).into())
}
