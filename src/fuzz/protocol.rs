use rollplay_agent::protocol::{
    Body, Diff, FromAgent, Outcome, Reply, Request, Stream, ToAgent, Upload, UploadKind, decode, encode,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fuzz;

/// What decodes must survive being sent on.
fn fuzz_messages<T: Serialize + DeserializeOwned>(messages: &[T]) {
    let body = |message: &T| encode(message).unwrap().split_off(4);
    let mut samples: Vec<_> = messages.iter().map(body).collect();
    // Markers of the longest list, map, string and bytes, for the mutator to splice in. They follow a whole message.
    samples[0]
        .extend(b"\n\xdd\xff\xff\xff\xff\n\xdf\xff\xff\xff\xff\n\xdb\xff\xff\xff\xff\n\xc6\xff\xff\xff\xff");
    fuzz(&samples, "Done¦Run¦Chunk", 5000, |bytes| {
        decode::<T>(bytes).inspect(|message| assert!(decode::<T>(&body(message)).is_ok())).is_ok()
    });
}

fn fields() -> rollplay_agent::protocol::Fields {
    serde_json::from_str(r#"{"cmd": ["echo", "é"], "rc": -1, "deep": [[[{"a": [1.5, null, true]}]]]}"#)
        .unwrap()
}

#[test]
fn messages_to_the_agent() {
    let kind = UploadKind::File { size: 3, sha256: "ab".into(), body: Body::Inline(vec![1, 2, 3]) };
    let uploads = vec![Upload { path: "a/b".into(), mode: 0o644, kind }];
    let request = Request { module: "copy".into(), args: fields(), uploads, ..Request::default() };
    fuzz_messages(&[ToAgent::Run(1, request.into()), ToAgent::Chunk(2, vec![0; 9]), ToAgent::Kill(3)]);
}

#[test]
fn messages_from_the_agent() {
    let diffs = vec![Diff { subject: "a".into(), before: "b".into(), after: "c".into() }];
    let reply = Reply { failure: Some("why".into()), fields: fields(), diffs, ..Reply::default() };
    fuzz_messages(&[
        FromAgent::Done(1, Outcome::Finished(reply)),
        FromAgent::Output(2, Stream::Stderr, b"text".into()),
        FromAgent::Need(3, vec![4, 5]),
    ]);
}
