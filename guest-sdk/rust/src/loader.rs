//! Plugins that read a file format.

use crate::{Document, Result, Source};

/// Turns a file's bytes into located text. Export it with [`export_loader!`](crate::export_loader).
pub trait Loader {
    /// The file extensions that it takes, without the dot and separated by white space: `"yml yaml"`.
    const EXTENSIONS: &str;

    /// Reads one file. The host names the file when it reports a failure.
    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document>;
}

/// Makes a type that implements [`Loader`] this component's loader.
#[macro_export]
macro_rules! export_loader {
    ($plugin:ty) => {
        $crate::__export!($plugin, $crate::Loader, loader);
    };
}
