use super::Rows;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};

#[rustfmt::skip]
pub const ROWS: Rows = &[
    ("indent(width=4, first=false, blank=false) -> string", indent, "Indents each line but the first and the blank ones. `width` may be the text to indent with."),
    ("center(width=80) -> string", center, "Padded with spaces on both sides."),
    ("truncate(length=255, killwords=false, end='...', leeway=5) -> string", truncate, "Cut to `length` at the end of a word, if more than `leeway` too long."),
    ("wordwrap(width=79, break_long_words=true, wrapstring=none) -> string", wordwrap, "Wrapped at spaces."),
    ("comment(style='plain', decoration=none, beginning=none, end=none, prefix=none, postfix=none, prefix_count=1, postfix_count=1, newline='\\n') -> string", comment, "As a comment: `plain` (`#`), `c`, `cblock`, `erlang` or `xml`."),
];

fn indent(args: &Args) -> Outcome {
    let margin = match args.value("width").as_str() {
        Some(margin) => margin.to_owned(),
        None => " ".repeat(args.size("width")?),
    };
    let text = args.string()?;
    data::check_size(text.lines().count(), margin.len() + data::ITEM_BYTES)?;
    let lines = text.split('\n').enumerate().map(|(index, line)| {
        let wanted =
            if index == 0 { args.flag("first") } else { args.flag("blank") || !matches!(line, "" | "\r") };
        format!("{}{line}", if wanted { &margin } else { "" })
    });
    Ok(lines.collect::<Vec<_>>().join("\n").into())
}

pub fn center(args: &Args) -> Outcome {
    // Python puts the odd space on the left only if the width is odd.
    pad(args, |room, width| room / 2 + (room & width & 1))
}

/// `on_left` takes the room to fill and the width, and says how much of the room goes first.
pub fn pad(args: &Args, on_left: fn(usize, usize) -> usize) -> Outcome {
    let (text, width) = (args.string()?, args.size("width")?);
    let fill = args.optional_text("fillchar")?.unwrap_or_else(|| " ".into());
    if fill.chars().count() != 1 {
        return Err("`fillchar` must be one character".into());
    }
    let room = width.saturating_sub(text.chars().count());
    let left = on_left(room, width);
    Ok(format!("{}{text}{}", fill.repeat(left), fill.repeat(room - left)).into())
}

fn truncate(args: &Args) -> Outcome {
    let (text, length, end) = (args.string()?, args.size("length")?, args.text("end")?);
    let room = length.checked_sub(end.chars().count()).ok_or("`length` is less than the length of `end`")?;
    if text.chars().count() <= length + args.size("leeway")? {
        return Ok(text.into());
    }
    let kept: String = text.chars().take(room).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !args.flag("killwords")).map(|(words, _)| words);
    Ok(format!("{}{end}", whole_words.unwrap_or(&kept)).into())
}

fn wordwrap(args: &Args) -> Outcome {
    let width = args.size("width")?.max(1);
    let (text, mut lines) = (args.string()?, Vec::new());
    data::check_size(text.len() / width + text.lines().count(), data::ITEM_BYTES)?;
    for paragraph in text.lines() {
        let mut line: Vec<char> = Vec::new();
        let mut end =
            |line: &mut Vec<char>| lines.push(line.drain(..).collect::<String>().trim_end().to_owned());
        for word in paragraph.split_inclusive(' ') {
            let length = word.trim_end().chars().count();
            let is_broken = length > width && args.flag("break_long_words");
            if !is_broken && length > 0 && !line.is_empty() && line.len() + length > width {
                end(&mut line);
            }
            for letter in word.chars() {
                if is_broken && letter != ' ' && line.len() >= width {
                    end(&mut line);
                }
                line.push(letter);
            }
        }
        end(&mut line);
    }
    let newline = args.optional_text("wrapstring")?.unwrap_or_else(|| "\n".into());
    data::check_size(lines.len(), newline.len())?;
    Ok(lines.join(&newline).into())
}

fn comment(args: &Args) -> Outcome {
    let styles = [
        ("plain", ("", "# ", "")),
        ("c", ("", "// ", "")),
        ("cblock", ("/*", " * ", " */")),
        ("erlang", ("", "% ", "")),
        ("xml", ("<!--", " - ", "-->")),
    ];
    let (beginning, decoration, end) = args.choice("style", &styles)?;
    let part =
        |name: &str, usual: &str| args.optional_text(name).map(|given| given.unwrap_or_else(|| usual.into()));
    let decoration = part("decoration", decoration)?;
    let (newline, bare) = (args.text("newline")?, decoration.trim_end());
    let (beginning, prefix, postfix, end) =
        (part("beginning", beginning)?, part("prefix", bare)?, part("postfix", bare)?, part("end", end)?);
    let repeated =
        |line: String, count: usize| data::check_size(count, line.len()).map(|()| line.repeat(count));
    let text = args.string()?;
    data::check_size(text.matches(&newline).count(), decoration.len() + newline.len())?;
    // Ansible leaves the space on a last line that is empty; matching it keeps files unchanged.
    let body = format!("{decoration}{}", text.replace(&newline, &format!("{newline}{decoration}")))
        .replace(&format!("{decoration}{newline}"), &format!("{bare}{newline}"));
    let own_line = |line: &str| match line {
        _ if line.is_empty() || line == newline => line.to_owned(),
        _ => format!("{line}{newline}"),
    };
    let parts = [
        own_line(&beginning),
        repeated(own_line(&prefix), args.size("prefix_count")?)?,
        body,
        repeated(format!("{newline}{postfix}"), args.size("postfix_count")?)?,
        if end.is_empty() { end } else { format!("{newline}{end}") },
    ];
    Ok(parts.concat().into())
}
