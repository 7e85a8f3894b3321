//! Runs WebAssembly components as core's traits. Internal.
