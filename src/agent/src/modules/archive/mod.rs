#[cfg(feature = "host")]
mod pack;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::Mode;

crate::module! {
    /// Packs files on the host into an archive there, or compresses a single file.
    ///
    /// The archive is built in `$TMPDIR`, and replaces `dest` in one step if it differs.
    name: "archive",
    effect: Changes,
    params: Args {
        /// Files, directories or shell patterns. Names in the archive start below the directory that they
        /// share. Of a directory with a trailing `/`, only the content is taken.
        path: Vec<PathBuf>,
        /// The archive. For a single file, the default is its path with the format added.
        dest: Option<PathBuf>,
        /// `gz`, `bz2`, `xz` and `zst` are compressed tar. The last three need that program on the host.
        format: Format = "gz",
        /// Put even a single file in a tar archive, instead of only compressing it.
        force_archive: bool = false,
        /// Paths or shell patterns to leave out, with all that is below them.
        exclude_path: Option<Vec<PathBuf>>,
        /// Shell patterns for names, or for paths inside the archive, to leave out.
        exclusion_patterns: Option<Vec<String>>,
        /// Remove what was packed. An archive with other content is then never replaced.
        remove: bool = false,
        /// The archive's mode.
        mode: Option<Mode>,
        /// Its owner, by name or ID.
        owner: Option<String>,
        /// Its group, by name or ID.
        group: Option<String>,
    },
    result: Packed {
        /// The archive.
        dest: PathBuf,
        /// The paths that it holds.
        archived: Vec<String>,
        /// Those of `path` that match nothing. The step fails only if all do.
        missing: Vec<PathBuf>,
        /// The directory that its names start from.
        arcroot: PathBuf,
        /// `archive`, `compress` for a single file, or `incomplete` if a path is missing.
        dest_state: String,
        /// `path`, with its patterns expanded.
        expanded_paths: Vec<PathBuf>,
    },
}

crate::choice! {
    pub enum Format { Gz = "gz", Bz2 = "bz2", Xz = "xz", Zst = "zst", Tar = "tar", Zip = "zip" }
}
