//! OpenSSL is the second opinion on everything that the modules write and read.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::builder::merged;
use crate::host::Host;

#[track_caller]
pub fn openssl(host: &Host, arguments: &str) -> String {
    let output =
        Command::new("openssl").args(arguments.split(' ')).current_dir(host.path("")).output().unwrap();
    assert!(output.status.success(), "openssl {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Makes `NAME.key` and `NAME.csr`.
pub fn request(host: &mut Host, name: &str) {
    let key = format!("{name}.key");
    host.call("x509_key", json!({"path": key})).changes();
    let arguments = json!({"path": format!("{name}.csr"), "key": key, "subject": [format!("CN={name}")]});
    host.call("x509_request", arguments).changes();
}

/// A host with the CA `ca`, and a request for `leaf`.
pub fn with_ca() -> Host {
    let mut host = Host::new();
    request(&mut host, "ca");
    let own = json!({"path": "ca.crt", "request_path": "ca.csr", "issuer_key": "ca.key", "ca": true, "days": 36500});
    host.call("x509_sign", own).converges();
    request(&mut host, "leaf");
    host
}

/// The arguments that have `ca` sign `leaf`, with these on top.
pub fn signing(more: Value) -> Value {
    let usual = json!({"path": "leaf.crt", "request_path": "leaf.csr", "issuer_key": "ca.key", "issuer_cert": "ca.crt"});
    merged(usual, more)
}

#[test]
fn keys_of_each_type_are_private_and_stay_out_of_the_diff() {
    let mut host = Host::new();
    for (kind, size, text) in [
        ("ec", 256, "P-256"),
        ("ec", 384, "P-384"),
        ("ed25519", 256, "ED25519"),
        ("rsa", 2048, "2048 bit, 2 primes"),
    ] {
        let path = format!("{kind}{size}.key");
        let made = host.call("x509_key", json!({"path": path, "type": kind, "size": size})).converges();
        assert_eq!(made.diffs(), [("", format!("new private key: {kind} {size}\n").as_str())]);
        assert_eq!(host.mode(&path), 0o600);
        assert!(openssl(&host, &format!("pkey -in {path} -check -noout -text")).contains(text));
        host.call("x509_key", json!({"path": path})).keeps().has(json!({"type": kind, "size": size}));
        host.call("x509_request", json!({"path": "a.csr", "key": path, "names": ["a"]})).converges();
        openssl(&host, "req -in a.csr -verify -noout");
        host.call("x509_sign", json!({"path": "a.crt", "request_path": "a.csr", "issuer_key": path}))
            .converges();
        openssl(&host, "verify -check_ss_sig -partial_chain -CAfile a.crt a.crt");
    }
}

#[test]
fn a_key_is_lost_only_by_force() {
    let mut host = with_ca();
    host.write("notes", "text");
    host.call("x509_key", json!({"path": "ca.key", "type": "rsa"})).refuses("holds an ec 256 key");
    host.call("x509_key", json!({"path": "notes"})).refuses("holds no usable key");
    host.call("x509_key", json!({"path": "new", "type": "rsa", "size": 1024})).refuses("not 1024");
    host.call("x509_key", json!({"path": "absent/new"})).refuses("does not exist");
    host.call("x509_sign", signing(json!({"path": "leaf.key"}))).refuses("holds a private key");

    host.chmod("ca.key", 0o640);
    host.symlink("link", "ca.key");
    let old = host.read("ca.key");
    let made = host.call("x509_key", json!({"path": "link", "force": true})).changes();
    assert_eq!(made.diffs(), [("private key: ec 256\n", "new private key: ec 256\n")]);
    assert_ne!(host.read("ca.key"), old);
    assert_eq!(host.mode("ca.key"), 0o640);
}

#[test]
fn authorities_from_openssl_sign_in_every_key_format() {
    for (make, label) in [
        ("genrsa -traditional -out ca.key 2048", "RSA PRIVATE KEY"),
        ("genrsa -out ca.key 2048", "BEGIN PRIVATE KEY"),
        ("ecparam -genkey -name prime256v1 -out ca.key", "EC PRIVATE KEY"),
        ("ecparam -genkey -name secp384r1 -out ca.key", "EC PRIVATE KEY"),
        ("genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out ca.key", "BEGIN PRIVATE KEY"),
    ] {
        let mut host = Host::new();
        openssl(&host, make);
        assert!(host.read("ca.key").contains(label));
        openssl(&host, "req -x509 -key ca.key -subj /DC=a/DC=b/O=one/O=two/CN=ca -out ca.crt");
        host.call("x509_key", json!({"path": "leaf.key"})).changes();
        let requested = json!({"path": "leaf.csr", "key": "leaf.key", "subject": ["O=é, \"x\"", "O=y", "CN=leaf"],
            "names": ["A.example", "*.b.example", "192.0.2.1", "[::1]", "URI:spiffe://x/y"], "usages": ["server"]});
        host.call("x509_request", requested).converges();
        host.call("x509_sign", signing(json!({}))).converges();
        openssl(
            &host,
            "verify -x509_strict -purpose sslserver -verify_hostname c.b.example -verify_ip ::1 -partial_chain -trusted leaf.crt leaf.crt",
        );
        openssl(&host, "verify -CAfile ca.crt leaf.crt");
        host.call("x509_info", json!({"path": "leaf.crt", "key": "leaf.key"})).keeps().has(json!({
            "subject": ["O=é, \"x\"", "O=y", "CN=leaf"], "issuer": ["DC=a", "DC=b", "O=one", "O=two", "CN=ca"],
            "names": ["a.example", "*.b.example", "192.0.2.1", "::1"], "usages": ["server"], "is_ca": false,
            "expired": false, "days_left": 364, "key_type": "ec", "key_size": 256, "key_matches": true,
        }));
    }
}

#[test]
fn a_certificate_is_replaced_when_it_no_longer_fits() {
    let mut host = with_ca();
    host.call("x509_sign", signing(json!({"not_after": "2001-02-03T04:05:06Z"}))).converges();
    host.call("x509_info", json!({"path": "leaf.crt"}))
        .keeps()
        .has(json!({"expired": true, "not_after": "2001-02-03T04:05:06Z"}));
    host.call("x509_sign", signing(json!({"days": 1}))).converges();
    host.call("x509_sign", signing(json!({}))).converges();
    host.call("x509_sign", signing(json!({"force": true}))).changes();

    host.call(
        "x509_request",
        json!({"path": "leaf.csr", "key": "leaf.key", "like": "leaf.crt", "names": ["b"]}),
    )
    .converges();
    let signed = host.call("x509_sign", signing(json!({}))).converges();
    let [(before, after)] = signed.diffs()[..] else { panic!("one diff") };
    assert_eq!(after, before.replace("CN=leaf\n", "CN=leaf\nname: b\n"));

    // The same name with another key is another issuer.
    host.call("x509_key", json!({"path": "ca.key", "force": true})).changes();
    host.call("x509_sign", signing(json!({}))).refuses("ca.key is not the key of ca.crt");
    openssl(&host, "req -x509 -key ca.key -subj /CN=ca -out new.crt");
    host.write("ca.crt", host.read("ca.crt") + &host.read("new.crt"));
    host.call("x509_sign", signing(json!({}))).converges();
    openssl(&host, "verify -CAfile new.crt leaf.crt");
}

#[test]
fn text_goes_between_hosts_and_a_dry_run_signs_nothing() {
    let (mut ca_host, mut member) = (with_ca(), Host::new());
    member.call("x509_key", json!({"path": "own.key"})).changes();
    let asked = member.call("x509_request", json!({"key": "own.key", "names": ["member"]})).keeps();
    let piped = |current: &str| {
        signing(
            json!({"path": null, "request_path": null, "request": asked.text("request"), "current": current}),
        )
    };
    assert!(ca_host.call("x509_sign", piped("")).dry().changes().reply.unknown);
    let signed = ca_host.call("x509_sign", piped("")).changes();
    let text = signed.text("certificate");
    ca_host.call("x509_sign", piped(text)).keeps().has(json!({"certificate": text}));

    let ca = ca_host.call("x509_info", json!({"path": "ca.crt"})).keeps();
    let info = json!({"content": text, "key": "own.key", "authorities": ca.text("pem")});
    member
        .call("x509_info", info)
        .keeps()
        .has(json!({"key_matches": true, "issued_by": [ca.text("fingerprint")]}));
}

#[test]
fn a_request_cannot_make_itself_an_authority_and_an_intermediate_adds_its_chain() {
    let mut host = with_ca();
    openssl(
        &host,
        "req -new -key leaf.key -subj /CN=mid -addext basicConstraints=CA:TRUE -addext subjectAltName=email:a@b.example -out leaf.csr",
    );
    host.call("x509_sign", signing(json!({}))).converges();
    request(&mut host, "end");
    let below = signing(
        json!({"path": "end.crt", "request_path": "end.csr", "issuer_key": "leaf.key", "issuer_cert": "leaf.crt"}),
    );
    host.call("x509_sign", below.clone()).refuses("leaf.crt is not a CA certificate");
    host.call("x509_sign", signing(json!({"ca": true}))).converges();
    assert!(openssl(&host, "x509 -in leaf.crt -noout -ext subjectAltName").contains("email:a@b.example"));
    host.call("x509_sign", below).converges();
    openssl(&host, "verify -x509_strict -CAfile ca.crt -untrusted end.crt end.crt");
}

#[test]
fn bad_input_is_named() {
    let mut host = with_ca();
    for name in ["a b", "", "a..b", "10.0.0.256", "IP:host", "https://a", "é.example", "a.example:2379"] {
        host.call("x509_request", json!({"key": "leaf.key", "names": [name]})).refuses("is not a DNS name");
    }
    for (part, why) in
        [("etcd", "Write NAME=value"), ("C=USA", "cannot be"), ("CN=", "cannot be"), ("CN=a\0", "cannot be")]
    {
        host.call("x509_request", json!({"key": "leaf.key", "subject": [part]})).refuses(why);
    }
    host.call("x509_request", json!({"key": "leaf.key", "names": []})).refuses("would name nobody");
    openssl(&host, "pkey -in ca.key -aes128 -passout pass:word -out locked.key");
    for (more, why) in [
        (json!({"issuer_key": "locked.key"}), "holds no usable key (unencrypted"),
        (json!({"issuer_cert": null}), "cannot self-sign"),
        (json!({"request_path": "ca.crt"}), "BEGIN CERTIFICATE REQUEST"),
        (json!({"days": 0}), "at least 1"),
        (json!({"days": u32::MAX}), "past the year 9999"),
        (json!({"not_after": "soon"}), "must be a time"),
    ] {
        host.call("x509_sign", signing(more)).refuses(why);
    }
    let lapsed = json!({"path": "ca.crt", "request_path": "ca.csr", "issuer_cert": null, "ca": true, "not_after": "2001-01-01T00:00:00Z"});
    host.call("x509_sign", signing(lapsed)).changes();
    host.call("x509_sign", signing(json!({}))).refuses("expired at 2001-01-01");
    host.call("x509_info", json!({"path": "ca.key"})).refuses("holds no PEM certificate");
    host.call("x509_info", json!({"path": "absent"}))
        .keeps()
        .has(json!({"exists": false, "certificates": []}));
}

#[test]
fn a_port_shows_its_certificate_without_a_client_certificate() {
    let mut host = with_ca();
    host.call("x509_sign", signing(json!({}))).changes();
    for version in ["-tls1_2", "-tls1_3"] {
        let arguments = "s_server -accept 127.0.0.1:0 -naccept 1 -cert leaf.crt -key leaf.key -Verify 1";
        let mut server = Command::new("openssl");
        server.args(arguments.split(' ')).arg(version).current_dir(host.path(""));
        let mut server =
            server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let port =
            lines.find_map(|line| line.unwrap().strip_prefix("ACCEPT 127.0.0.1:")?.parse::<u16>().ok());
        let shown = host.call("x509_info", json!({"port": port, "timeout": 60})).keeps();
        assert_eq!(shown.text("pem"), host.read("leaf.crt"));
        server.kill().unwrap();
        server.wait().unwrap();
    }

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    host.call("x509_info", json!({"port": port, "timeout": 0.2})).fails("showed no certificate within");
    drop(silent.accept());
    let plain = std::thread::spawn(move || {
        let (mut stream, _) = silent.accept().unwrap();
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
        stream
    });
    host.call("x509_info", json!({"port": port, "timeout": 60})).fails("over TLS 1.2 or 1.3");
    plain.join().unwrap();
}
