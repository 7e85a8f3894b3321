//! Waits for an edit that could change how a plugin's cases go.
//!
//! It compares the sizes and times of known files. These may be anywhere, and include none that a build writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::file;
use crate::author::{TEST_FILE, build};

const INTERVAL: Duration = Duration::from_millis(250);

/// `None` for a file that is missing.
type Stamps = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

/// How a plugin's files were before a run of its cases.
pub struct Watch {
    dir: PathBuf,
    started: SystemTime,
    before: Stamps,
}

impl Watch {
    pub fn start(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), started: SystemTime::now(), before: stamps(dir) }
    }

    /// Returns once a file has changed since [`Self::start`], and has then been left alone for a moment.
    pub async fn changed(self) {
        // The run may have found more inputs. One of those is an edit only if it was saved after the run began.
        let mut unchanged = stamps(&self.dir);
        for (path, stamp) in &mut unchanged {
            let unless_newer = stamp.filter(|(_, modified)| *modified < self.started);
            *stamp = self.before.get(path).copied().unwrap_or(unless_newer);
        }
        let mut last = unchanged.clone();
        loop {
            tokio::time::sleep(INTERVAL).await;
            let now = stamps(&self.dir);
            if now == last && now != unchanged {
                return;
            }
            last = now;
        }
    }
}

fn stamps(dir: &Path) -> Stamps {
    let mut paths = build::watched(dir);
    paths.insert(dir.join(TEST_FILE));
    for case in file::load(&dir.join(TEST_FILE)).unwrap_or_default() {
        paths.extend(case.call.file().map(|name| dir.join(name)));
        for path in case.companions().filter_map(|companion| companion.path(dir)) {
            paths.extend(if path.is_dir() { build::watched(&path) } else { [path].into() });
        }
    }
    let stamp = |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
    paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect()
}
