//! The host's Python, which rollplay itself does not need.

use serde_json::Value;

use super::records::{Python, PythonVersion};
use super::software::says;
use crate::host::{Context, platform};

/// Python 2 can run it too. To import `ssl` would take longer than all the rest.
const QUESTION: &str = "import sys
sys.path = [path for path in sys.path if path] # not the working directory
import json
try:
    import _ssl
except ImportError:
    _ssl = None
name = sys.implementation.name if sys.version_info[0] > 2 else sys.subversion[0]
print(json.dumps([sys.executable, name, bool(_ssl), sys.version.split()[0]] + list(sys.version_info)))";

/// The first that answers, with its path. A version manager's shim may not.
pub fn discover(context: &Context) -> Option<(String, (Python, String))> {
    let found = platform::PYTHONS.iter().filter_map(|name| platform::find_program(context, name));
    found
        .map(|path| path.display().to_string())
        .find_map(|path| Some((path.clone(), describe(context, &path)?)))
}

/// With its version as text. The interpreter may be several words, as in `/usr/bin/env python3`.
pub fn describe(context: &Context, interpreter: &str) -> Option<(Python, String)> {
    let mut words = interpreter.split_whitespace();
    let program = words.next()?;
    let arguments: Vec<_> = words.chain(["-c", QUESTION]).collect();
    let answer: Vec<Value> = serde_json::from_str(&says(context, program, &arguments)?).ok()?;
    let text = |index: usize| Some(answer.get(index)?.as_str()?.to_owned());
    let number = |index: usize| answer.get(index)?.as_u64();
    let version = PythonVersion {
        major: number(4)?,
        minor: number(5)?,
        micro: number(6)?,
        releaselevel: text(7)?,
        serial: number(8)?,
    };
    let python = Python {
        executable: text(0)?,
        r#type: text(1)?,
        has_sslcontext: answer.get(2)?.as_bool()?,
        version,
        version_info: answer.get(4..)?.to_vec(),
    };
    Some((python, text(3)?))
}
