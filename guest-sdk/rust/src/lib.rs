//! Write reigner plugins in Rust: write a function or implement a trait, export it, and build a `cdylib`
//! for `wasm32-wasip2`.
//!
//! ```
//! /// Count the words of a text.
//! #[reigner_sdk::tool(readonly)]
//! fn count_words(text: &str) -> usize {
//!     text.split_whitespace().count()
//! }
//!
//! reigner_sdk::export_tools!(count_words);
//! ```
//!
//! | To add | Write | Export with |
//! |---|---|---|
//! | Tools | [`#[tool]`](tool) functions | [`export_tools!`] |
//! | Skills | [`Skill`] values | [`export_skills!`] |
//! | Hooks | [`Hooks`] | [`export_hooks!`] |
//! | A loader | [`Loader`] | [`export_loader!`] |
//! | Files inside a loader's files | [`Container`] | [`export_container!`] |
//! | Pictures of a loader's pages | [`Renderer`] | [`export_renderer!`] |
//! | An OCR engine | [`Ocr`] | [`export_ocr!`] |
//! | An extractor | [`Extractor`] or [`MapReduceExtractor`] | [`export_extractor!`] or [`export_map_reduce!`] |
//!
//! One component may export each kind of plugin once. On other targets the macros export nothing, so
//! `cargo test` runs a plugin's logic natively. There is no host then: [`config`] is empty, and [`model`],
//! [`library`], [`state`] and [`http`] answer [`Failure::Denied`].
//!
//! A struct that may gain fields is `#[non_exhaustive]`: start from its `default()`. The others are fixed.
//!
//! Every call runs in a fresh instance, so statics do not outlive it. A panic fails that one call: its
//! message goes to standard error, which the host reports.

mod container;
mod context;
mod document;
mod extractor;
mod failure;
pub mod hook;
mod host;
#[cfg(feature = "http")]
pub mod http;
pub mod library;
mod loader;
mod map_reduce;
pub mod model;
mod picture;
mod skill;
pub mod state;
#[cfg(feature = "tools")]
mod tool;

// Public only so that the export macros can reach it.
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
#[path = "abi/mod.rs"]
pub mod __abi;
#[cfg(target_arch = "wasm32")]
use __abi::imports;
#[cfg(not(target_arch = "wasm32"))]
#[path = "native.rs"]
mod imports;

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::hook::handle;
    pub use crate::map_reduce::AsExtractor;
    pub use crate::skill::Skills;
    #[cfg(feature = "tools")]
    pub use crate::tool::{Arguments, Definition, Parameter, Plain, Returned, Tool, Tools};
}

pub use container::{Child, Children, Container};
pub use context::{Context, context};
pub use document::{Block, Document, Source};
pub use extractor::{Artifact, Extraction, Extractor, Job, Overflow};
pub use failure::{Failure, Result};
#[doc(inline)]
pub use hook::Hooks;
pub use host::{Level, config, log, span};
pub use loader::Loader;
pub use map_reduce::{MapReduceExtractor, Sections};
pub use picture::{Ocr, OcrOptions, Picture, RenderOptions, Renderer, Word};
pub use reigner_sdk_macros::hooks;
#[cfg(feature = "tools")]
pub use reigner_sdk_macros::tool;
/// For a parameter of your own type: `use reigner_sdk::schemars::{self, JsonSchema};`, then derive it.
#[cfg(feature = "tools")]
pub use schemars;
pub use serde_json::{Value, json};
pub use skill::Skill;

/// A JSON object, which keeps its keys in order.
pub type Object = serde_json::Map<String, Value>;

/// Exports `$plugin` through the bindings in `__abi::$kind`. Natively it only checks the trait.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($plugin:ty, $trait:path, $kind:ident) => {
        const _: () = {
            const fn implements<T: $trait>() {}
            implements::<$plugin>();
        };
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            type __ReignerExport = $crate::__abi::Export<$plugin>;
    $crate::__abi::$kind::export!(__ReignerExport with_types_in $crate::__abi::$kind);
        };
    };
}
