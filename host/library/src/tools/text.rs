//! A text file of the library, as the tools read it.

use std::ops::Deref;
use std::sync::Arc;

use reigner_core::evidence::Original;
use reigner_core::schema::SOURCE_FILE;

use crate::{Error, Library};

pub enum Text {
    /// A document's own words, checked against their digest.
    Document(Arc<Original>),
    Artifact(String),
}

impl Text {
    pub fn read(library: &Library, path: &str) -> Result<Self, Error> {
        let reader = &library.reader;
        if !reader.is_text(path) && reader.is_file(path)? {
            let known = reader.schema.text_extensions.join(", ");
            return Err(Error::Input(format!(
                "`{path}` is not a text file. Those end in {known}, or have no suffix."
            )));
        }
        let document = reader.split(path).filter(|(_, name)| *name == SOURCE_FILE);
        match document.map(|(id, _)| library.original(id)).transpose()?.flatten() {
            Some(original) => Ok(Self::Document(original)),
            None => reader.read(path).map(Self::Artifact),
        }
    }

    pub fn original(&self) -> Option<&Original> {
        match self {
            Self::Document(original) => Some(original),
            Self::Artifact(_) => None,
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Document(original) => &original.text,
            Self::Artifact(text) => text,
        }
    }
}

/// Where the character at `offset` starts, or else the end of `text`.
pub fn byte_at(text: &str, offset: usize) -> usize {
    let mut rest = text.chars();
    offset.checked_sub(1).and_then(|last| rest.nth(last));
    text.len() - rest.as_str().len()
}
