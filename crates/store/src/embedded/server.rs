//! Creates the database, starts the server, starts it again if it dies, and stops it.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tracing::{error, info};

use super::folder::{Folder, folder_error};
use super::{EmbeddedError, PORT, Result, USER, programs};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(4);
/// How long to wait for the server of a killed daemon to finish shutting down.
const PREVIOUS_SERVER_TIMEOUT: Duration = Duration::from_secs(20);
/// After a crash, startup can fail while the old server's child processes are still exiting.
const START_ATTEMPTS: usize = 3;

pub struct Server {
    folder: Folder,
    bin: PathBuf,
    log: File,
    /// Disconnects when the server is to stop.
    stop: Receiver<()>,
    child: Option<Child>,
}

impl Server {
    pub fn start(folder: Folder, bin_dir: Option<&Path>, stop: Receiver<()>) -> Result<Self> {
        let bin = programs::find(&folder, bin_dir)?;
        let log = File::create(folder.log_path()).map_err(folder_error(&folder.log_path()))?;
        let mut server = Self {
            folder,
            bin,
            log,
            stop,
            child: None,
        };
        if !server.folder.path("data").exists() {
            server.create_database()?;
        }
        for _ in 1..START_ATTEMPTS {
            match server.launch() {
                Err(EmbeddedError::Failed { .. }) => server.wait(Duration::from_secs(1))?,
                outcome => return outcome.map(|()| server),
            }
        }
        server.launch().map(|()| server)
    }

    pub fn socket_folder(&self) -> PathBuf {
        self.folder.path_for_server()
    }

    /// Restarts the server whenever it exits, until asked to stop.
    pub fn supervise(mut self) {
        while self.wait(Duration::from_secs(1)).is_ok() {
            if !self.is_running() {
                error!("the embedded Postgres has stopped; starting it again");
                if let Err(error) = self.launch() {
                    error!("{error}");
                }
            }
        }
    }

