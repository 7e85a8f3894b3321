//! Work on every core.

use std::{panic, thread};

pub fn threads() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// `work` for each item, in order. Each thread takes one stretch of them, and the caller's takes the first.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let mut stretches = items.chunks(items.len().div_ceil(threads()).max(1));
        let own = stretches.next().unwrap_or_default();
        let workers: Vec<_> =
            stretches.map(|items| scope.spawn(|| items.iter().map(&work).collect::<Vec<_>>())).collect();
        let others = workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        own.iter().map(&work).chain(others).collect()
    })
}
