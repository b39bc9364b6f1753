//! The installed Postgres, run as a child of this process on a Unix socket in the data folder.

mod error;
mod folder;
mod programs;
mod server;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

pub use error::EmbeddedError;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use tokio::sync::oneshot;

use self::folder::Folder;
use self::server::Server;
use crate::Store;

const USER: &str = "zonedrift";
const DATABASE: &str = "postgres";
/// Only used in the socket's file name. Nothing listens on TCP.
const PORT: u16 = 5432;

type Result<T> = std::result::Result<T, EmbeddedError>;

/// A running embedded Postgres. Dropping it asks the server to stop; [`Embedded::stop`] also waits
/// for that.
pub struct Embedded {
    socket_folder: PathBuf,
    stop: mpsc::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

impl Embedded {
    /// Starts Postgres from `bin_dir` if that is given, or else from the `PATH` or the usual
    /// package folders.
    pub async fn start(data_dir: &Path, bin_dir: Option<&Path>) -> Result<Self> {
        let data_dir = data_dir.to_owned();
        let bin_dir = bin_dir.map(Path::to_owned);
        let (stop, stop_requested) = mpsc::channel();
        let (ready_sender, ready) = oneshot::channel();
        let (exited, stopped) = oneshot::channel();
        // Postgres gets its parent-death signal when the thread that spawned it exits, so it needs
        // a dedicated thread.
        let supervise = move || {
            match Folder::open(&data_dir)
                .and_then(|folder| Server::start(folder, bin_dir.as_deref(), stop_requested))
            {
                Ok(server) => {
                    let _ = ready_sender.send(Ok(server.socket_folder()));
                    server.supervise();
                }
                Err(error) => {
                    let _ = ready_sender.send(Err(error));
                }
            }
            let _ = exited.send(());
        };
        thread::Builder::new()
            .name("postgres".into())
            .spawn(supervise)
            .map_err(EmbeddedError::Spawn)?;
        let socket_folder = ready.await.map_err(|_| EmbeddedError::Interrupted)??;
        Ok(Self {
            socket_folder,
            stop,
            stopped,
        })
    }

    pub fn store(&self) -> Store {
        let options = PgConnectOptions::new_without_pgpass()
            .socket(&self.socket_folder)
            .port(PORT);
        Store::with(
            options
                .username(USER)
                .database(DATABASE)
                .ssl_mode(PgSslMode::Disable),
        )
    }

    pub async fn stop(self) {
        drop(self.stop);
        let _ = self.stopped.await;
    }
}