    /// Runs `initdb` in a temporary folder and renames it, so that an interrupted run leaves no
    /// half-made database.
    fn create_database(&self) -> Result<()> {
        info!(folder = %self.folder.path("data").display(), "creating the embedded database");
        for entry in fs::read_dir(self.folder.path(""))
            .into_iter()
            .flatten()
            .flatten()
        {
            if entry
                .file_name()
                .to_string_lossy()
                .starts_with("unfinished-")
            {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let name = format!("unfinished-{}", std::process::id());
        let mut initdb = self.command("initdb")?;
        initdb
            .arg("--pgdata")
            .arg(self.folder.path_for_server().join(&name));
        initdb.args([
            "--username",
            USER,
            "--auth",
            "trust",
            "--encoding",
            "UTF8",
            "--locale",
            "C",
        ]);
        if !initdb.status().map_err(EmbeddedError::Spawn)?.success() {
            return Err(self.failed("initdb"));
        }
        let data = self.folder.path("data");
        fs::rename(self.folder.path(&name), &data).map_err(folder_error(&data))
    }

    fn launch(&mut self) -> Result<()> {
        self.clear_pid_file()?;
        let mut postgres = self.command("postgres")?;
        postgres
            .arg("-D")
            .arg(self.folder.path_for_server().join("data"))
            .arg("-k")
            .arg(self.folder.path_for_server());
        postgres.args([
            "-p",
            &PORT.to_string(),
            "-c",
            "listen_addresses=",
            "-c",
            "log_checkpoints=off",
        ]);
        let pid = self
            .child
            .insert(postgres.spawn().map_err(EmbeddedError::Spawn)?)
            .id();
        while self.is_running() {
            // The first line of the file is the process id, and the eighth its status.
            if let [first, .., last] = &self.pid_file()[..]
                && *first == pid.to_string()
                && last == "ready"
            {
                return Ok(());
            }
            self.wait(POLL_INTERVAL)?;
        }
        Err(self.failed("postgres"))
    }

    /// Removes a stale pid file. Postgres refuses to start if an unrelated process has reused the
    /// pid, or if a power cut left the file empty.
    fn clear_pid_file(&self) -> Result<()> {
        let recorded = self.pid_file().first().and_then(|line| line.parse().ok());
        let began = Instant::now();
        while let Some(pid) = recorded.filter(|pid| is_server_of(*pid, &self.folder.path("data"))) {
            if began.elapsed() > PREVIOUS_SERVER_TIMEOUT {
                return Err(EmbeddedError::StillRunning {
                    path: self.folder.path("data"),
                    pid,
                });
            }
            self.wait(POLL_INTERVAL)?;
        }
        for name in [
            "data/postmaster.pid".to_owned(),
            format!(".s.PGSQL.{PORT}.lock"),
        ] {
            let _ = fs::remove_file(self.folder.path(&name));
        }
        Ok(())
    }

    fn pid_file(&self) -> Vec<String> {
        let text = fs::read_to_string(self.folder.path("data/postmaster.pid")).unwrap_or_default();
        text.lines().map(|line| line.trim().to_owned()).collect()
    }

    fn command(&self, program: &str) -> Result<Command> {
        let mut command = self.folder.command(&self.bin.join(program));
        let log = || self.log.try_clone().map_err(EmbeddedError::Spawn);
        command.stdout(log()?).stderr(log()?);
        Ok(command)
    }

    fn failed(&self, program: &'static str) -> EmbeddedError {
        let log = self.folder.log_path();
        let text = fs::read_to_string(&log).unwrap_or_default();
        let lines: Vec<&str> = text.lines().collect();
        EmbeddedError::Failed {
            program,
            tail: lines[lines.len().saturating_sub(5)..].join("\n"),
            log,
        }
    }

    fn is_running(&mut self) -> bool {
        self.child
            .as_mut()
            .is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    fn wait(&self, duration: Duration) -> Result<()> {
        match self.stop.recv_timeout(duration) {
            Err(RecvTimeoutError::Timeout) => Ok(()),
            _ => Err(EmbeddedError::Interrupted),
        }
    }
}

impl Drop for Server {
    /// SIGINT is the fast shutdown, since SIGTERM waits for clients. SIGQUIT skips the checkpoint.
    fn drop(&mut self) {
        let Some(pid) = self
            .child
            .as_ref()
            .and_then(|child| child.id().try_into().ok())
        else {
            return;
        };
        for (signal, timeout) in [
            (Signal::SIGINT, SHUTDOWN_TIMEOUT),
            (Signal::SIGQUIT, Duration::from_secs(1)),
        ] {
            let began = Instant::now();
            if self.is_running() && kill(Pid::from_raw(pid), signal).is_ok() {
                while self.is_running() && began.elapsed() < timeout {
                    sleep(POLL_INTERVAL);
                }
            }
        }
    }
}

/// Whether the process is this database's server, since a pid can be reused after a reboot. Without
/// `/proc`, any live process is assumed to be.
fn is_server_of(pid: i32, data: &Path) -> bool {
    if !cfg!(target_os = "linux") {
        return kill(Pid::from_raw(pid), None).is_ok();
    }
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let is_zombie = stat.contains(") Z ");
    let is_postgres = stat.contains("(postgres)") || stat.contains("(postmaster)");
    is_postgres && !is_zombie && may_be_running_in(pid, data)
}

/// A server's working directory is its data folder. If that cannot be inspected, compare the
/// process's owner with the folder's.
fn may_be_running_in(pid: i32, data: &Path) -> bool {
    let process = PathBuf::from(format!("/proc/{pid}"));
    match (fs::metadata(data), fs::metadata(process.join("cwd"))) {
        (Ok(data), Ok(cwd)) => (data.dev(), data.ino()) == (cwd.dev(), cwd.ino()),
        // `/proc` can show a process that we may not inspect as owned by root, whoever runs it.
        (Ok(data), Err(_)) => {
            fs::metadata(process).is_ok_and(|process| [0, data.uid()].contains(&process.uid()))
        }
        (Err(_), _) => true,
    }
}
