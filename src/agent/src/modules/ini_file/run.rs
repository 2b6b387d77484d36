use std::ops::Range;

use super::line::{self, Setting};
use super::{Args, Condition, Edited, State};
use crate::host::files::Document;
use crate::host::{Context, Done, Result, Run};
use crate::schema::Text;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Edited>> {
        let writer = self.writer(context, self.mode.as_ref())?;
        self.check()?;
        let is_wanted = self.state == State::Present;
        let document = Document::open_or_create(context, &self.path, self.create && is_wanted, self.follow)?;
        if !document.exists() && !self.create {
            return Err(document.absence());
        }
        let mut lines = document.lines();
        let msg = if is_wanted { self.put(&mut lines) } else { self.remove(&mut lines) };
        let edited = Edited { path: self.path.clone(), msg: msg.unwrap_or("OK").into(), ..Edited::default() };
        if msg.is_none() && !document.exists() {
            return Ok(Done::unchanged(edited));
        }
        Ok(edited.after(context, document.save_lines(context, &writer, &lines)?))
    }
}

/// The values given either way, each once. `None` stands for an option without one.
fn given<'a>(value: Option<&'a Text>, values: Option<&'a Vec<Text>>) -> Vec<Option<&'a str>> {
    let mut given = Vec::new();
    for value in value.into_iter().chain(values.into_iter().flatten()).map(|text| Some(text.as_str())) {
        if !given.contains(&value) {
            given.push(value);
        }
    }
    given
}

/// Without values, an option is written once, alone.
fn or_bare(values: Vec<Option<&str>>) -> Vec<Option<&str>> {
    if values.is_empty() { vec![None] } else { values }
}

impl Condition {
    fn values(&self) -> Vec<Option<&str>> {
        given(self.value.as_ref(), self.values.as_ref())
    }

    fn holds_in(&self, lines: &[String]) -> bool {
        let (values, mut found) =
            (self.values(), lines.iter().filter_map(|text| line::setting(text, &self.option)));
        found.any(|setting| setting.is_active && (values.is_empty() || values.contains(&setting.value)))
    }
}

/// Each edit gives a word on the change, if it made one.
impl Args {
    fn values(&self) -> Vec<Option<&str>> {
        given(self.value.as_ref(), self.values.as_ref())
    }

    fn section(&self) -> Option<&str> {
        self.section.as_deref().map(str::trim).filter(|name| !name.is_empty())
    }

    fn option(&self) -> Option<&str> {
        self.option.as_deref().filter(|name| !name.is_empty())
    }

    fn check(&self) -> Result<()> {
        let values = self.values();
        let conditions =
            self.section_has_values.iter().flat_map(|it| it.values().into_iter().chain([Some(&*it.option)]));
        let mut texts = values.iter().copied().chain([self.section(), self.option()]).chain(conditions);
        if texts.any(|text| text.is_some_and(|text| text.contains(['\r', '\n']))) {
            return Err("a section, option or value cannot span lines; `blockinfile` writes several".into());
        }
        if self.state == State::Absent {
            return Ok(());
        }
        if let Some(name) =
            self.section().filter(|name| line::section_name(&format!("[{name}]")) != Some(name))
        {
            return Err(format!("[{name}] would be read as another section").into());
        }
        let Some(option) = self.option() else { return Ok(()) };
        if values.is_empty() && !self.allow_no_value {
            return Err("`option` needs `value` or `values`, or else allow_no_value=true".into());
        }
        if or_bare(values).into_iter().any(|value| line::section_name(&self.written(option, value)).is_some())
        {
            return Err(format!("the line of the option {option:?} would be read as a section").into());
        }
        Ok(())
    }

    /// The lines after the section's header.
    fn find(&self, lines: &[String]) -> Option<Range<usize>> {
        let end_from =
            |start| (start..lines.len()).find(|&index| line::section_name(&lines[index]).is_some());
        let body = |start| start..end_from(start).unwrap_or(lines.len());
        let Some(name) = self.section() else { return Some(body(0)) };
        let headers = (0..lines.len()).filter(|&index| line::section_name(&lines[index]) == Some(name));
        let mut bodies = headers.map(|header| body(header + 1));
        bodies.find(|body| self.section_has_values.iter().all(|it| it.holds_in(&lines[body.clone()])))
    }

    fn written(&self, option: &str, value: Option<&str>) -> String {
        let equals = if self.no_extra_spaces { "=" } else { " = " };
        value.map_or(option.to_owned(), |value| format!("{option}{equals}{value}"))
    }

    fn put(&self, lines: &mut Vec<String>) -> Option<&'static str> {
        let Some(body) = self.find(lines) else { return Some(self.add_section(lines)) };
        let mut section = lines[body.clone()].to_vec();
        let msg = self.set(&mut section, self.option()?);
        let changed = section != lines[body.clone()];
        lines.splice(body, section);
        changed.then_some(msg)
    }

    fn add_section(&self, lines: &mut Vec<String>) -> &'static str {
        if lines.is_empty() {
            // As in Ansible, so that the same task gives the same file.
            lines.push(String::new());
        }
        lines.push(format!("[{}]", self.section().unwrap_or_default()));
        for condition in self.section_has_values.iter().filter(|it| Some(&*it.option) != self.option()) {
            let values = or_bare(condition.values());
            lines.extend(values.into_iter().map(|value| self.written(&condition.option, value)));
        }
        let Some(option) = self.option() else { return "only section added" };
        let mut section = Vec::new();
        self.set(&mut section, option);
        lines.append(&mut section);
        "section and option added"
    }

    fn set(&self, section: &mut Vec<String>, option: &str) -> &'static str {
        let mut missing = or_bare(self.values());
        let mut spare = Vec::new();
        // An active line keeps its value before a comment that has the same one may take it.
        for active in [true, false].into_iter().filter(|active| *active || self.modify_inactive_option) {
            for (index, text) in section.iter_mut().enumerate() {
                let Some(Setting { value, .. }) =
                    line::setting(text, option).filter(|it| it.is_active == active)
                else {
                    continue;
                };
                match missing.iter().position(|wanted| wanted.map(str::trim_start) == value) {
                    Some(place) if active && self.ignore_spaces => _ = missing.remove(place),
                    Some(place) => *text = self.written(option, missing.remove(place)),
                    None if self.exclusive => spare.push(index),
                    None => {}
                }
            }
        }
        spare.sort_unstable();
        let reused = spare.len().min(missing.len());
        for (index, value) in spare.drain(..reused).zip(missing.drain(..reused)) {
            section[index] = self.written(option, value);
        }
        for index in spare.into_iter().rev() {
            section.remove(index);
        }
        let end = section.iter().rposition(|text| !line::is_idle(text)).map_or(0, |last| last + 1);
        section.splice(end..end, missing.iter().map(|value| self.written(option, *value)));
        if missing.is_empty() { "option changed" } else { "option added" }
    }

    fn remove(&self, lines: &mut Vec<String>) -> Option<&'static str> {
        let count = lines.len();
        let Some(option) = self.option() else {
            while let Some(body) = self.section().and_then(|_| self.find(lines)) {
                lines.drain(body.start - 1..body.end);
            }
            return (lines.len() < count).then_some("section removed");
        };
        let (body, values) = (self.find(lines)?, self.values());
        let goes = |it: Setting| it.is_active && (self.exclusive || values.contains(&it.value));
        let kept = lines[body.clone()].iter().filter(|text| !line::setting(text, option).is_some_and(goes));
        let kept: Vec<_> = kept.cloned().collect();
        lines.splice(body, kept);
        (lines.len() < count).then_some("option changed")
    }
}
