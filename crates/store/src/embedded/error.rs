use std::io;
use std::path::PathBuf;

/// Why the embedded Postgres could not be started.
#[derive(Debug, thiserror::Error)]
pub enum EmbeddedError {
    #[error(
        "PostgreSQL 13 or later is not installed; set DATABASE_URL, or install it:\n  \
         Debian, Ubuntu:  sudo apt-get install postgresql\n  \
         Fedora, RHEL:    sudo dnf install postgresql-server\n  \
         Alpine:          sudo apk add postgresql\n  \
         macOS:           brew install postgresql@17"
    )]
    NotInstalled,
    #[error(
        "{} holds a PostgreSQL {version} database, and that version is not installed; \
         install it, or convert the database with pg_upgrade",
        path.display()
    )]
    OtherVersion { path: PathBuf, version: String },
    #[error(
        "another zonedrift is using the data folder {}; stop it, or give this one another --data-dir",
        .0.display()
    )]
    InUse(PathBuf),
    #[error("cannot use {}: {cause}; choose another --data-dir, or correct its permissions", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error(
        "PostgreSQL does not run as root, and there is no `postgres` or `nobody` user; run as an ordinary user"
    )]
    NoUser,
    #[error("a PostgreSQL server (process {pid}) is still running in {}; stop it first", path.display())]
    StillRunning { path: PathBuf, pid: i32 },
    #[error("cannot run PostgreSQL: {0}")]
    Spawn(io::Error),
    #[error("{program} failed; the end of {} reads:\n{tail}", log.display())]
    Failed {
        program: &'static str,
        log: PathBuf,
        tail: String,
    },
    #[error("PostgreSQL was stopped before it had started")]
    Interrupted,
}
