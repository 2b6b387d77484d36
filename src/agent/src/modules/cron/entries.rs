//! The jobs and variables among a crontab's lines.

use super::{Args, State};
use crate::host::Result;

const MARKER: &str = "#Ansible: ";

pub fn job_name(line: &str) -> Option<&str> {
    line.strip_prefix(MARKER)
}

pub fn variable_name(line: &str) -> Option<&str> {
    let name = line.split_once('=')?.0.trim();
    (!name.is_empty() && !name.starts_with('#') && !name.contains(char::is_whitespace)).then_some(name)
}

impl Args {
    /// The line that the step wants, if any. Fails on what cron would read otherwise than it is meant.
    pub(super) fn entry(&self) -> Result<Option<String>> {
        let job = self.job.as_deref().map(|job| job.trim_matches(['\r', '\n']));
        if self.name.is_empty()
            || [self.name.as_str(), job.unwrap_or_default()].concat().contains(['\r', '\n'])
        {
            return Err("`name` and `job` must be one line each".into());
        }
        if !self.env && (self.insertafter.is_some() || self.insertbefore.is_some()) {
            return Err("`insertafter` and `insertbefore` need env=true".into());
        }
        if self.state == State::Absent {
            return Ok(None);
        }
        let job = job.ok_or("`job` is missing")?;
        if self.env {
            let line = format!("{}=\"{job}\"", self.name);
            let fits = variable_name(&line) == Some(&self.name);
            return if fits {
                Ok(Some(line))
            } else {
                Err(format!("{:?} cannot name a variable", self.name).into())
            };
        }
        let times = [&self.minute, &self.hour, &self.day, &self.month, &self.weekday].map(|time| time.trim());
        let mut words = match self.special_time {
            Some(_) if times != ["*"; 5] => {
                return Err("give `special_time` or a time and date, not both".into());
            }
            Some(special) => vec![format!("@{special}")],
            None => times.map(str::to_owned).into(),
        };
        if self.cron_file.is_some() {
            words.push(self.user.clone().ok_or("a job in `cron_file` needs `user`")?);
        }
        if let Some(word) = words.iter().find(|word| word.is_empty() || word.contains(char::is_whitespace)) {
            return Err(format!("a job's time or user must be one word, not {word:?}").into());
        }
        // With a `#` or `=`, the line would be a comment or a variable. Debian's cron drops a file for one bad line.
        let is_time = |letter: char| letter.is_ascii_alphanumeric() || "*,-/~".contains(letter);
        if let Some(time) = times.iter().find(|time| !time.chars().all(is_time)) {
            return Err(format!("{time:?} is not a time such as 5, 1-5, */10 or mon").into());
        }
        Ok(Some(format!("{}{} {job}", if self.disabled { "#" } else { "" }, words.join(" "))))
    }

    pub(super) fn edit(&self, lines: &mut Vec<String>, entry: Option<String>) -> Result<()> {
        let name_of = if self.env { variable_name } else { job_name };
        let mut place = None;
        while let Some(index) = lines.iter().rposition(|line| name_of(line) == Some(&self.name)) {
            // A job that was deleted by hand may have left its comment above another's.
            let has_job = !self.env && lines.get(index + 1).is_some_and(|next| job_name(next).is_none());
            lines.drain(index..=index + usize::from(has_job));
            place = Some(index);
        }
        let Some(entry) = entry else { return Ok(()) };
        if !self.env {
            let index = place.unwrap_or(lines.len());
            lines.splice(index..index, [format!("{MARKER}{}", self.name), entry]);
            return Ok(());
        }
        let index = match (place, self.insertafter.as_ref().or(self.insertbefore.as_ref())) {
            (Some(index), _) => index,
            (None, None) => 0,
            (None, Some(other)) => {
                let found = lines.iter().position(|line| variable_name(line) == Some(other));
                found.ok_or_else(|| format!("the crontab has no variable {other}"))?
                    + usize::from(self.insertafter.is_some())
            }
        };
        lines.insert(index, entry);
        Ok(())
    }
}
