//! Finds the newest patch releases at a URL that cannot be listed, as GitHub's downloads cannot.

use hyper::StatusCode;

use crate::host::http::{Client, Request};
use crate::host::{Context, Result};
use crate::modules::etcdctl::Answer;

/// A mirror may lack some releases, so the search upwards goes past this many that are missing.
const GAP: u32 = 3;
/// Ends the search at a server that claims to have everything.
const MOST_PATCHES: u32 = 200;

pub fn newest(context: &Context, url: &str, starts: &[String]) -> Result<Answer> {
    let mut versions = Vec::new();
    for start in starts {
        let parts = start.rsplit_once('.').and_then(|(minor, patch)| Some((minor, patch.parse().ok()?)));
        let (minor, patch) = parts.ok_or_else(|| format!("`{start}` is not a release, such as 3.5.16"))?;
        let exists =
            |patch| has(context, &format!("{}/v{minor}.{patch}/SHA256SUMS", url.trim_end_matches('/')));
        versions.extend(search(patch, exists)?.map(|patch| format!("{minor}.{patch}")));
    }
    Ok(Answer { versions: Some(versions), ..Answer::default() })
}

fn search(start: u32, exists: impl Fn(u32) -> Result<bool>) -> Result<Option<u32>> {
    let (start, mut newest) = (start.min(MOST_PATCHES), None);
    for patch in start..=MOST_PATCHES {
        if patch > newest.unwrap_or(start) + GAP {
            break;
        }
        if exists(patch)? {
            newest = Some(patch);
        }
    }
    for patch in (0..start).rev() {
        if newest.is_some() {
            break;
        }
        newest = exists(patch)?.then_some(patch);
    }
    Ok(newest)
}

fn has(context: &Context, url: &str) -> Result<bool> {
    if let Some(path) = url.strip_prefix("file://") {
        return Ok(std::path::Path::new(path).exists());
    }
    let response = Client::new(context).send(Request::get(url)?)?;
    // S3 forbids what it does not have.
    let is_missing = [StatusCode::NOT_FOUND, StatusCode::FORBIDDEN].contains(&response.status);
    if is_missing { Ok(false) } else { response.successful().map(|_| true) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_newest_is_found_above_or_below_the_start() {
        for (held, newest) in [(&[33, 34, 37][..], Some(37)), (&[2, 16], Some(16)), (&[], None)] {
            assert_eq!(super::search(33, |patch| Ok(held.contains(&patch))).unwrap(), newest);
        }
    }
}
