#[cfg(feature = "host")]
mod expected;
#[cfg(feature = "host")]
mod run;

use std::path::PathBuf;

use crate::schema::Seconds;
use crate::shared::requesting_module;

requesting_module! {
    writing_module,
    head: {
        /// Downloads a file to the host.
        ///
        /// A file that exists is kept if it has the `checksum`, or without one, if the server has nothing newer.
        name: "get_url",
        transfer: None,
        rules: [AtMostOne(&["checksum", "sha256sum"])],
    },
    params: {
        /// An `http`, `https` or `file` URL.
        url: String,
        /// The file. In a directory, it gets the name that the server or the URL gives it.
        dest: PathBuf,
        /// The hash that the content must have, such as `sha256:9f86…`. After the colon there may instead be
        /// the URL of a list of hashes, such as `sha256sum` prints.
        checksum: Option<String>,
        /// A SHA-256 `checksum`, without its prefix.
        sha256sum: Option<String>,
        /// Download even if the file seems current. It is replaced only if it differs.
        force: bool = false,
        /// How long the server may take to start its answer, and to send each piece of it.
        timeout: Seconds = 10s,
        /// The directory that holds the download until it is checked. The default is `$TMPDIR`, or else `/tmp`.
        tmp_dest: Option<PathBuf>,
    },
    result: Downloaded {
        /// The file.
        dest: PathBuf,
        /// The URL, without any login.
        url: String,
        /// Always `file`.
        state: String,
        /// The file's size in bytes.
        size: u64,
        /// How it went, in words.
        msg: String,
        /// The HTTP status, if a request was made.
        status_code: Option<u16>,
        /// The SHA-1 of what was downloaded.
        checksum_src: Option<String>,
        /// The SHA-1 of the file that was there before that.
        checksum_dest: Option<String>,
        /// The MD5 of what was downloaded.
        md5sum: Option<String>,
    },
}
