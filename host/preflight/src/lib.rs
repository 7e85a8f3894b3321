//! Stops the build early if the WebAssembly target is missing. Internal.
//!
//! Only `reigner-bundled` needs the target to build, and cargo would reach that crate after minutes. Cargo starts with
//! the crates that most others wait for. So this one has no dependencies, and `reigner-core` and our build scripts
//! depend on it.

/// What plugins are compiled for.
pub const TARGET: &str = env!("PLUGIN_TARGET");
