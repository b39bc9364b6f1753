//! A Postgres server of the test's own, for `DATABASE_URL`. Any number of daemons can share it.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::{eventually, ordinary_user};

/// It listens only on a socket in its folder, so nobody can take its port while it is stopped.
pub struct Postgres {
    folder: TempDir,
    server: Option<Child>,
}

impl Postgres {
    pub const PASSWORD: &str = "planted-database-password";

    /// Creates a database, and starts its server.
    pub fn running() -> Self {
        let folder = TempDir::with_prefix("zonedrift-pg-").expect("a temporary folder");
        if let Some((uid, gid)) = ordinary_user() {
            chown(&folder, Some(uid), Some(gid)).expect("a folder to give away");
        }
        fs::write(folder.path().join("password"), Self::PASSWORD).expect("a writable folder");
        let mut postgres = Self {
            folder,
            server: None,
        };
        let mut initdb = postgres.command("initdb");
        initdb.args([
            "--username=zonedrift",
            "--auth=password",
            "--pwfile=password",
        ]);
        let output = initdb
            .args(["--encoding=UTF8", "--no-sync"])
            .output()
            .expect("initdb");
        assert!(
            output.status.success(),
            "initdb: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        postgres.start();
        postgres
    }

    /// The same, with a clock that [`Self::set_clock`] moves. Functions that come first in the
    /// search path stand in for the built-in ones.
    pub fn with_settable_clock() -> Self {
        let postgres = Self::running();
        postgres.set_clock(0);
        let offset = format!(
            "pg_read_file('{}')::interval",
            postgres.path("offset").display()
        );
        postgres.query(&format!(
            "CREATE SCHEMA clock;
             CREATE FUNCTION clock.now() RETURNS timestamptz STABLE LANGUAGE sql
                 AS $$ SELECT pg_catalog.now() + {offset} $$;
             CREATE FUNCTION clock.clock_timestamp() RETURNS timestamptz VOLATILE LANGUAGE sql
                 AS $$ SELECT pg_catalog.clock_timestamp() + {offset} $$;
             ALTER DATABASE postgres SET search_path = public, clock, pg_catalog"
        ));
        postgres
    }

    pub fn set_clock(&self, hours_fast: i32) {
        fs::write(self.path("offset.draft"), format!("{hours_fast} hours"))
            .expect("a writable folder");
        fs::rename(self.path("offset.draft"), self.path("offset")).expect("a writable folder");
    }

    /// Makes a standby that receives nothing further.
    pub fn take_copy(&self) {
        let mut backup = self.command("pg_basebackup");
        backup.args([
            "--no-sync",
            "--checkpoint=fast",
            "--pgdata=copy",
            "--dbname",
            &self.url(),
        ]);
        printed(&mut backup);
    }

    /// The copy takes the server's place, and all that was committed since it was taken is lost.
    pub fn fail_over_to_copy(&mut self) {
        self.crash();
        fs::remove_dir_all(self.path("data")).expect("a writable folder");
        fs::rename(self.path("copy"), self.path("data")).expect("a copy");
        self.start();
    }

    /// Cuts off its clients. Those that connect from now on can only read, for as long as they stay.
    pub fn lead_to_a_standby(&self) {
        self.query("ALTER DATABASE postgres SET default_transaction_read_only = on");
        self.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'zonedrift'");
    }

    pub fn lead_to_the_primary(&self) {
        self.query(
            "BEGIN READ WRITE; ALTER DATABASE postgres RESET default_transaction_read_only; COMMIT",
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn url(&self) -> String {
        let socket_folder = self.folder.path().display().to_string().replace('/', "%2F");
        format!(
            "postgres://zonedrift:{}@{socket_folder}/postgres",
            Self::PASSWORD
        )
    }

    /// A superuser's session that prints bare values, and fails at the first error.
    pub fn psql(&self) -> Command {
        let mut psql = self.command("psql");
        psql.args(["-qAt", "--set=ON_ERROR_STOP=1", &self.url()]);
        psql
    }

    /// Runs a statement, and returns its rows as lines.
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        printed(self.psql().args(["--command", sql]))
    }

    /// Every table, as SQL.
    pub fn dump(&self) -> String {
        printed(self.command("pg_dump").arg(self.url()))
    }

    /// Adds a user who may create tables but is no superuser, and returns that user's URL.
    pub fn add_user(&self, name: &str) -> String {
        self.query(&format!("CREATE USER {name} PASSWORD '{}'", Self::PASSWORD));
        self.query(&format!("GRANT CREATE ON SCHEMA public TO {name}"));
        self.url().replace("//zonedrift:", &format!("//{name}:"))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).expect("a log")
    }

    /// Returns once it accepts connections.
    pub fn start(&mut self) {
        assert!(self.server.is_none(), "Postgres is already running");
        let log = self.folder.path().join("log");
        let mut command = self.command("postgres");
        command.arg("-k").arg(self.folder.path());
        command.args(["-c", "listen_addresses=", "-c", "fsync=off"]);
        command.stderr(fs::File::create(&log).expect("a writable folder"));
        self.server = Some(command.spawn().expect("postgres"));
        eventually("Postgres to start", || {
            let log = fs::read_to_string(&log).unwrap_or_default();
            log.contains("ready to accept connections")
                .then_some(())
                .ok_or(log)
        });
    }

    /// Cuts off its clients, and returns once it has exited.
    pub fn stop(&mut self) {
        self.end(Signal::SIGINT);
    }

    /// Without a checkpoint, so that it must recover, and loses its unlogged tables.
    pub fn crash(&mut self) {
        self.end(Signal::SIGQUIT);
    }

    fn end(&mut self, signal: Signal) {
        if let Some(mut server) = self.server.take() {
            kill(Pid::from_raw(server.id().cast_signed()), signal).expect("a child");
            server.wait().expect("a child");
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(programs().join(program));
        command
            .env_clear()
            .env("LC_ALL", "C")
            .env("PGDATA", self.folder.path().join("data"));
        command.current_dir(&self.folder).stdin(Stdio::null());
        if let Some((uid, gid)) = ordinary_user() {
            command.uid(uid).gid(gid);
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

#[track_caller]
fn printed(command: &mut Command) -> String {
    let output = command.output().expect("a Postgres client");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Packages keep the server's programs off the `PATH`, in a folder for each version.
fn programs() -> PathBuf {
    let packages = [
        "/usr/lib/postgresql",
        "/usr",
        "/opt/homebrew/opt",
        "/usr/local/opt",
    ]
    .into_iter()
    .flat_map(|parent| fs::read_dir(parent).into_iter().flatten().flatten())
    .map(|entry| entry.path().join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut folders = packages.chain(env::split_paths(&path));
    folders
        .find(|folder| {
            ["initdb", "postgres"]
                .iter()
                .all(|name| folder.join(name).is_file())
        })
        .expect("PostgreSQL to be installed; scripts/install-postgres does that")
}
