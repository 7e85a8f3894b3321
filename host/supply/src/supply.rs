//! Gets a registry plugin's bytes from the vendor folder, the cache or the registry, and checks them.
//!
//! None of the three is trusted, and neither is the lock's word on who signed: signatures are verified every time.

use std::path::{Path, PathBuf};

use reigner_core::env::{Env, cache_dir};
use reigner_packages::{Digest, Found, Package, Pin, Reference, Registry, Signatures, Signer, Store, Trust};
use reigner_sandbox::{Inspection, Pinned, Sandbox, Services};

use crate::{Error, written};

/// The only way to a registry plugin's bytes.
pub struct Supply {
    registry: Registry,
    trust: Trust,
    /// The vendor folder, if there is one, then the cache.
    stores: Vec<Store>,
    cache: Store,
    cache_dir: PathBuf,
}

/// A plugin that is on this machine, and may run.
pub struct Fetched {
    /// Read from its bytes, so it may differ from the lock's.
    pub pin: Pin,
    /// Where the sandbox finds it.
    pub pinned: Pinned,
    /// What it is and asks for.
    pub inspection: Inspection,
    package: Package,
    signatures: Option<Signatures>,
}

impl Supply {
    /// `vendor` is the project's vendor folder, if it has one.
    pub fn new(registry: Registry, trust: Trust, vendor: Option<PathBuf>) -> Result<Self, Error> {
        let cache_dir = cache_dir()?;
        let cache = Store::new(cache_dir.join("packages"));
        let stores = vendor.map(Store::new).into_iter().chain([cache.clone()]).collect();
        Ok(Self { registry, trust, stores, cache, cache_dir })
    }

    /// With no vendor folder, and no need of signatures.
    pub fn with_no_project() -> Result<Self, Error> {
        Self::new(Registry::new(&Env::without_project(Path::new("."))?), Trust::default(), None)
    }

    /// Looks in `folder` too, which may have been carried to a machine with no network.
    pub fn also_from(&mut self, folder: &Path) {
        self.stores.insert(0, Store::new(folder));
    }

    /// What the tag names now.
    pub async fn latest(&self, reference: &Reference) -> Result<Fetched, Error> {
        let package = self.registry.resolve(reference).await?;
        let signed = self.verify(reference, &package, &[]).await?;
        self.assemble(reference, package, signed).await
    }

    /// What `pin` names, which must be all that the pin says it is.
    pub async fn pinned(&self, pin: &Pin) -> Result<Fetched, Error> {
        let mut fetched = self.by_digest(pin).await?;
        // Tools are not read from its bytes. The sandbox holds it to these when it lists them.
        fetched.pin.tools.clone_from(&pin.tools);
        fetched.pinned.tools.clone_from(&pin.tools);
        // After a change of keys, another trusted signer will do.
        if fetched.pin == (Pin { signer: fetched.pin.signer.clone(), ..pin.clone() }) {
            return Ok(fetched);
        }
        Err(Error::Failed(format!(
            "{}\n  The lock file was edited. Restore it, or run `reigner plugin sync` and review the change.",
            mismatch(pin, &fetched.pin)
        )))
    }

    /// What `pin`'s digest names.
    pub async fn by_digest(&self, pin: &Pin) -> Result<Fetched, Error> {
        let package = self.package(pin).await?;
        let signed = self.verify(&pin.reference, &package, &self.stores).await?;
        self.assemble(&pin.reference, package, signed).await
    }

    /// For reading about a plugin, so a bad signature is a warning, and nothing is returned that could be run.
    pub async fn look(&self, reference: &Reference, pin: Option<&Pin>) -> Result<(Inspection, Pin), Error> {
        let package = match pin {
            Some(pin) => self.package(pin).await?,
            None => self.registry.resolve(reference).await?,
        };
        let signed = self.verify(reference, &package, &self.stores).await;
        let warning = signed.as_ref().err().map(Error::to_string);
        let mut found = self.assemble(reference, package, signed.unwrap_or_default()).await?;
        found.inspection.warnings.extend(warning);
        Ok((found.inspection, Pin { tools: pin.and_then(|pin| pin.tools.clone()), ..found.pin }))
    }

    async fn package(&self, pin: &Pin) -> Result<Package, Error> {
        let Pin { reference, digest, .. } = pin;
        if reference.digest().is_some_and(|named| named != digest) {
            return Err(Error::Failed(format!(
                "the lock file pins {reference} to another digest, {digest}\n  Restore the file, or run `reigner \
                 plugin update {reference}`."
            )));
        }
        for store in &self.stores {
            match store.package(digest) {
                Ok(Some(package)) => return Ok(package),
                Ok(None) => {}
                Err(_) => damaged(store, digest),
            }
        }
        match self.registry.resolve(&reference.with_digest(digest)).await {
            Err(reigner_packages::Error::Missing { .. }) => Err(Error::Failed(format!(
                "{reference} is pinned to {digest}, which was not found in the registry\n  Ask its publisher to \
                 restore it, or pin what the tag names now with `reigner plugin update {}`.",
                pin.name
            ))),
            other => Ok(other?),
        }
    }

