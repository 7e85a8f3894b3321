//! The components that ship inside the binary. `build.rs` writes the table.

pub struct Bundled {
    pub name: &'static str,
    pub digest: &'static str,
    /// Empty unless it is a loader.
    pub extensions: &'static [&'static str],
    pub bytes: &'static [u8],
}

/// In order of name.
pub static ALL: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

#[cfg(test)]
mod tests {
    use reigner_core::files::sha256;
    use reigner_core::manifest::Manifest;

    use super::ALL;
    use crate::exports::Export;
    use crate::outline::Outline;

    #[test]
    fn the_table_agrees_with_the_components() {
        assert!(!ALL.is_empty());
        for bundled in ALL {
            let outline = Outline::read(bundled.bytes).unwrap();
            assert_eq!(bundled.digest, format!("sha256:{}", sha256(bundled.bytes)));
            assert_eq!(outline.has(Export::Loader), !bundled.extensions.is_empty(), "{}", bundled.name);
            assert_eq!(Manifest::parse(&outline.manifest.unwrap()).unwrap().name, bundled.name);
        }
    }
}
