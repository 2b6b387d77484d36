//! What the differential tests cannot show of `uri` and `get_url`: dry runs, TLS and servers that misbehave.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use crate::builder::sha256;
use crate::host::Host;
use crate::server::{Server, answer};
use crate::x509::{openssl, signing, with_ca};

#[test]
fn a_download_converges_and_a_bad_one_leaves_the_file() {
    let server = Server::new(|request| match request.split(' ').nth(1).unwrap() {
        "/cut" => "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nshort".into(),
        "/gone" => answer("404 Not Found", "no"),
        "/named" => answer("200 OK\r\nContent-Disposition: attachment; filename=\"../up\"", "named"),
        _ => answer("200 OK", "new\n"),
    });
    let mut host = Host::new();
    host.write("d/f", "old\n");
    let get = |path: &str, sum: &[u8]| json!({"url": server.url(path), "dest": "d/f", "checksum": format!("sha256:{}", sha256(sum))});
    host.call("get_url", get("/", b"other")).refuses("has the wrong checksum: its sha256 is");
    host.call("get_url", get("/cut", b"short")).refuses("cannot read http://127.0.0.1");
    host.call("get_url", get("/gone", b"no")).refuses("answered 404 Not Found");
    assert_eq!(host.call("get_url", get("/", b"new\n")).converges().diffs(), [("old\n", "new\n")]);
    host.call("get_url", json!({"url": server.url("/named"), "dest": "d"}))
        .converges()
        .has(json!({"dest": "d/up"}));

    server.requests();
    host.call("get_url", get("/", b"new\n")).keeps();
    let predicted =
        host.call("get_url", get("/", b"newer")).dry().with(|request| request.diff = false).changes();
    assert!(predicted.reply.unknown);
    host.call("get_url", json!({"url": server.url("/"), "dest": "no/f"}))
        .refuses("directory no does not exist");
    host.call("get_url", json!({"url": server.url("/"), "dest": "f", "checksum": "abc"}))
        .refuses("must start with md5");
    host.call("get_url", json!({"url": "ftp://127.0.0.1/", "dest": "f"})).refuses("has the scheme `ftp`");
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn a_dry_run_sends_only_safe_requests() {
    let server = Server::new(|_| answer("200 OK\r\nContent-Type: application/json\r\nX-Id: 7", "[1]"));
    let mut host = Host::new();
    let page = host
        .call("uri", json!({"url": server.url("/a b")}))
        .dry()
        .keeps()
        .has(json!({"json": [1], "content": null}));
    assert_eq!(page.reply.fields["headers"]["x_id"], "7");
    let post = json!({"url": server.url("/"), "method": "post"});
    assert!(host.call("uri", post.clone()).dry().keeps().reply.unknown);
    host.call("uri", post).dry().with(|request| request.readonly = true).keeps();
    let lines: Vec<_> =
        server.requests().iter().map(|request| request.lines().next().unwrap().to_owned()).collect();
    assert_eq!(lines, ["GET /a%20b HTTP/1.1", "POST / HTTP/1.1"]);
    host.call("uri", json!({"url": server.url("/"), "dest": "~"})).converges();
    assert_eq!(host.read("index.html"), "[1]");
}

#[test]
fn bodies_come_from_the_controller_or_in_parts() {
    let server = Server::new(|_| answer("200 OK", ""));
    let mut host = Host::new();
    host.write("f.txt", "held");
    let url = server.url("/");
    host.call("uri", json!({"url": url, "method": "PUT", "src": "f"}))
        .upload("", 0o644, Some(b"sent"))
        .keeps();
    let parts = json!({"a\"": "text", "b": {"filename": "f.txt", "mime_type": "text/x"}});
    host.call("uri", json!({"url": url, "method": "POST", "body": parts, "body_format": "form-multipart", "remote_src": true})).keeps();
    host.call("uri", json!({"url": url, "body": parts})).refuses("needs a `body_format`");
    host.call("uri", json!({"url": url, "headers": {"A": "b\r\nC: d"}})).refuses("HTTP forbids");
    let [put, post] = &server.requests()[..] else { panic!("two requests were made") };
    assert!(put.ends_with("\r\n\r\nsent"), "{put}");
    assert!(post.contains("name=\"a%22\"\r\nContent-Type: text/plain\r\n\r\ntext\r\n--"), "{post}");
    assert!(post.contains("filename=\"f.txt\"\r\nContent-Type: text/x\r\n\r\nheld\r\n--"), "{post}");
}

#[test]
fn a_redirection_takes_no_login_to_another_server() {
    let other = Server::new(|_| answer("200 OK", ""));
    let elsewhere = other.url("/");
    let server = Server::new(move |request| match request.split(' ').nth(1).unwrap() {
        "/away" => answer(&format!("302 Found\r\nLocation: {elsewhere}"), ""),
        "/file" => answer("302 Found\r\nLocation: file:///dev/null", ""),
        "/digest" => answer("401 Unauthorized\r\nWWW-Authenticate: Digest realm=\"a\"", ""),
        _ => answer("302 Found\r\nLocation: /again", ""),
    });
    let mut host = Host::new();
    let away = server.url("/away");
    host.call("uri", json!({"url": away.replace("//", "//me:word@"), "headers": {"X-Kept": "1"}})).keeps();
    host.call("uri", json!({"url": away, "url_username": "me", "force_basic_auth": true})).keeps();
    host.call("uri", json!({"url": away, "headers": {"Authorization": "a", "X-Kept": "1"}, "unredirected_headers": ["x-kept"]})).keeps();
    let have = |requests: &[String], name| requests.iter().map(|it| it.contains(name)).collect::<Vec<_>>();
    let (first, second) = (server.requests(), other.requests());
    assert_eq!([have(&first, "Authorization"), have(&second, "Authorization")], [[true; 3], [false; 3]]);
    assert_eq!(have(&second, "X-Kept"), [true, false, false]);

    host.call("uri", json!({"url": server.url("/file")})).refuses("redirects to a file");
    host.call("uri", json!({"url": server.url("/again")})).refuses("redirects more than 10 times");
    host.call("uri", json!({"url": server.url("/digest"), "url_username": "me"}))
        .refuses("asks for a Digest login");
}

#[test]
fn a_unix_socket_stands_in_for_the_host() {
    let mut host = Host::new();
    let server = Server::once_at(&host.path("socket"));
    host.call("uri", json!({"url": "http://localhost/info", "unix_socket": "socket"})).keeps();
    assert!(server.join().unwrap().starts_with("GET /info HTTP/1.1"));
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::new(|_| String::new());
    let mut host = Host::new();
    let url = server.url("/");
    host.call("uri", json!({"url": url, "timeout": 0.1}))
        .fails("no answer within 100ms")
        .has(json!({"status": -1}));
    host.call("uri", json!({"url": url})).with(|request| request.timeout_ms = Some(100)).fails("timed out");
}

/// It shows `leaf.crt`, and asks for a certificate of the same CA if `mutual`.
fn tls_server(host: &Host, mutual: bool) -> Server {
    Server::secure(tls_config(host, mutual), |_| answer("200 OK", "safe"))
}

fn tls_config(host: &Host, mutual: bool) -> ServerConfig {
    #[allow(deprecated, reason = "the alternative needs cmake")]
    let provider = || Arc::new(ring::default_provider());
    let load = |name| CertificateDer::pem_file_iter(host.path(name)).unwrap().map(Result::unwrap);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(load("ca.crt"));
    let verifier = WebPkiClientVerifier::builder_with_provider(Arc::new(roots), provider());
    let verifier = if mutual { verifier } else { verifier.allow_unauthenticated() }.build().unwrap();
    let chain = load("leaf.crt").collect();
    let builder =
        ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::from_pem_file(host.path("leaf.key")).unwrap();
    builder.with_client_cert_verifier(verifier).with_single_cert(chain, key).unwrap()
}

const NEW_RSA_CERTIFICATE: &str = "req -x509 -newkey rsa:2048 -nodes";
const LEAF: &str = "-keyout leaf.key -out leaf.crt -subj /CN=localhost";
const NAMES: &str = "-addext subjectAltName=DNS:localhost";

#[test]
fn only_etcd_may_have_a_certificate_of_an_old_kind() {
    let mut host = Host::new();
    openssl(&host, &format!("{NEW_RSA_CERTIFICATE} -keyout ca.key -out ca.crt -subj /CN=ca"));
    let issued = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
    for (options, trusted, fault) in [
        (format!("{issued} {NAMES} -sha1"), "ca.crt", Some("is signed with SHA-1")),
        (issued.into(), "ca.crt", Some("has only a common name")),
        ("-sha256".into(), "leaf.crt", Some("has only a common name")),
        (NAMES.into(), "leaf.crt", None),
    ] {
        openssl(&host, &format!("{NEW_RSA_CERTIFICATE} {LEAF} {options}"));
        let url = format!("https://localhost:{}/", tls_server(&host, false).port);
        for module in ["uri", "get_url"] {
            let call = host.call(module, json!({"url": url, "ca_path": trusted, "dest": module}));
            match fault {
                Some(fault) => call.refuses(fault),
                None => drop(call.changes()),
            }
        }
    }
}

#[test]
fn no_credential_follows_a_redirection_from_https_to_plain_http() {
    let mut host = with_ca();
    openssl(&host, &format!("{NEW_RSA_CERTIFICATE} {LEAF} {NAMES}"));
    host.write(".netrc", "machine localhost login me password word");
    let plain = Server::new(|_| answer("200 OK", ""));
    let cookies = "Set-Cookie: session=1; Path=/; SECURE\r\nSet-Cookie: colour=secure";
    let head = format!("307 Temporary Redirect\r\n{cookies}\r\nLocation: http://localhost:{}/", plain.port);
    let secure = Server::secure(tls_config(&host, false), move |_| answer(&head, ""));
    let url = format!("https://localhost:{}/", secure.port);
    let headers = json!({"X-Api-Key": "1", "Accept": "text/plain"});
    let mut args = json!({"url": url, "ca_path": "leaf.crt", "headers": headers, "follow_redirects": "all"});
    host.call("uri", args.clone()).keeps().has(json!({"cookies": {"colour": "secure", "session": "1"}}));
    let (first, second) = (secure.requests().concat(), plain.requests().concat());
    assert!(first.contains("Authorization") && first.contains("X-Api-Key"), "{first}");
    assert!(
        second.contains("Cookie: colour=secure\r\n") && second.contains("Accept: text/plain"),
        "{second}"
    );
    assert!(!second.contains("Authorization") && !second.contains("X-Api-Key"), "{second}");

    (args["method"], args["body"]) = ("POST".into(), "password=word".into());
    host.call("uri", args).refuses("would send the body unencrypted");
    assert!(plain.requests().is_empty());
}

#[test]
fn tls_is_checked_both_ways_and_passes_through_a_proxy() {
    let mut host = with_ca();
    let named = json!({"path": "localhost.csr", "key": "leaf.key", "subject": ["CN=localhost"], "names": ["localhost"]});
    host.call("x509_request", named).changes();
    host.call("x509_sign", signing(json!({"request_path": "localhost.csr"}))).changes();
    let (open, mutual) = (tls_server(&host, false), tls_server(&host, true));
    let to = |server: &Server, name: &str, mut more: Value| {
        more["url"] = format!("https://{name}:{}/", server.port).into();
        more
    };
    let trusting = json!({"ca_path": "ca.crt"});
    host.call("uri", to(&open, "localhost", json!({}))).refuses("not a valid CA in the host's store");
    host.call("uri", to(&open, "127.0.0.1", trusting.clone())).refuses("is for localhost, not for 127.0.0.1");
    host.call("uri", to(&open, "localhost", trusting.clone())).keeps();
    host.call("uri", to(&open, "127.0.0.1", json!({"validate_certs": false}))).keeps();
    host.call("uri", to(&mutual, "localhost", trusting)).refuses("Status code was -1");
    let identity = json!({"ca_path": "ca.crt", "client_cert": "leaf.crt", "client_key": "leaf.key"});
    host.call("uri", to(&mutual, "localhost", identity)).keeps();

    let proxy = Server::tunnel_to(open.port);
    for (exempt, expected) in [("localhost", 0), ("", 1)] {
        host.call("uri", to(&open, "localhost", json!({})))
            .env("https_proxy", proxy.url("").replace("//", "//a:b@"))
            .env("no_proxy", exempt)
            .env("SSL_CERT_FILE", "ca.crt")
            .keeps();
        let seen = proxy.requests();
        assert_eq!(seen.len(), expected);
        assert!(
            seen.iter()
                .all(|it| it.starts_with("CONNECT localhost:") && it.contains("Authorization: Basic YTpi"))
        );
    }
}
