//! Failures injected by tests. A release build has none of this.
//!
//! `REIGNER_FAILPOINT=kill:N` ends the process at the Nth step that writes, running no destructor.
//! `REIGNER_FAILPOINT=full:N` fails that step and every later one, as a full disk might.

use std::io;

#[cfg(not(debug_assertions))]
pub fn step() -> io::Result<()> {
    Ok(())
}

#[cfg(debug_assertions)]
pub fn step() -> io::Result<()> {
    use std::sync::atomic::{AtomicUsize, Ordering};

    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    let setting = std::env::var("REIGNER_FAILPOINT").unwrap_or_default();
    let taken = TAKEN.fetch_add(1, Ordering::SeqCst) + 1;
    match setting.split_once(':').filter(|(_, at)| at.parse().is_ok_and(|at: usize| taken >= at)) {
        Some(("kill", _)) => std::process::exit(137),
        Some(("full", _)) => Err(io::Error::new(io::ErrorKind::StorageFull, "No space left on device")),
        _ => Ok(()),
    }
}
