//! Runs the target that `FUZZ_TARGET` names under libFuzzer. Start it with `tests/fuzz/run`.
#![no_main]

use std::sync::LazyLock;

use reigner_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS
        .iter()
        .find(|(name, _)| *name == wanted)
        .expect("FUZZ_TARGET names a folder in tests/fuzz/inputs")
        .1
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET(data));
