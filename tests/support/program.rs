//! Runs the built binary, with an environment that leads only to the test's own fakes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::NamedTempFile;
use zonedrift_fakecloud::FakeCloud;

use super::{Daemon, World, binary, eventually, headings, items, ordinary_user, text};

/// How long a process that is dropped gets to stop its Postgres before it is killed.
const STOP_PATIENCE: Duration = Duration::from_secs(20);
/// How much of a process's output a failing test prints.
const LINES_SHOWN: usize = 60;

/// A command line that has yet to be run.
#[must_use]
pub struct Program<'w> {
    world: &'w World,
    binary: PathBuf,
    args: Vec<String>,
    env: BTreeMap<&'static str, OsString>,
    config: String,
    stdin: Option<PathBuf>,
    user: Option<(u32, u32)>,
}

impl<'w> Program<'w> {
    pub(super) fn new(world: &'w World) -> Self {
        let env = world
            .cloud
            .env()
            .into_iter()
            .map(|(name, value)| (name, value.into()));
        let program = Self {
            world,
            binary: binary(),
            args: Vec::new(),
            env: env.collect(),
            config: String::new(),
            stdin: None,
            user: None,
        };
        program
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("HOME", world.path(""))
            .env("TMPDIR", world.path(""))
            .env("ZONEDRIFT_RESOLVER", world.dns.address().to_string())
    }

    pub fn args<'a>(mut self, args: impl IntoIterator<Item = &'a str>) -> Self {
        self.args.extend(args.into_iter().map(str::to_owned));
        self
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name, value.as_ref().to_owned());
        self
    }

    /// Turns on the providers that are off without credentials.
    pub fn with_all_providers(self) -> Self {
        FakeCloud::OPTIONAL_CREDENTIALS
            .into_iter()
            .fold(self, |program, (name, value)| program.env(name, value))
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// Adds a line to the config file. Use dotted keys, so that the order does not matter.
    pub fn config(mut self, line: &str) -> Self {
        self.config += &format!("{line}\n");
        self
    }

    /// Feeds it this file of the world on standard input.
    pub fn stdin(self, name: &str) -> Self {
        Self {
            stdin: Some(self.world.path(name)),
            ..self
        }
    }

    /// `--resolve`, with the fake DNS server playing every name server too.
    pub fn resolving(self) -> Self {
        let port = self.world.dns.address().port();
        self.args(["--resolve"])
            .config(&format!("name_server_port = {port}"))
    }

    /// Runs as `nobody` if the tests run as root, and otherwise as the current user.
    pub fn unprivileged(self) -> Self {
        let Some((uid, gid)) = ordinary_user() else {
            return self;
        };
        chown(self.world.path(""), Some(uid), Some(gid)).expect("a folder to give away");
        // The build folder may be out of that user's reach.
        let binary = self.world.path("zonedrift");
        if !binary.exists() && fs::hard_link(&self.binary, &binary).is_err() {
            // Had this process written the copy, another thread's fork could keep it "busy".
            let copied = Command::new("cp").arg(&self.binary).arg(&binary).status();
            assert!(copied.expect("cp").success(), "cannot copy the binary");
        }
        Self {
            binary,
            user: Some((uid, gid)),
            ..self
        }
    }

    /// Runs it to its end.
    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    /// Runs it to its end with `--format json`.
    #[track_caller]
    pub fn json(self) -> Output {
        self.args(["--format", "json"]).run()
    }

    /// Runs it until its standard error has `cue`, and then presses Ctrl-C.
    #[track_caller]
    pub fn interrupt_at(self, cue: &str) -> Output {
        let process = self.spawn();
        eventually(cue, || {
            process
                .stderr()
                .contains(cue)
                .then_some(())
                .ok_or(process.stderr())
        });
        process.signal(Signal::SIGINT);
        process.wait()
    }

    /// Starts a daemon, and waits until it is ready.
    #[track_caller]
    pub fn start(self) -> Daemon<'w> {
        let daemon = self.start_listening();
        daemon.wait_for_status("/readyz", 200);
        daemon
    }

    /// Starts a daemon, which may still lack its database.
    #[track_caller]
    pub fn start_listening(self) -> Daemon<'w> {
        let token = self
            .env
            .get("ZONEDRIFT_API_TOKEN")
            .map(|token| token.display().to_string());
        Daemon::attach(self.spawn(), token)
    }

    fn spawn(self) -> Process<'w> {
        let mut command = Command::new(&self.binary);
        command
            .args(self.args)
            .current_dir(self.world.path(""))
            .env_clear();
        if !self.config.is_empty() {
            self.world.write("zonedrift.toml", &self.config);
            command.env("ZONEDRIFT_CONFIG", "zonedrift.toml");
        }
        if let Some((uid, gid)) = self.user {
            command.uid(uid).gid(gid);
        }
        // Unlike a pipe, a file never fills up, and can be read at any time.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        let writer = |file: &NamedTempFile| file.reopen().expect("a temporary file");
        let open = |path| Stdio::from(fs::File::open(path).expect("a readable file"));
        let stdin = self.stdin.map_or_else(Stdio::null, open);
        command
            .envs(self.env)
            .stdin(stdin)
            .stdout(writer(&stdout))
            .stderr(writer(&stderr));
        let child = command.spawn().expect("the zonedrift binary").into();
        Process {
            child,
            stdout,
            stderr,
            _world: self.world,
        }
    }
}

/// Stopped on drop, which the borrow puts before its world's folder is removed.
pub(super) struct Process<'w> {
    child: RefCell<Child>,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    _world: &'w World,
}

impl Process<'_> {
    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        read(&self.stderr)
    }

    pub fn id(&self) -> u32 {
        self.child.borrow().id()
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.borrow_mut().try_wait().expect("a child process")
    }

    pub fn signal(&self, signal: Signal) {
        // The id of a child that has been waited for may be another process's by now.
        if self.exit_status().is_none() {
            let id = self.id().cast_signed();
            kill(Pid::from_raw(id), signal).expect("a child process");
        }
    }

    #[track_caller]
    pub fn wait(&self) -> Output {
        let status = eventually("zonedrift to exit", || {
            self.exit_status().ok_or("it runs".into())
        });
        Output {
            status,
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let output = self.stdout() + &self.stderr();
            let lines: Vec<&str> = output.lines().collect();
            let tail = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
            eprintln!("--- the end of zonedrift's output:\n{tail}");
        }
        self.signal(Signal::SIGTERM);
        self.signal(Signal::SIGCONT);
        let began = Instant::now();
        while self.exit_status().is_none() {
            if began.elapsed() > STOP_PATIENCE {
                self.signal(Signal::SIGKILL);
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).expect("a temporary file")).into_owned()
}

/// What a process that has ended left behind.
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.status.code(),
            Some(code),
            "the exit status, after:\n{}",
            self.all()
        );
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn report(&self) -> Value {
        let Ok(report) = serde_json::from_str(&self.stdout) else {
            panic!(
                "there is no JSON report ({}) in:\n{}",
                self.status,
                self.all()
            )
        };
        report
    }

    /// The report's findings, as [`headings`] spells them.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        headings(&self.report()["findings"])
    }

    /// The report's errors, each as `source: message`.
    #[track_caller]
    pub fn errors(&self) -> Vec<String> {
        let line =
            |error: &Value| format!("{}: {}", text(&error["source"]), text(&error["message"]));
        items(&self.report()["errors"]).iter().map(line).collect()
    }
}
