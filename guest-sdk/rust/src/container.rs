//! Loaders of files that hold other files.

use std::io::Read;

use crate::{Loader, Result, Source, Value};

/// A [`Loader`] whose files hold other files, each of which the host gives to its own loader. Export it with
/// [`export_container!`](crate::export_container), beside [`export_loader!`](crate::export_loader).
///
/// [`Loader::load`] gives the container's own text, or a document with no blocks if it has none.
pub trait Container: Loader {
    /// The host takes one child at a time, so a lazy iterator keeps only one in memory. The same bytes must give the
    /// same children in the same order.
    fn children(source: &Source, bytes: Vec<u8>) -> Result<Children>;
}

/// The files in a container. `Box::new(std::iter::empty())` is none.
pub type Children = Box<dyn Iterator<Item = Child>>;

/// A file inside another.
#[derive(Clone, Debug, PartialEq)]
pub struct Child {
    /// Its path in the container, with `/` separators. Its extension chooses its loader. The host makes the name
    /// safe, and numbers any that repeat.
    pub name: String,
    /// Its bytes, or why it alone cannot be unpacked.
    pub content: Result<Vec<u8>, String>,
}

impl Child {
    /// The host reads no larger file.
    pub const MAX_BYTES: u64 = 256 << 20;

    /// A child that was unpacked.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), content: Ok(bytes.into()) }
    }

    /// A child that is reported as unread. The others are not affected.
    pub fn failed(name: impl Into<String>, cause: impl ToString) -> Self {
        Self { name: name.into(), content: Err(cause.to_string()) }
    }

    /// Unpacks a child from `reader`. It fails alone if the reader does, or gives more than [`Self::MAX_BYTES`].
    pub fn read(name: impl Into<String>, reader: impl Read) -> Self {
        let mut reader = reader.take(Self::MAX_BYTES);
        let mut bytes = Vec::new();
        match reader.read_to_end(&mut bytes).and_then(|_| reader.into_inner().read(&mut [0])) {
            Ok(0) => Self::new(name, bytes),
            Ok(_) => Self::too_large(name),
            Err(error) => Self::failed(name, format!("it cannot be unpacked: {error}")),
        }
    }

    /// A child that is larger than [`Self::MAX_BYTES`].
    pub fn too_large(name: impl Into<String>) -> Self {
        Self::failed(name, format!("unpacked, it is over the limit of {} MiB", Self::MAX_BYTES >> 20))
    }
}

impl Source {
    /// In [`Container::children`], whether a loader takes a child of this name. If none does, the child need not be
    /// unpacked: give it no bytes, and the host reports it as unsupported.
    pub fn has_loader_for(&self, child: &str) -> bool {
        let name = child.trim_end().to_lowercase();
        let takes = |extension: &str| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        let extensions = self.meta.get("extensions").and_then(Value::as_array);
        extensions.is_none_or(|all| all.iter().filter_map(Value::as_str).any(takes))
    }
}

/// Makes a type that implements [`Container`] hand back its files' children.
#[macro_export]
macro_rules! export_container {
    ($plugin:ty) => {
        $crate::__export!($plugin, $crate::Container, container);
    };
}