    /// `None` if no `trust:` prefix applies. The registry is asked unless one of `stores` has a good signature.
    async fn verify(
        &self,
        reference: &Reference,
        package: &Package,
        stores: &[Store],
    ) -> Result<Option<(Signer, Signatures)>, Error> {
        if !self.trust.applies(reference) {
            return Ok(None);
        }
        let check = |signatures: Signatures| {
            self.trust.check(reference, package, &signatures).map(|signer| signer.zip(Some(signatures)))
        };
        let mut refusal = None;
        for signatures in stores.iter().filter_map(|store| store.signatures(&package.digest)) {
            match check(signatures) {
                Ok(signed) => return Ok(signed),
                Err(error) => refusal = Some(error),
            }
        }
        let Found { signatures, failure } = reigner_packages::fetch(&self.registry, reference, package).await;
        let signed = check(signatures).map_err(|untrusted| match (failure, refusal) {
            (None, _) => untrusted.into(),
            (Some(failure), Some(refusal)) => {
                Error::Failed(format!("{refusal}\n  Its signatures could not be fetched: {failure}"))
            }
            (Some(failure), None) => {
                Error::Failed(format!("the signatures of {reference} could not be fetched: {failure}"))
            }
        })?;
        if let Some((_, signatures)) = &signed {
            self.cache.add_signatures(&package.digest, signatures)?;
        }
        Ok(signed)
    }

    async fn assemble(
        &self,
        reference: &Reference,
        package: Package,
        signed: Option<(Signer, Signatures)>,
    ) -> Result<Fetched, Error> {
        let file = self.component(reference, &package).await?;
        let pinned =
            Pinned { file, digest: package.component.to_string(), package: reference.name(), tools: None };
        let services =
            Services { pinned: [(reference.to_string(), pinned.clone())].into(), ..Services::default() };
        let mut inspection = Sandbox::new(self.cache_dir.clone(), services)
            .inspect(&written(reference).into(), None)
            .map_err(|error| Error::Failed(error.to_string()))?;
        inspection.digest = Some(package.digest.to_string());
        let (signer, signatures) = signed.unzip();
        let pin = Pin {
            reference: reference.clone(),
            name: inspection.name.clone(),
            version: inspection.manifest.as_ref().map(|it| it.version.clone()).unwrap_or_default(),
            digest: package.digest.clone(),
            component: package.component.clone(),
            signer,
            exports: inspection.exports.iter().map(ToString::to_string).collect(),
            requests: inspection.requested.clone().unwrap_or_default(),
            tools: None,
        };
        Ok(Fetched { pin, pinned, inspection, package, signatures })
    }

    /// The file that has the package's component. The cache is given whatever had to be fetched.
    async fn component(&self, reference: &Reference, package: &Package) -> Result<PathBuf, Error> {
        let digest = &package.component;
        // The sandbox remembers a file's digest, so a warm start reads no component.
        let sandbox = Sandbox::new(self.cache_dir.clone(), Services::default());
        let mut found = None;
        for store in self.stores.iter().filter(|store| store.path(digest).exists()) {
            if sandbox.holds(&store.path(digest), digest.as_str()) || store.get(digest).is_ok() {
                found = Some(store);
                break;
            }
            damaged(store, digest);
        }
        if found.is_none() {
            tracing::info!("Fetching {reference}");
            self.cache.put(&self.registry.download(reference, package).await?)?;
        }
        let store = found.unwrap_or(&self.cache);
        if !store.package(&package.digest).is_ok_and(|stored| stored.is_some()) {
            self.cache.put(&package.manifest)?;
        }
        Ok(store.path(digest))
    }
}

impl Fetched {
    /// Puts all that a machine with no network needs in a vendor folder.
    pub fn vendor(&self, folder: &Path) -> Result<(), Error> {
        let store = Store::new(folder);
        let file = &self.pinned.file;
        let component =
            std::fs::read(file).map_err(|cause| Error::Failed(format!("{}: {cause}", file.display())))?;
        store.put(&component)?;
        store.put(&self.package.manifest)?;
        if let Some(signatures) = &self.signatures {
            store.add_signatures(&self.package.digest, signatures)?;
        }
        Ok(())
    }
}

/// Says how the lock's entry differs from the plugin that it names.
pub fn mismatch(locked: &Pin, found: &Pin) -> String {
    let fields = [
        ("name", locked.name != found.name),
        ("version", locked.version != found.version),
        ("component", locked.component != found.component),
        ("signer", locked.signer != found.signer),
        ("exports", locked.exports != found.exports),
        ("requests", locked.requests != found.requests),
        ("tools", locked.tools != found.tools),
    ];
    let fields: Vec<_> =
        fields.iter().filter(|(_, differs)| *differs).map(|(key, _)| format!("`{key}`")).collect();
    format!("{} differs from its entry in the lock file, in {}", locked.reference, fields.join(" and "))
}

fn damaged(store: &Store, digest: &Digest) {
    tracing::warn!(
        "{} is damaged: it does not match its digest, so it is not used",
        store.path(digest).display()
    );
}
