//! What the loaders of zipped XML share: bounded unpacking, a tree of elements, and Office's common parts.

mod archive;
mod chart;
pub mod embedded;
pub mod graphics;
pub mod math;
pub mod numbers;
mod relations;
mod xml;

pub use archive::{OLE_SIGNATURE, Package, damaged, locked};
pub use relations::{Relations, resolve};
pub use xml::Element;
