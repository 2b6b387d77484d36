//! A personal package archive on Launchpad.

use serde_json::Value;

use crate::host::platform::Distribution;
use crate::host::{Context, OrFail, Result, Run, http};
use crate::modules::apt_key;

pub struct Ppa {
    owner: String,
    archive: String,
    codename: String,
}

impl Ppa {
    /// `None` if it is an ordinary line.
    pub fn parse(repo: &str, codename: Option<&str>) -> Result<Option<Self>> {
        let Some(path) = repo.trim().strip_prefix("ppa:") else { return Ok(None) };
        let (owner, archive) = path.split_once('/').unwrap_or((path, "ppa"));
        let codename = codename.map_or_else(|| Distribution::detect().release, str::to_owned);
        for name in [owner, archive, &codename] {
            let is_allowed = |it: char| it.is_ascii_alphanumeric() || "+-._".contains(it);
            if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_allowed) {
                return Err(format!("{name:?} cannot be a PPA's owner, name or release").into());
            }
        }
        Ok(Some(Self { owner: owner.into(), archive: archive.into(), codename }))
    }

    pub fn source(&self) -> String {
        let Self { owner, archive, codename } = self;
        format!("deb https://ppa.launchpadcontent.net/{owner}/{archive}/ubuntu {codename} main")
    }

    pub fn name(&self) -> String {
        format!("ppa {} {} {}", self.owner, self.archive, self.codename)
    }

    /// Launchpad tells the whole fingerprint, so the key server need not be trusted.
    pub fn trust(&self, context: &Context, validate_certs: bool) -> Result<()> {
        let url = format!("https://api.launchpad.net/1.0/~{}/+archive/{}", self.owner, self.archive);
        let answer: Value = serde_json::from_str(&http::text(context, &url, validate_certs)?)
            .or_fail("Launchpad's answer is not JSON")?;
        let fingerprint = answer["signing_key_fingerprint"].as_str().ok_or("the PPA has no signing key")?;
        let keyserver = Some("hkp://keyserver.ubuntu.com:80".to_owned());
        apt_key::Args { id: Some(fingerprint.to_owned()), keyserver, validate_certs, ..Default::default() }
            .run(context)
            .map(drop)
    }
}
