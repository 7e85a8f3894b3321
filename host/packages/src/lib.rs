//! Moves plugins between registries and machines, by digest. Internal.
//!
//! A [`Reference`] names a [`Package`] in a [`Registry`], and a [`Store`] keeps what was fetched. Neither a
//! registry nor a store is trusted: all bytes are checked against the digest that they were asked for by.
//!
//! This crate knows no WebAssembly engine, and runs nothing that it fetches.

mod artifact;
mod auth;
mod base64_bytes;
mod digest;
mod error;
mod keys;
mod lock;
mod reference;
mod registry;
mod signature;
mod store;
mod trust;
pub mod versions;

pub use crate::artifact::{About, Artifact, MAX_COMPONENT_BYTES, Package};
pub use crate::digest::Digest;
pub use crate::error::{Error, Result};
pub use crate::keys::{Signer, SigningKey};
pub use crate::lock::{Lock, Pin};
pub use crate::reference::{Prefix, Reference};
pub use crate::registry::{OnConflict, Registry, Upload};
pub use crate::signature::{Found, Signatures, fetch, sign};
pub use crate::store::Store;
pub use crate::trust::Trust;
