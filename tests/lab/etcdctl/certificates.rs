//! TLS with the certificates and configurations that old clusters have.

use std::fs;

use super::on_host1;
use crate::harness::Lab;

/// `ca NAME`, and `leaf NAME CA DIGEST DAYS [EXTENSION]`, whose key must exist. With no extension it is version 1.
const OPENSSL: &str = r#"
set -e
ca() { openssl req -x509 -newkey rsa:2048 -nodes -subj "/CN=$1" -keyout "$1.key" -out "$1.crt"; }
leaf() {
  openssl req -new -key "$1.key" -subj /CN=localhost |
    openssl x509 -req -CA "$2.crt" -CAkey "$2.key" "-$3" -days "$4" -out "$1.crt" ${5:+-extfile <(echo "$5")}
}
ca trusted
ca stranger
openssl genrsa -traditional -out pkcs1.key 2048
openssl ecparam -genkey -name prime256v1 -out sec1.key
for name in pkcs8 expired forged misnamed; do openssl genpkey -algorithm RSA -out $name.key; done
leaf pkcs1 trusted sha1 9
leaf sec1 trusted sha256 9 subjectAltName=DNS:localhost
leaf pkcs8 trusted sha256 9 subjectAltName=DNS:localhost
leaf expired trusted sha256 -1
leaf misnamed trusted sha256 9 subjectAltName=DNS:elsewhere
openssl req -x509 -key stranger.key -subj /CN=trusted -out twin.crt
cp stranger.key twin.key
leaf forged twin sha256 9
"#;

#[test]
fn old_etcd_is_reached_with_old_certificates_and_never_with_wrong_ones() {
    let lab = Lab::of(1).etcd("3.1").plain().boot();
    let host = lab.host(1);
    lab.try_sh(&format!("mkdir tls; cd tls\n{OPENSSL}")).exits(0);
    host.sh("mkdir /tls");
    host.use_etcd_config_file("/tls/etcd.yml");
    for file in fs::read_dir(lab.path("tls")).unwrap().map(Result::unwrap) {
        host.write(&format!("/tls/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    let serve = |name: &str| {
        host.write(
            "/tls/etcd.yml",
            format!(
                "name: host1\ndata-dir: /var/lib/etcd/default.etcd\nlisten-peer-urls: http://192.0.2.11:2380\n\
                 listen-client-urls: https://127.0.0.1:2379\nadvertise-client-urls: https://localhost:2379\n\
                 client-transport-security:\n  cert-file: /tls/{name}.crt\n  key-file: /tls/{name}.key\n  \
                 trusted-ca-file: /tls/trusted.crt\n  client-cert-auth: true\n"
            ),
        );
        host.sh("systemctl reset-failed; systemctl restart etcd");
    };
    let get = |cert: &str, key: &str| {
        let files = format!("client_cert=\"/tls/{cert}.crt\", client_key=\"/tls/{key}.key\"");
        on_host1(&lab, &format!("etcdctl(\"get\", key=\"a\", ca_cert=\"/tls/trusted.crt\", {files})"))
    };

    for name in ["pkcs1", "sec1", "pkcs8"] {
        serve(name);
        get(name, name).exits(0);
        on_host1(&lab, "etcdctl(\"status\")").exits(0);
    }
    get("forged", "forged").exits(1).says("refused the TLS connection");
    get("pkcs8", "pkcs1").exits(1).says("/tls/pkcs1.key is not the key of /tls/pkcs8.crt");
    get("pkcs8", "missing").exits(1).says("cannot read /tls/missing.key");

    for (name, fault) in [
        ("expired", "is valid only from"),
        ("forged", "not a valid CA"),
        ("misnamed", "is for elsewhere, not for localhost"),
    ] {
        serve(name);
        get("pkcs8", "pkcs8").exits(1).says(fault);
    }
}
