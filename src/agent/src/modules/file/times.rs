use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use super::Args;
use crate::host::{Context, OrFail, Result};

const PRESERVE: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT };
const NOW: Timespec = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };

/// The times that a step asks for.
pub(super) struct Times(Timestamps);

impl Times {
    pub fn new(args: &Args, touch: bool) -> Result<Self> {
        let parse = |name: &str, text: Option<&str>, format: &str| match text {
            Some("now") => Ok(NOW),
            None if touch => Ok(NOW),
            Some("preserve") | None => Ok(PRESERVE),
            Some(text) => jiff::fmt::strtime::parse(format, text)
                .and_then(|parts| Ok(parts.to_date()?.to_datetime(parts.to_time()?)))
                .and_then(|time| time.to_zoned(jiff::tz::TimeZone::system()))
                .map(|time| Timespec { tv_sec: time.timestamp().as_second(), tv_nsec: 0 })
                .map_err(|_| {
                    format!("`{name}` must be now, preserve or a time in the format {format}, not `{text}`")
                }),
        };
        Ok(Self(Timestamps {
            last_access: parse("access_time", args.access_time.as_deref(), &args.access_time_format)?,
            last_modification: parse(
                "modification_time",
                args.modification_time.as_deref(),
                &args.modification_time_format,
            )?,
        }))
    }

    /// Says whether that is a change.
    pub fn apply(&self, context: &Context, path: &Path, found: &Metadata) -> Result<bool> {
        let differs =
            |wanted: Timespec, seconds| wanted != PRESERVE && (wanted == NOW || wanted.tv_sec != seconds);
        let changed =
            differs(self.0.last_access, found.atime()) || differs(self.0.last_modification, found.mtime());
        if changed && !context.dry {
            let flags = if found.is_symlink() { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
            rustix::fs::utimensat(CWD, path, &self.0, flags).or_cannot("set the times of", path)?;
        }
        Ok(changed)
    }
}
