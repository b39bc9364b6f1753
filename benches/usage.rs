//! What a running process uses, for the benchmarks. Only Linux tells.

use std::fs;

pub fn resident_mib(pid: u32) -> Option<f64> {
    mib(pid, "VmRSS:")
}

pub fn peak_mib(pid: u32) -> Option<f64> {
    mib(pid, "VmHWM:")
}

pub fn cpu_seconds(pid: u32) -> Option<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    Some(user_and_system.flat_map(str::parse::<f64>).sum::<f64>() / TICKS_PER_SECOND)
}

fn mib(pid: u32, name: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<f64>().ok()? / 1024.0)
}
