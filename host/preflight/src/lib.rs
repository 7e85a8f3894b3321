//! Stops the build early if the WebAssembly target is missing. Internal.
//!
//! Only `reigner-bundled` needs the target, and cargo would reach that crate after minutes. It starts first on what the
//! most jobs wait for, so `reigner-core` and every build script depend on this crate, and it depends on nothing.

/// What plugins are compiled for.
pub const TARGET: &str = env!("PLUGIN_TARGET");
