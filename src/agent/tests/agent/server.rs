//! A web server on loopback, which keeps what it was asked.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

/// `head` is a status, and any headers after it.
pub fn answer(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

impl Server {
    /// `respond` sees the whole request. An empty answer leaves the client waiting.
    pub fn new(respond: impl Fn(&str) -> String + Send + 'static) -> Self {
        Self::serve(move |mut stream, log| converse(&mut stream, log, &respond))
    }

    pub fn secure(config: ServerConfig, respond: impl Fn(&str) -> String + Send + 'static) -> Self {
        let config = Arc::new(config);
        Self::serve(move |stream, log| {
            converse(
                &mut StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream),
                log,
                &respond,
            )
        })
    }

    /// A proxy that answers `CONNECT` with a tunnel to this port of loopback.
    pub fn tunnel_to(port: u16) -> Self {
        Self::serve(move |mut client, log| {
            converse(&mut client, log, &|_| "HTTP/1.1 200 OK\r\n\r\n".into())?;
            let server = TcpStream::connect(("127.0.0.1", port))?;
            let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
            thread::spawn(move || io::copy(&mut from, &mut to));
            io::copy(&mut &server, &mut client).map(drop)
        })
    }

    /// Answers one request at a Unix socket, and gives it.
    pub fn once_at(socket: &Path) -> thread::JoinHandle<String> {
        let listener = UnixListener::bind(socket).unwrap();
        thread::spawn(move || {
            let log = Mutex::default();
            converse(&mut listener.accept().unwrap().0, &log, &|_| answer("200 OK", "")).unwrap();
            log.into_inner().unwrap().concat()
        })
    }

    fn serve(handle: impl Fn(TcpStream, &Mutex<Vec<String>>) -> io::Result<()> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let log = server.requests.clone();
        thread::spawn(move || listener.incoming().for_each(|stream| drop(handle(stream.unwrap(), &log))));
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn converse(
    stream: &mut (impl Read + Write),
    log: &Mutex<Vec<String>>,
    respond: &dyn Fn(&str) -> String,
) -> io::Result<()> {
    let (mut request, mut byte) = (String::new(), [0]);
    while !request.ends_with("\r\n\r\n") {
        stream.read_exact(&mut byte)?;
        request.push(byte[0].into());
    }
    let length = request.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    Read::take(&mut *stream, length.unwrap_or(0)).read_to_string(&mut request)?;
    let answer = respond(&request);
    log.lock().unwrap().push(request);
    if answer.is_empty() {
        return stream.read_exact(&mut byte);
    }
    stream.write_all(answer.as_bytes())?;
    stream.flush()
}
