//! Builds one request, plays the controller's part in it, and checks the reply.

use rollplay_agent::protocol::{FromAgent, Outcome, Reply, Request, RequestId, ToAgent};
use serde_json::Value;

use crate::host::Host;

#[must_use]
pub struct Call<'a> {
    host: &'a mut Host,
    request: Request,
}

impl Host {
    /// A failure leaves the lane open, unless the call is put in a [`Call::lane`].
    pub fn call(&mut self, module: &str, args: Value) -> Call<'_> {
        let Value::Object(args) = args else { panic!("arguments are an object") };
        let request =
            Request { module: module.into(), args, diff: true, tolerate_failure: true, ..Request::default() };
        Call { host: self, request }
    }

    pub fn shell(&mut self, script: &str) -> Call<'_> {
        self.call("shell", serde_json::json!({"cmd": script}))
    }
}

impl Call<'_> {
    pub fn with(mut self, change: impl FnOnce(&mut Request)) -> Self {
        change(&mut self.request);
        self
    }

    pub fn dry(self) -> Self {
        self.with(|request| request.dry = true)
    }

    pub fn streamed(self) -> Self {
        self.with(|request| request.stream = true)
    }

    pub fn lane(self, lane: u64) -> Self {
        self.with(|request| (request.lane, request.tolerate_failure) = (lane, false))
    }

    /// Does not wait for the reply.
    pub fn send(&self) -> RequestId {
        let id = self.host.next_id();
        self.host.send(&ToAgent::Run(id, Box::new(self.request.clone())));
        id
    }

    fn run(&mut self) -> Answer {
        self.send();
        match self.host.receive() {
            FromAgent::Done(_, outcome) => outcome.into(),
            other => panic!("unexpected {other:?}"),
        }
    }

    #[track_caller]
    pub fn changes(mut self) -> Answer {
        self.run().succeeded(true)
    }

    #[track_caller]
    pub fn keeps(mut self) -> Answer {
        self.run().succeeded(false)
    }

    #[track_caller]
    pub fn fails(mut self, message: &str) -> Answer {
        self.run().failed(message)
    }
}

#[derive(Debug)]
pub struct Answer {
    pub reply: Reply,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        let Outcome::Finished(reply) = outcome else { panic!("the request was not run") };
        Self { reply }
    }
}

impl Answer {
    #[track_caller]
    pub fn succeeded(self, changed: bool) -> Self {
        assert_eq!((self.reply.failure.as_deref(), self.reply.changed), (None, changed));
        self
    }

    #[track_caller]
    pub fn failed(self, message: &str) -> Self {
        let failure = self.reply.failure.as_deref().unwrap_or("no failure");
        assert!(failure.contains(message), "expected {message:?}, got {failure:?}");
        self
    }

    /// The result has at least these fields. `null` stands for one that is left out.
    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write the value in place")]
    pub fn has(self, expected: Value) -> Self {
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(self.reply.fields.get(name), Some(value).filter(|value| !value.is_null()), "{name}");
        }
        self
    }

    pub fn text(&self, field: &str) -> &str {
        self.reply.fields[field].as_str().unwrap()
    }
}
