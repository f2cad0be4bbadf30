//! What a run has cost, without the compilers that it started. The operating system reports only
//! their sum to a parent.

/// Logs the CPU time and the peak memory so far. `cargo xtask bench` reads this line.
#[cfg(target_os = "linux")]
pub fn log() {
    use rustix::time::{ClockId, clock_gettime};

    if !log::log_enabled!(log::Level::Info) {
        return;
    }
    let time = clock_gettime(ClockId::ProcessCPUTime);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|it| it.strip_prefix("VmHWM:")) {
        let (seconds, microseconds, peak) = (time.tv_sec, time.tv_nsec / 1000, peak.trim());
        log::info!("own cost: {seconds}.{microseconds:06} s of CPU time, {peak} at the peak");
    }
}

#[cfg(not(target_os = "linux"))]
pub fn log() {}
