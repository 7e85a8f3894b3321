//! Write reigner plugins in Rust: implement a trait, export it, and build a `cdylib` for `wasm32-wasip2`.
//!
//! ```
//! use reigner_sdk::{Block, Document, Loader, Result, Source};
//!
//! struct Logs;
//!
//! impl Loader for Logs {
//!     const EXTENSIONS: &str = "log";
//!
//!     fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
//!         let block = Block::new(String::from_utf8(bytes)?).at("line", 1);
//!         Ok(Document { blocks: vec![block], ..Document::default() })
//!     }
//! }
//!
//! reigner_sdk::export_loader!(Logs);
//! ```
//!
//! One component may export each kind of plugin once. On other targets the macros export nothing, so
//! `cargo test` runs a plugin's logic natively.
//!
//! Every call runs in a fresh instance, so statics do not outlive it. A panic fails that one call: its
//! message goes to standard error, which the host reports.

mod document;
mod extractor;
mod failure;
mod host;
mod loader;

// Public only so that the export macros can reach it.
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
#[path = "abi/mod.rs"]
pub mod __abi;

pub use document::{Block, Document, Source};
pub use extractor::{Artifact, Extraction, Extractor, Job};
pub use failure::{Failure, Result};
pub use host::{Level, config, log};
pub use loader::Loader;
pub use serde_json::{Value, json};

/// A JSON object, which keeps its keys in order.
pub type Object = serde_json::Map<String, Value>;

/// Exports `$plugin` through the bindings in `__abi::$kind`. Natively it only checks the trait.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($plugin:ty, $trait:ident, $kind:ident) => {
        const _: () = {
            const fn implements<T: $crate::$trait>() {}
            implements::<$plugin>();
        };
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            type __ReignerExport = $crate::__abi::Export<$plugin>;
    $crate::__abi::$kind::export!(__ReignerExport with_types_in $crate::__abi::$kind);
        };
    };
}
