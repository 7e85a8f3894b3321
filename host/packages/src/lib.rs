//! Moves plugins between registries and machines, by digest. Internal.
//!
//! A [`Reference`] names a [`Package`] in a [`Registry`], and a [`Store`] keeps what was fetched. Neither a
//! registry nor a store is trusted: all bytes are checked against the digest that they were asked for by.
//!
//! This crate knows no WebAssembly engine, and runs nothing that it fetches.

mod artifact;
mod auth;
mod digest;
mod error;
mod reference;
mod registry;
mod store;

pub use crate::artifact::{Artifact, MAX_COMPONENT_BYTES, Package};
pub use crate::digest::Digest;
pub use crate::error::{Error, Result};
pub use crate::reference::Reference;
pub use crate::registry::{OnConflict, Registry, Upload};
pub use crate::store::Store;
