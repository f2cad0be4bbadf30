//! What naga costs. It is a compiler like the others, though it runs in our process.

/// Runs `job`, a call of naga, and logs its CPU time. `cargo xtask bench` reads that line.
#[cfg(target_os = "linux")]
pub fn in_naga<T>(job: impl FnOnce() -> T) -> T {
    use rustix::time::{ClockId, clock_gettime};

    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let start = now();
    let result = job();
    log::info!(target: "wavelens::usage", "naga's part: {:.6} s", now() - start);
    result
}

#[cfg(not(target_os = "linux"))]
pub fn in_naga<T>(job: impl FnOnce() -> T) -> T {
    job()
}
