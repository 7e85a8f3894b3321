//! What the loaders of zipped XML share: bounded unpacking, a tree of elements, and Office's common parts.

mod archive;
pub mod graphics;
pub mod math;

mod relations;
mod xml;

pub use archive::{Package, damaged};
pub use relations::{Relations, resolve};
pub use xml::Element;
