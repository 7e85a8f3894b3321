//! The components that ship inside the binary. Internal.
//!
//! `build.rs` builds them and writes the table. They have a crate of their own so that this can happen while the
//! WebAssembly engine is still compiling.

pub struct Bundled {
    pub name: &'static str,
    pub digest: &'static str,
    /// Empty unless it is a loader.
    pub extensions: &'static [&'static str],
    /// The extensions whose pages it draws for loaders that have no renderer of their own.
    pub renders: &'static [&'static str],
    pub bytes: &'static [u8],
}

/// In order of name.
pub static ALL: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));
