#[cfg(feature = "host")]
mod body;
#[cfg(feature = "host")]
mod run;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::schema::Seconds;
use crate::shared::requesting_module;

requesting_module! {
    attributing_module,
    head: {
        /// Makes an HTTP request from the host. Only writing `dest` counts as a change.
        ///
        /// A dry run sends GET, HEAD and OPTIONS, and another method only if the step is `readonly`.
        name: "uri",
        effect: Changes,
        transfer: Upload,
        rules: [AtMostOne(&["body", "src"])],
    },
    params: {
        /// An `http` or `https` URL.
        url: String,
        /// The method.
        method: String = "GET",
        /// The statuses that count as success. -1 stands for no answer.
        status_code: Vec<i32> = [200],
        /// What to send: text, or a value for `body_format` to encode.
        body: Option<Value>,
        /// How `body` is encoded, which also sets `Content-Type`.
        body_format: Format = "raw",
        /// A file of up to 256 MiB to send, on the controller.
        src: Option<PathBuf>,
        /// `src`, and the files that a multipart body names, are on the host.
        remote_src: bool = false,
        /// Give `content`.
        return_content: bool = false,
        /// Store a successful answer in this file or directory.
        dest: Option<PathBuf>,
        /// Do nothing if this path exists.
        creates: Option<PathBuf>,
        /// Do nothing unless this path exists.
        removes: Option<PathBuf>,
        /// `safe` follows the redirections of GET and HEAD, and `urllib2` also those that make a POST a GET.
        follow_redirects: Following = "safe",
        /// How long the server may take to start its answer, and to send each piece of it.
        timeout: Seconds = 30s,
        /// Ask caches for a fresh copy.
        force: bool = false,
        /// Connect to this socket, whatever host the URL names.
        unix_socket: Option<PathBuf>,
        /// Write `dest` in place if it cannot be replaced.
        unsafe_writes: bool = false,
    },
    result: Answer {
        /// The HTTP status. It is -1 without an answer, and 0 if `creates` or `removes` ruled the request out.
        status: i32,
        /// How it went, in words.
        msg: String,
        /// The URL that answered, after any redirections.
        url: String,
        /// There was a redirection.
        redirected: bool,
        /// With `return_content`, the body as text.
        content: Option<String>,
        /// The body as a value, if its type is JSON.
        json: Option<Value>,
        /// Each header, by its name in lower case and with `_` for `-`.
        headers: BTreeMap<String, String>,
        /// The header `Content-Type`.
        content_type: Option<String>,
        /// The header `Content-Length`.
        content_length: Option<String>,
        /// The header `Location`, as a whole URL.
        location: Option<String>,
        /// The cookies that were set.
        cookies: BTreeMap<String, String>,
        /// The same, as the value for a `Cookie` header.
        cookies_string: String,
        /// The file that `dest` led to.
        path: Option<PathBuf>,
    },
}

crate::choice! {
    pub enum Format { Raw = "raw", Json = "json", Form = "form-urlencoded", Multipart = "form-multipart" }
}

crate::choice! {
    pub enum Following { Safe = "safe", All = "all" | "yes", None = "none" | "no", AsBrowsers = "urllib2" }
}
