use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Stdio;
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
    let stored = Case::new(&format!("debug(lookup('url', '{site}/private'))")).env("no_proxy", "*");
    let stored = stored.file("netrc", r#"machine 127.0.0.1 login a password b"\"#).env("NETRC", "netrc");
    // Plain HTTP needs no CA.
    let stored = stored.env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", "/dev/null");
    assert_eq!(stored.json(&[]).exits(0).said("localhost"), ["one,two"]);
}

#[test]
fn url_trusts_a_self_signed_server_only_under_its_name_and_by_ca_path() {
    let case = Case::new(
        "input url: string\ninput ca: string = none\ninput checks: bool = true\n\
        debug('s_server' in lookup('url', url, ca_path=ca, validate_certs=checks))",
    );
    let case = case.env("no_proxy", "*");
    let make = "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=IP:127.0.0.1";
    assert!(case.program("openssl").args(make.split(' ')).output().unwrap().status.success());
    let mut server = case.program("openssl");
    server.args("s_server -accept 127.0.0.1:0 -naccept 4 -www -key key -cert cert".split(' '));
    let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let port =
        lines.find_map(|line| line.unwrap().strip_prefix("ACCEPT 127.0.0.1:")?.parse::<u16>().ok()).unwrap();
    let ask =
        |name: &str, option: &str| case.json(&["-e", &format!("url=https://{name}:{port}/"), "-e", option]);
    let ran = [
        ("127.0.0.1", "ca=cert"),
        ("127.0.0.1", "checks=false"),
        ("127.0.0.1", "checks=true"),
        ("localhost", "ca=cert"),
    ]
    .map(|(name, option)| ask(name, option));
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!([0, 1].map(|at| ran[at].exits(0).said("localhost").concat()), ["true", "true"]);
    ran[2].exits(1).shows("invalid peer certificate");
    ran[3].exits(1).shows("not valid for name");
}
