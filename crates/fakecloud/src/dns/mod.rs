//! A DNS server that plays a recursive resolver and every authoritative server at once.

mod records;
mod responder;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hickory_proto::op::Message;
use tokio::net::UdpSocket;
use tokio::task::JoinHandle;

use records::Records;
use responder::Responder;

/// DNS over UDP on a loopback port. Dropping it stops the server.
///
/// A query that asks for recursion is answered from the records, through CNAMEs and wildcards.
/// So is one that does not, with two exceptions that let a delegation be checked: NS records come
/// as a parent's referral, and a SOA query is refused, as by a lame server, unless that SOA exists.
pub struct FakeDns {
    address: SocketAddr,
    responder: Arc<Mutex<Responder>>,
    task: JoinHandle<()>,
}

/// How queries fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DnsFault {
    ServFail,
    Refused,
    /// No response at all.
    Silent,
}

impl FakeDns {
    /// Serves zone-file lines with absolute names, such as `www.example.com. 60 IN A 192.0.2.1`.
    pub async fn start(records: &[&str]) -> io::Result<Self> {
        let responder = Arc::new(Mutex::new(Responder::new(Records::parse(records)?)));
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = socket.local_addr()?;
        let task = tokio::spawn(serve(socket, Arc::clone(&responder)));
        Ok(Self {
            address,
            responder,
            task,
        })
    }

    /// The address to send queries to.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// How many queries have arrived, failed ones included.
    pub fn queries(&self) -> usize {
        lock(&self.responder).queries
    }

    /// Fails queries for names at or below `suffix`, and those that a CNAME leads there.
    /// Where suffixes overlap, the latest call wins.
    pub fn fail(&self, suffix: &str, how: DnsFault) {
        lock(&self.responder).fail(suffix, how);
    }
}

impl Drop for FakeDns {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(socket: UdpSocket, responder: Arc<Mutex<Responder>>) {
    let mut buffer = [0; 4096];
    while let Ok((length, client)) = socket.recv_from(&mut buffer).await {
        let Ok(request) = Message::from_vec(&buffer[..length]) else {
            continue;
        };
        let response = lock(&responder).respond(&request);
        if let Some(Ok(datagram)) = response.map(|response| response.to_vec()) {
            // To the client, a failed send is a lost datagram, which it has to cope with anyway.
            let _ = socket.send_to(&datagram, client).await;
        }
    }
}

fn lock(responder: &Mutex<Responder>) -> MutexGuard<'_, Responder> {
    responder.lock().unwrap_or_else(PoisonError::into_inner)
}
