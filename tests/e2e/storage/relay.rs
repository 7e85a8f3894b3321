//! A TCP relay in front of a server, with which one test can take it down or stall it while the others go on.

use std::sync::Arc;

use reqwest::Url;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Up,
    /// Open connections are closed, and so is each new one.
    Down,
    /// Connections stay open, and nothing passes until the link is up again.
    Stalled,
}

pub struct Relay {
    /// The server's URL, with the relay's port.
    pub url: String,
    link: Arc<watch::Sender<Link>>,
    _runtime: tokio::runtime::Runtime,
}

impl Relay {
    pub fn to(url: &str) -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut url = Url::parse(url).unwrap();
        let port = url.port().unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let link = Arc::new(watch::Sender::new(Link::Up));
        let shared = link.clone();
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, port, shared.subscribe()));
            }
        });
        Self { url: url.into(), link, _runtime: runtime }
    }

    pub fn set(&self, link: Link) {
        self.link.send_replace(link);
    }
}

async fn carry(mut client: TcpStream, port: u16, mut link: watch::Receiver<Link>) {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    for socket in [&client, &server] {
        socket.set_nodelay(true).ok();
    }
    let mut copy = std::pin::pin!(tokio::io::copy_bidirectional(&mut client, &mut server));
    loop {
        let state = *link.borrow_and_update();
        if state == Link::Down {
            return;
        }
        tokio::select! {
            biased;
            changed = link.changed() => if changed.is_err() { return },
            _ = &mut copy, if state == Link::Up => return,
        }
    }
}
