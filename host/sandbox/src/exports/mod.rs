//! What a plugin can be: one file for each exported interface, which implements core's trait for it.

mod container;
mod convert;
mod extractor;
mod hooks;
mod loader;
mod ocr;
mod renderer;
mod skills;
mod tools;

pub use extractor::WasmExtractor;
pub use hooks::WasmHook;
pub use loader::WasmLoader;
pub use ocr::WasmOcr;
pub use skills::WasmSkill;
pub use tools::{Servers, WasmTool};
