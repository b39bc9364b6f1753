//! What one run of a program costs. It needs Linux's `/proc`.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use zonedrift_fakecloud::Service;

use crate::support::World;
use crate::usage::peak_mib;

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    /// User and system seconds, of every process that it started too.
    pub cpu: f64,
    /// Its peak resident memory, plus that of its largest child.
    pub mib: f64,
    /// To Route 53, throttled ones included.
    pub requests: usize,
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            wall,
            cpu,
            mib,
            requests,
        } = self;
        write!(
            formatter,
            "{wall:7.2} s, {cpu:6.2} s of CPU, {mib:4.0} MiB, {requests:4} requests"
        )
    }
}

/// Its environment leads only to the fake cloud, which as a proxy refuses everything else.
pub fn command(world: &World, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(world.path(""))
        .env_clear()
        .envs(world.cloud.env());
    command
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        .env("HOME", world.path(""));
    command
        .env("HTTPS_PROXY", world.cloud.url())
        .env("CHECKPOINT_DISABLE", "1");
    command
}

/// It must succeed, and print `verdict`.
pub fn run(world: &World, command: &mut Command, verdict: &str) -> Cost {
    let output = File::create(world.path("output")).expect("a writable folder");
    command
        .stdin(Stdio::null())
        .stderr(output.try_clone().expect("a file"))
        .stdout(output);
    let (cpu, requests) = (cpu_of_children(), world.cloud.requests(Service::Route53));
    let (began, mut child) = (Instant::now(), command.spawn().expect("a program"));
    let (mut peaks, mut family, mut listed) = (HashMap::new(), vec![child.id()], began);
    let status = loop {
        if listed.elapsed() > Duration::from_millis(500) {
            (family, listed) = (descendants(child.id()), Instant::now());
        }
        peaks.extend(
            family
                .iter()
                .filter_map(|pid| Some((*pid, peak_mib(*pid)?))),
        );
        match child.try_wait().expect("a child") {
            Some(status) => break status,
            None => thread::sleep(Duration::from_millis(2)),
        }
    };
    let (wall, output) = (began.elapsed().as_secs_f64(), world.read("output"));
    assert!(
        status.success() && output.contains(verdict),
        "{command:?}: {status}\n{output:.4000}"
    );
    // Terraform starts its provider several times, one after the other.
    let own = peaks.remove(&child.id()).unwrap_or(0.0);
    Cost {
        wall,
        cpu: cpu_of_children() - cpu,
        mib: own + peaks.into_values().fold(0.0, f64::max),
        requests: world.cloud.requests(Service::Route53) - requests,
    }
}

/// Of three runs, the one in the middle by CPU.
pub fn median(run: impl Fn() -> Cost) -> Cost {
    let mut costs = [run(), run(), run()];
    costs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    costs[1]
}

fn cpu_of_children() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("resource usage");
    (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
}

/// The process and its children.
fn descendants(parent: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").expect("Linux").flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let is_child = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        status.contains(&format!("\nPPid:\t{parent}\n"))
    };
    pids.filter(is_child).chain([parent]).collect()
}

pub fn percentile_95(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() * 95).div_ceil(100) - 1]
}
