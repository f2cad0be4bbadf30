//! A counter on standard error, for runs that take a while.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

pub struct Progress {
    pub total: u64,
    unit: &'static str,
    is_terminal: bool,
    last_shown: Instant,
}

impl Progress {
    pub fn new(total: u64, unit: &'static str) -> Self {
        Self {
            total,
            unit,
            is_terminal: io::stderr().is_terminal(),
            last_shown: Instant::now(),
        }
    }

    /// A terminal gets one line that is rewritten, and a log a new line now and then.
    pub fn show(&mut self, done: u64) {
        let (pause, end) = match self.is_terminal {
            true => (Duration::from_millis(200), '\r'),
            false => (Duration::from_secs(10), '\n'),
        };
        if self.last_shown.elapsed() >= pause {
            self.last_shown = Instant::now();
            // Progress that cannot be shown is no reason to stop.
            let _ = write!(io::stderr(), "{done} of {} {}{end}", self.total, self.unit);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_terminal {
            let width = format!("{0} of {0} {1}", self.total, self.unit).len();
            let _ = write!(io::stderr(), "{:width$}\r", "");
        }
    }
}
