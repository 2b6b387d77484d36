use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use crate::case::Case;

/// Answers `/echo` with the request's own headers, wants a login for `/private`, and has no other page.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            let (head, body) = match request.split(' ').nth(1).unwrap() {
                "/echo" => ("200 OK", request.as_str()),
                "/moved" => ("302 Found\r\nLocation: /private", ""),
                "/private" if request.contains("Basic YTpiIlw=") => ("200 OK", "one\ntwo\n"),
                "/private" => ("401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"a\"", ""),
                _ => ("404 Not Found", ""),
            };
            let length = body.len();
            _ = write!(
                stream,
                "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
            );
        }
    });
    site
}

#[test]
fn url_gives_what_a_server_answers_or_says_why_not() {
    let site = serve();
    let shown =
        |call: &str| Case::new(&format!("let site = '{site}'\ndebug({call})")).env("no_proxy", "*").json(&[]);
    let ran = shown(
        r#"[
  query('url', site + '/moved', username='a', password='b"\'),
  lookup('url', site + '/private', username='a', password='b"\', force_basic_auth=true, split_lines=false),
  query('url', site + '/echo', headers={'X-Tier': 'web'}, http_agent='lab') | select('match', 'X-|User') | sort,
]"#,
    );
    assert_eq!(
        ran.exits(0).said("localhost"),
        [r#"[["one","two"],"one\ntwo\n",["User-Agent: lab","X-Tier: web"]]"#]
    );
    shown("lookup('url', site + '/missing')").exits(1).shows("error: 404");
    shown(r#"lookup('url', site + '/echo', headers={a: "b\nc"})"#).exits(1).shows("holds a line break");
}
