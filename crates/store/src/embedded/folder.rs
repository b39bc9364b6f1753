//! The data folder. One daemon locks it, and its `postgres` subfolder is owned by the user that the
//! server runs as.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::unistd::{User, geteuid};

use super::{EmbeddedError, Result};

const PRIVATE: u32 = 0o700;

pub struct Folder {
    root: PathBuf,
    /// The `postgres` folder, held open for [`Self::path_for_server`].
    handle: File,
    /// The uid and gid for the server when this process is root, since Postgres refuses to run as
    /// root.
    run_as: Option<(u32, u32)>,
    /// A file lock, which the kernel releases even if this process crashes.
    _lock: File,
}

impl Folder {
    pub fn open(data_dir: &Path) -> Result<Self> {
        let root = std::path::absolute(data_dir).map_err(folder_error(data_dir))?;
        let postgres = root.join("postgres");
        DirBuilder::new()
            .recursive(true)
            .mode(PRIVATE)
            .create(&postgres)
            .map_err(folder_error(&root))?;

        let lock = File::create(root.join("lock")).map_err(folder_error(&root))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => EmbeddedError::InUse(root.clone()),
            TryLockError::Error(cause) => folder_error(&root)(cause),
        })?;

        let handle = File::open(&postgres).map_err(folder_error(&postgres))?;
        let metadata = handle.metadata().map_err(folder_error(&postgres))?;
        let run_as = match (geteuid().is_root(), metadata.uid()) {
            (false, _) => None,
            (true, 0) => Some(unprivileged_user()?),
            (true, owner) => Some((owner, metadata.gid())),
        };
        if let Some((uid, gid)) = run_as {
            chown(&postgres, Some(uid), Some(gid)).map_err(folder_error(&postgres))?;
        }
        let folder = Self {
            root,
            handle,
            run_as,
            _lock: lock,
        };
        // Kubernetes' fsGroup makes a volume group-writable at each mount, which Postgres refuses.
        for path in [postgres, folder.path("data")]
            .iter()
            .filter(|path| path.exists())
        {
            fs::set_permissions(path, Permissions::from_mode(PRIVATE))
                .map_err(folder_error(path))?;
        }
        Ok(folder)
    }

    /// The ordinary path of an entry in the `postgres` folder, for this process and for messages.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join("postgres").join(name)
    }

    /// The `postgres` folder, by a path that the server can use.
    ///
    /// On Linux this is `/proc/self/fd/N` for our open handle, which children inherit. That works
    /// even if the server's user may not enter a parent folder, such as root's home, and it is
    /// short enough for a socket path.
    pub fn path_for_server(&self) -> PathBuf {
        if cfg!(target_os = "linux") {
            format!("/proc/self/fd/{}", self.handle.as_raw_fd()).into()
        } else {
            self.path("")
        }
    }

    pub fn log_path(&self) -> PathBuf {
        self.root.join("postgres.log")
    }

    /// Builds a command that runs as the server's user. On Linux it is stopped when the calling
    /// thread exits.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        // Use a separate process group, so that Ctrl-C in a terminal does not stop Postgres before
        // the daemon has shut down.
        command
            .env_clear()
            .env("LC_ALL", "C")
            .current_dir("/")
            .stdin(Stdio::null())
            .process_group(0);
        if let Some((uid, gid)) = self.run_as {
            command.uid(uid).gid(gid);
        }
        let handle = self.handle.as_fd().as_raw_fd();
        #[expect(
            unsafe_code,
            reason = "std has no safe way to pass a descriptor or set a death signal"
        )]
        // SAFETY: the closure makes only async-signal-safe system calls, and `handle` stays open
        // for as long as `self`, which outlives every command that it makes.
        unsafe {
            command.pre_exec(move || {
                fcntl(
                    std::os::fd::BorrowedFd::borrow_raw(handle),
                    FcntlArg::F_SETFD(FdFlag::empty()),
                )?;
                // This must come after the change of user, which clears the parent-death signal.
                #[cfg(target_os = "linux")]
                nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGINT)?;
                Ok(())
            });
        }
        command
    }
}

pub fn folder_error(path: &Path) -> impl Fn(io::Error) -> EmbeddedError {
    move |cause| EmbeddedError::Folder {
        path: path.to_owned(),
        cause,
    }
}

fn unprivileged_user() -> Result<(u32, u32)> {
    let user = ["postgres", "nobody"]
        .into_iter()
        .find_map(|name| User::from_name(name).ok()?);
    user.map(|user| (user.uid.as_raw(), user.gid.as_raw()))
        .ok_or(EmbeddedError::NoUser)
}
