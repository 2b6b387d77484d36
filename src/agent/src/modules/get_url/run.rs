use std::fs::Metadata;
use std::path::Path;
use std::time::Instant;

use hyper::StatusCode;

use super::expected::Expected;
use super::{Args, Downloaded};
use crate::host::files::{Content, Writer, paths};
use crate::host::http::Response;
use crate::host::{Context, Done, Failure, OrFail, Result, Run};
use crate::parallel::both;
use crate::shared::Algorithm;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Downloaded>> {
        let writer = self.writer(context, self.mode.as_ref())?;
        let (dest, mut request) = (paths::require("dest", &self.dest)?, self.request(&self.url)?);
        let is_directory = dest.is_dir() || paths::ends_in_slash(dest);
        paths::require_parent(&if is_directory { dest.join("file") } else { dest.into() })?;
        let expected = Expected::of(context, &self, &request.url)?;
        let current = if is_directory { None } else { paths::inspect_file(dest)? };
        let mut result = Downloaded {
            dest: dest.into(),
            url: request.url.to_string(),
            state: "file".into(),
            ..Downloaded::default()
        };

        let mut must_differ = current.is_none() && !is_directory;
        match (&current, &expected) {
            (Some(current), Some(expected)) => {
                must_differ = expected.mismatch(context, dest)?.is_some();
                if !must_differ && !self.force {
                    result.msg = "file already exists".into();
                    return keep(context, &writer, current, result);
                }
            }
            (Some(current), None) if !self.force => request.set("if-modified-since", &http_date(current)?)?,
            _ => {}
        }
        if context.dry && must_differ && !context.diff {
            return Ok(Done::unknown(true));
        }

        let started = Instant::now();
        let mut response = self.client(context).send(request)?;
        (result.status_code, result.msg) = (Some(response.status.as_u16()), response.summary());
        match current {
            Some(current) if response.status == StatusCode::NOT_MODIFIED && expected.is_none() => {
                keep(context, &writer, &current, result)
            }
            _ if response.status.is_success() => {
                result.dest.extend(is_directory.then(|| response.file_name()));
                let file = self.receive(context, &mut response, expected.as_ref())?;
                result.elapsed = started.elapsed().as_secs();
                install(context, &writer, file.path(), result)
            }
            _ => Err(response.refusal().with_result(&serde_json::json!({"status_code": result.status_code}))),
        }
    }
}

impl Args {
    fn receive(
        &self,
        context: &Context,
        response: &mut Response,
        expected: Option<&Expected>,
    ) -> Result<tempfile::NamedTempFile> {
        let file = response.save(context, self.tmp_dest.as_deref())?;
        match expected.map(|expected| expected.mismatch(context, file.path())).transpose()?.flatten() {
            Some(why) => Err(Failure::new(format!("{} has the wrong checksum: {why}", response.url))),
            None => Ok(file),
        }
    }
}

fn keep(
    context: &Context,
    writer: &Writer,
    current: &Metadata,
    result: Downloaded,
) -> Result<Done<Downloaded>> {
    let written = writer.keep(context, &result.dest, current)?;
    Ok(Downloaded { size: current.len(), ..result }.after(context, written))
}

fn install(
    context: &Context,
    writer: &Writer,
    file: &Path,
    mut result: Downloaded,
) -> Result<Done<Downloaded>> {
    // MD5 alone takes longer than the other hashes together.
    let (md5sum, content) = both(
        paths::inspect_file(file)?.map_or(0, |file| file.len()),
        || Algorithm::Md5.of_file(context, file),
        || {
            result.checksum_src = Some(Algorithm::Sha1.of_file(context, file)?);
            result.checksum_dest =
                result.dest.is_file().then(|| Algorithm::Sha1.of_file(context, &result.dest).ok()).flatten();
            Content::file(context, file)
        },
    )
    .or_fail("cannot hash the download")?;
    let content = content?;
    (result.size, result.md5sum) = (content.size, Some(md5sum?));
    let written = writer.install(context, &result.dest, &content)?;
    Ok(result.after(context, written))
}

fn http_date(of: &Metadata) -> Result<String> {
    let time = jiff::Timestamp::try_from(of.modified().or_fail("cannot tell the age of `dest`")?);
    Ok(time.or_fail("cannot tell the age of `dest`")?.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string())
}
