//! What a web server answers. The controller's curl asks, so that no HTTP client or TLS is linked in.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::Command;

use crate::expr::directory::Directory;
use crate::expr::jinja::args::Args;
use crate::expr::jinja::data::{self, Outcome};
use crate::expr::jinja::filters::convert;
use crate::expr::jinja::pipe::capture;
use crate::expr::jinja::render_limits::off_the_clock;
use crate::value::Value;

pub fn url(address: &str, args: &Args, directory: &Directory) -> Outcome<Vec<Value>> {
    if !["http://", "https://"].iter().any(|scheme| address.starts_with(scheme)) {
        return Err(format!("`{address}` starts with neither http:// nor https://"));
    }
    // They may hold a secret, and anyone can read a process's arguments.
    let settings = settings(address, args, directory)?;
    let file = tempfile::NamedTempFile::new()
        .and_then(|mut file| file.write_all(settings.as_bytes()).map(|()| file))
        .map_err(|error| format!("cannot write curl's settings to a temporary file: {error}"))?;
    let mut curl = Command::new("curl");
    curl.args(["--disable", "--silent", "--show-error", "--fail", "--globoff", "--location"]);
    curl.args(["--proto", "=http,https", "--config"]).arg(file.path());
    let timeout = convert::duration(&args.value("timeout"))?;
    let (text, _) = off_the_clock(|| capture(curl, "curl", timeout))?;
    if !args.flag("split_lines") {
        return Ok(vec![text.into()]);
    }
    data::check_length(text.lines().count())?;
    Ok(text.lines().map(Value::from).collect())
}

/// As curl's `--config` takes them.
fn settings(address: &str, args: &Args, directory: &Directory) -> Outcome<String> {
    let mut values = vec![("url", address.to_owned()), ("user-agent", args.text("http_agent")?)];
    for (name, value) in args.optional("headers").map(data::map).transpose()?.unwrap_or_default() {
        values.push(("header", format!("{name}: {}", data::text(&value)?)));
    }
    if let Some(user) = args.optional_text("username")? {
        values.push(("user", format!("{user}:{}", args.optional_text("password")?.unwrap_or_default())));
    }
    let ca_certs = args.optional_text("ca_path")?.and_then(|path| directory.on_disk(&path));
    values.extend(ca_certs.map(|path| ("cacert", path.display().to_string())));
    values.extend((!args.flag("use_proxy")).then(|| ("noproxy", "*".to_owned())));
    let switches = [
        ("insecure\n", !args.flag("validate_certs")),
        ("anyauth\n", !args.flag("force_basic_auth")),
        ("netrc-optional\n", args.flag("use_netrc")),
    ];
    let mut text: String =
        switches.into_iter().filter_map(|(switch, is_on)| is_on.then_some(switch)).collect();
    for (name, value) in values {
        if value.contains(char::is_control) {
            return Err(format!("its {name} holds a line break or another control character"));
        }
        _ = writeln!(text, "{name} = \"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""));
    }
    Ok(text)
}
