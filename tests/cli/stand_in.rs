//! A script in the agent's place, which says whatever a test wants.

use rollplay_agent::protocol::{self, FromAgent, GREETING, Outcome, Reply};

use crate::case::Case;

/// It waits until a request holds the word `$CUE`, and then sends the file `frames`.
const AGENT: &str = r#"#!/bin/bash
eval "${BEFORE-}"
cat greeting
export LC_ALL=C
until [[ $heard == *"$CUE" ]]; do
  IFS= read -r -N1 byte || exit
  heard+=$byte
done
cat frames
eval "${AFTER-cat >/dev/null}"
"#;

impl Case {
    /// The controller's own machine passes for another platform, whose agent answers the module `cue` so.
    pub fn stand_in(self, cue: &str, frames: &[Vec<u8>]) -> Self {
        let home = self.path("").display().to_string();
        self.tool("uname", "echo Linux s390x")
            .file("rollplay-agent-s390x-unknown-linux-gnu", AGENT)
            .file("greeting", GREETING)
            .file("frames", frames.concat())
            .env("ROLLPLAY_AGENT_DIR", &home)
            .env("HOME", &home)
            .env("CUE", cue)
    }

    /// Puts a script first in `PATH`.
    pub fn tool(self, name: &str, script: &str) -> Self {
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        self.program_file(&format!("bin/{name}"), &format!("#!/bin/sh\n{script}\n")).env("PATH", &path)
    }
}

pub fn frame(message: &FromAgent) -> Vec<u8> {
    protocol::encode(message).unwrap()
}

/// A piece of the first request's download.
pub fn chunk(text: &str) -> Vec<u8> {
    frame(&FromAgent::Chunk(0, text.into()))
}

/// The answer to the first request.
pub fn done(reply: Reply) -> Vec<u8> {
    frame(&FromAgent::Done(0, Outcome::Finished(reply)))
}

pub fn changed(fields: serde_json::Value) -> Reply {
    Reply { changed: true, fields: serde_json::from_value(fields).unwrap(), ..Reply::default() }
}
