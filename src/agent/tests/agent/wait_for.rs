use std::io::Write;
use std::net::{Shutdown, TcpListener, TcpStream};

use rollplay_agent::protocol::ToAgent;
use serde_json::json;

use crate::builder::Answer;
use crate::host::Host;

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
fn an_open_port() {
    let (mut host, (_listener, port)) = (Host::new(), listen());
    host.call("wait_for", json!({"port": port, "host": "localhost"})).keeps();
    let closing = json!({"port": port, "state": "stopped", "timeout": 0});
    host.call("wait_for", closing).fails("to close: it is still open");
}

#[test]
fn a_closed_port() {
    let (mut host, (_listener, open)) = (Host::new(), listen());
    // The near end of a connection holds a port on which nothing listens.
    let connection = TcpStream::connect(("127.0.0.1", open)).unwrap();
    let port = connection.local_addr().unwrap().port();
    host.call("wait_for", json!({"port": port, "state": "absent"})).keeps();
    let message = format!("timed out after 50ms waiting for port {port} of 127.0.0.1: cannot connect");
    host.call("wait_for", json!({"port": port, "timeout": 0.05})).fails(&message);
    host.call("wait_for", json!({"port": port, "timeout": 0, "msg": "etcd is down"})).fails("etcd is down");
    assert!(host.call("wait_for", json!({"port": port, "delay": 600})).dry().keeps().reply.unknown);
}

#[test]
fn a_banner_is_awaited_over_several_connections() {
    let (mut host, (listener, port)) = (Host::new(), listen());
    let id = host
        .call("wait_for", json!({"port": port, "search_regex": r"^SSH-(?P<v>[\d.]+)-", "sleep": 0}))
        .send();
    for banner in ["starting\n", "hello\nSSH-2.0-x\n"] {
        listener.accept().unwrap().0.write_all(banner.as_bytes()).unwrap();
    }
    let waited = Answer::from(host.outcome(id)).succeeded(false);
    waited.has(json!({"match_groups": ["2.0"], "match_groupdict": {"v": "2.0"}}));
}

#[test]
fn draining() {
    let (mut host, (listener, port)) = (Host::new(), listen());
    let drained = |address: &str| json!({"port": port, "host": address, "state": "drained", "timeout": 0});
    let connection = (TcpStream::connect(("127.0.0.1", port)).unwrap(), listener.accept().unwrap());
    host.call("wait_for", drained("127.0.0.1")).fails("to drain: it still has");
    host.call("wait_for", drained("127.0.0.99")).keeps();
    // The side that closes first lingers, and that must be the client.
    connection.0.shutdown(Shutdown::Both).unwrap();
    drop(connection);
    host.call("wait_for", json!({"port": port, "state": "drained", "sleep": 0})).keeps();
}

#[test]
fn a_path() {
    let mut host = Host::new();
    host.call("wait_for", json!({"path": "log", "state": "absent"})).keeps();
    let id = host.call("wait_for", json!({"path": "log", "search_regex": "^ready$", "sleep": 0})).send();
    host.write("log", b"\xff\nready\n");
    Answer::from(host.outcome(id)).succeeded(false);
    host.call("wait_for", json!({"path": "log", "search_regex": "x", "timeout": 0})).fails("does not match");
    host.call("wait_for", json!({"path": "log", "search_regex": "x", "state": "absent"})).keeps();
    host.call("wait_for", json!({"path": "log", "state": "absent", "timeout": 0})).fails("still there");
}

#[test]
fn a_plain_wait_can_be_cut_short() {
    let mut host = Host::new();
    host.call("wait_for", json!({})).dry().keeps();
    host.call("wait_for", json!({"timeout": -1})).fails("a duration must be from 0");
    host.call("wait_for", json!({}))
        .with(|request| request.timeout_ms = Some(10))
        .fails("timed out after 10ms");

    let (listener, port) = listen();
    let id = host.call("wait_for", json!({"port": port, "search_regex": "never"})).send();
    let _connection = listener.accept().unwrap();
    host.send(&ToAgent::Kill(0));
    Answer::from(host.outcome(id)).failed("interrupted");
}
