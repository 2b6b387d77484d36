use std::time::Instant;

use super::{Answer, Args, Following, body};
use crate::host::files::{Content, Writer, paths};
use crate::host::http::{Client, Redirects, Response};
use crate::host::{Context, Done, Failure, OrFail, Result, Run};

const NO_ANSWER: i32 = -1;

impl Run for Args {
    fn run(self, context: &Context) -> Result<Done<Answer>> {
        let attributes = self.wanted_attributes(context, self.mode.as_ref())?;
        let writer = Writer { attributes, unsafe_writes: self.unsafe_writes, ..Writer::plain() };
        let mut request = self.request(&self.url)?;
        request.method = self.method.to_uppercase().parse().or_fail("bad `method`")?;
        let mut answer = Answer { url: request.url.to_string(), ..Answer::default() };
        if let Some(msg) = self.reason_to_skip() {
            return Ok(Done::unchanged(Answer { msg, ..answer }));
        }
        if context.dry && !context.readonly && !request.method.is_safe() {
            return Ok(Done::unknown(self.dest.is_some()));
        }
        // The request may not be one to make twice.
        self.dest.as_deref().map(paths::require_parent).transpose()?;
        body::attach(context, &self, &mut request)?;

        let started = Instant::now();
        let client = Client {
            redirects: self.redirects(),
            unix_socket: self.unix_socket.as_deref(),
            ..self.client(context)
        };
        let mut done = match client.send(request) {
            Ok(mut response) => self.receive(context, &writer, &mut response)?,
            Err(failure) => {
                context.check()?;
                (answer.status, answer.msg) = (NO_ANSWER, failure.message);
                answer.content = self.return_content.then(String::new);
                Done::unchanged(answer)
            }
        };
        if let Some(answer) = &mut done.result {
            answer.elapsed = started.elapsed().as_secs();
            if !self.status_code.contains(&answer.status) {
                answer.msg = format!(
                    "Status code was {} and not {:?}: {}",
                    answer.status, self.status_code, answer.msg
                );
                return Err(Failure::new(&answer.msg).with_result(answer));
            }
        }
        Ok(done)
    }
}

impl Args {
    fn reason_to_skip(&self) -> Option<String> {
        let created = self.creates.as_ref().filter(|path| path.exists()).map(|path| (path, "exists"));
        let removed =
            self.removes.as_ref().filter(|path| !path.exists()).map(|path| (path, "does not exist"));
        created.or(removed).map(|(path, why)| format!("skipped, since {} {why}", path.display()))
    }

    fn redirects(&self) -> Redirects {
        match self.follow_redirects {
            Following::Safe => Redirects::Safe,
            Following::All => Redirects::All,
            Following::None => Redirects::None,
            Following::AsBrowsers => Redirects::AsBrowsers,
        }
    }

    fn receive(&self, context: &Context, writer: &Writer, response: &mut Response) -> Result<Done<Answer>> {
        let mut answer = describe(response);
        let kind = answer.content_type.as_deref().unwrap_or_default().to_ascii_lowercase();
        let essence = kind.split([';', ',']).next().unwrap_or_default().trim();
        let is_json = essence.ends_with("/json") || essence.ends_with("+json");
        let read = |answer: &mut Answer, bytes: &[u8]| {
            let is_latin = kind.contains("charset=iso-8859-1");
            let text = crate::encoding::Encoding::Latin1.decode(bytes).filter(|_| is_latin);
            let text = text.unwrap_or_else(|| String::from_utf8_lossy(bytes).into_owned());
            answer.json = is_json.then(|| serde_json::from_str(&text).ok()).flatten();
            answer.content = self.return_content.then_some(text);
        };
        // An answer such as 304 has nothing to put in place of the file.
        let is_wanted = response.status.is_success() && self.status_code.contains(&answer.status);
        let Some(dest) = self.dest.as_deref().filter(|_| is_wanted) else {
            if is_json || self.return_content {
                read(&mut answer, &response.bytes()?);
            }
            return Ok(Done::unchanged(answer));
        };
        let file = response.save(context, None)?;
        if self.return_content {
            read(&mut answer, &paths::read(file.path(), Response::MAX_BODY_BYTES, "give as `content`")?);
        }
        let dest = if dest.is_dir() { dest.join(response.file_name()) } else { dest.to_owned() };
        let written = writer.install(context, &dest, &Content::file(context, file.path())?)?;
        let answer = Answer { path: Some(dest), ..answer }.held_as(context, written.permissions);
        Ok(Done::new(written.changed, answer).with_diffs(written.diffs))
    }
}

fn describe(response: &Response) -> Answer {
    let headers = response.headers.keys().map(hyper::header::HeaderName::as_str);
    let whole = |link: String| response.url.join(&link).map_or(link, |url| url.to_string());
    Answer {
        status: response.status.as_u16().into(),
        msg: response.summary(),
        url: response.url.to_string(),
        redirected: response.redirected,
        headers: headers.filter_map(|name| Some((name.replace('-', "_"), response.header(name)?))).collect(),
        content_type: response.header("content-type"),
        content_length: response.header("content-length"),
        location: response.header("location").map(whole),
        cookies: response.cookies.by_name(),
        cookies_string: response.cookies.header(None),
        ..Answer::default()
    }
}
