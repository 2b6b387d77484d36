use std::path::Path;

use super::Args;
use crate::host::http::{self, Url};
use crate::host::{Context, Result};
use crate::shared::Algorithm;

/// The hash that a download must have.
pub struct Expected {
    algorithm: Algorithm,
    hash: String,
}

impl Expected {
    pub fn of(context: &Context, args: &Args, url: &Url) -> Result<Option<Self>> {
        let old_form =
            args.sha256sum.as_ref().filter(|hash| !hash.is_empty()).map(|hash| format!("sha256:{hash}"));
        let Some(given) = args.checksum.clone().filter(|text| !text.is_empty()).or(old_form) else {
            return Ok(None);
        };
        let (name, rest) = given.split_once(':').unwrap_or(("", &given));
        let algorithm = Algorithm::named(&name.trim().to_lowercase())
            .ok_or("`checksum` must start with md5, sha1, sha224, sha256, sha384 or sha512, and a colon")?;
        let mut hash = rest.trim().to_owned();
        if http::is_url(&hash) {
            let mut response = args.client(context).send(args.request(&hash)?)?.successful()?;
            let (list, path) = (response.bytes()?, url.path());
            let name = path.rsplit('/').next().unwrap_or_default();
            let found = listed(&String::from_utf8_lossy(&list), name).map(str::to_owned);
            hash = found.ok_or_else(|| format!("{} has no checksum for {name}", response.url))?;
        }
        if hash.is_empty() || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(format!("the checksum {hash:?} is not hexadecimal").into());
        }
        Ok(Some(Self { algorithm, hash: hash.to_lowercase() }))
    }

    /// The hash that the file has instead, if it differs.
    pub fn mismatch(&self, context: &Context, path: &Path) -> Result<Option<String>> {
        let found = self.algorithm.of_file(context, path)?;
        Ok((found != self.hash).then(|| format!("its {} is {found}, not {}", self.algorithm, self.hash)))
    }
}

/// A list is one bare hash, or has lines of `HASH  NAME`, `HASH *NAME` or `SHA256 (NAME) = HASH`.
fn listed<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    let list = list.trim();
    if !list.contains(char::is_whitespace) {
        return Some(list);
    }
    let entries = list.lines().filter_map(|line| match line.rsplit_once(") = ") {
        Some((front, hash)) => Some((hash.trim(), front.split_once('(')?.1)),
        None => line.trim().split_once(char::is_whitespace),
    });
    let mut entries =
        entries.map(|(hash, file)| (hash, file.trim_start_matches([' ', '*']).trim_start_matches("./")));
    entries.find(|(_, file)| *file == name).map(|(hash, _)| hash)
}

#[cfg(test)]
mod tests {
    use super::listed;

    #[test]
    fn a_list_gives_the_hash_of_the_file_named() {
        let list = "01  a.tar\n02 *b c\r\n03  ./d\nSHA256 (e) = 04\n";
        let found = ["a.tar", "b c", "d", "e", "tar"].map(|name| listed(list, name));
        assert_eq!(found, [Some("01"), Some("02"), Some("03"), Some("04"), None]);
        assert_eq!(listed("05\n", "any"), Some("05"));
    }
}
