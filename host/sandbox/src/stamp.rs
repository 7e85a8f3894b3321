//! Tells that a file is unchanged without reading it, so that start-up need not hash a 20 MB component.

use std::path::Path;

/// A text that differs after any write to the file. `None` if nothing can promise that, and the file must be read.
#[cfg(unix)]
pub fn of(path: &Path) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    use std::time::{Duration, SystemTime};

    // Unlike the time of modification, the time of change cannot be set back by a copy or an archive.
    let file = path.metadata().ok()?;
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    // A second write within the same tick of the file system's clock would leave the same stamp.
    let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 50 });
    let settled = SystemTime::UNIX_EPOCH + changed + tick < SystemTime::now();
    settled.then(|| format!("{path:?} {} {} {} {changed:?}", file.dev(), file.ino(), file.len()))
}

#[cfg(not(unix))]
pub fn of(_: &Path) -> Option<String> {
    None
}
