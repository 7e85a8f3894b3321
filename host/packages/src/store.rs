//! Fetched packages on disk: the user's cache, or a project's vendor folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use reigner_core::files::write_atomically;

use crate::{Digest, Error, MAX_COMPONENT_BYTES, Package, Result, Signatures};

/// The version of the layout, and the folder that holds it.
const LAYOUT: &str = "v1";
const BLOBS: &str = "sha256";
const SIGNATURES: &str = "signatures";

/// Manifests and components under their own digests, and signatures under their package's.
///
/// Each write is atomic, so processes may share a store with no lock.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// Touches no file.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self { root: folder.as_ref().join(LAYOUT) }
    }

    /// Where the bytes of `digest` are kept. Whoever reads them there must check them.
    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.root.join(BLOBS).join(digest.hex())
    }

    /// `None` if it was never stored, and [`Error::Damaged`] if it has changed since.
    pub fn get(&self, digest: &Digest) -> Result<Option<Vec<u8>>> {
        let path = self.path(digest);
        match read(&path)? {
            Some(bytes) if Digest::of(&bytes) != *digest => Err(Error::Damaged { path }),
            found => Ok(found),
        }
    }

    /// Stores a manifest or a component, over a damaged copy if there is one.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        self.write(&self.path(&digest), bytes)?;
        Ok(digest)
    }

    /// The package whose manifest has `digest`. Its component may still be absent.
    pub fn package(&self, digest: &Digest) -> Result<Option<Package>> {
        let unusable = |cause| Error::Unusable { reference: self.path(digest).display().to_string(), cause };
        self.get(digest)?.map(Package::parse).transpose().map_err(unusable)
    }

    /// What was stored for `package`, unchecked: a signature is checked by verifying it.
    pub fn signatures(&self, package: &Digest) -> Option<Signatures> {
        Signatures::from_bytes(&read(&self.root.join(SIGNATURES).join(package.hex())).ok()??)
    }

    /// Keeps those stored before, because one package may be published under several names, each signed.
    pub fn add_signatures(&self, package: &Digest, signatures: &Signatures) -> Result<()> {
        let all = self.signatures(package).unwrap_or_default().with(signatures);
        self.write(&self.root.join(SIGNATURES).join(package.hex()), &all.to_bytes())
    }

    /// Removes what belongs to none of `packages`. Files that a store would not have written stay.
    pub fn retain(&self, packages: &[Package]) -> Result<()> {
        let is_stale =
            |digest: Digest| !packages.iter().any(|kept| kept.digest == digest || kept.component == digest);
        for folder in [BLOBS, SIGNATURES].map(|name| self.root.join(name)).iter().filter(|path| path.is_dir())
        {
            for entry in fs::read_dir(folder).map_err(|cause| Error::io(folder, cause))? {
                let entry = entry.map_err(|cause| Error::io(folder, cause))?;
                if format!("sha256:{}", entry.file_name().display()).parse().is_ok_and(is_stale) {
                    fs::remove_file(entry.path()).map_err(|cause| Error::io(&entry.path(), cause))?;
                }
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        // A vendor folder is committed, and git must not change its line endings.
        for (path, bytes) in [(path, bytes), (&self.root.join(".gitattributes"), b"* -text\n")] {
            if !read(path).is_ok_and(|stored| stored.as_deref() == Some(bytes)) {
                let folder = path.parent().unwrap_or(&self.root);
                fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
                write_atomically(path, bytes).map_err(|cause| Error::io(path, cause))?;
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(file) if file.is_file() && file.len() <= MAX_COMPONENT_BYTES => {
            fs::read(path).map(Some).map_err(|cause| Error::io(path, cause))
        }
        Ok(_) => Err(Error::Damaged { path: path.to_owned() }),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io(path, cause)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_entry_is_refused_until_it_is_stored_again() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        let digest = Digest::of(b"code");
        assert_eq!(store.get(&digest).unwrap(), None);
        assert_eq!(store.put(b"code").unwrap(), digest);
        for damage in ["", "cod", "coda"] {
            fs::write(store.path(&digest), damage).unwrap();
            assert!(matches!(store.get(&digest), Err(Error::Damaged { .. })));
            store.put(b"code").unwrap();
            assert_eq!(store.get(&digest).unwrap().unwrap(), b"code");
        }
    }

    #[test]
    fn retaining_removes_only_other_packages() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        let [digest, component, old] =
            ["manifest", "code", "old"].map(|text| store.put(text.as_bytes()).unwrap());
        store.add_signatures(&digest, &Signatures::default()).unwrap();
        store.add_signatures(&old, &Signatures::default()).unwrap();
        let note = store.path(&old).with_file_name("README");
        fs::write(&note, "mine").unwrap();

        let kept =
            Package { digest: digest.clone(), manifest: Vec::new(), component: component.clone(), size: 4 };
        store.retain(&[kept]).unwrap();
        assert_eq!([&digest, &component, &old].map(|of| store.path(of).exists()), [true, true, false]);
        assert_eq!([&digest, &old].map(|of| store.signatures(of).is_some()), [true, false]);
        assert!(note.exists());
    }
}
