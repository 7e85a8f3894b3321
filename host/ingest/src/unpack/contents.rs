//! Lists what a container holds, at every depth.

use futures::future::BoxFuture;
use reigner_core::document::{Loader, Source};
use reigner_core::files::sha256;
use serde::{Deserialize, Serialize};

use super::names::{Holder, Names};
use super::spool::Quota;
use crate::pipeline::Pipeline;
use crate::raw::describe;
use crate::sources::is_key;

/// How many containers a file may be inside.
const MAX_DEPTH: usize = 8;

/// The cache keeps this, so that an unchanged container is not opened again.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Contents {
    pub members: Vec<Member>,
    /// It has no text of its own, and so is no document.
    pub only_holds: bool,
    /// Why it could not be opened, or not read to its end.
    pub failure: Option<String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Member {
    /// Its path in its container.
    pub name: String,
    /// The error is why it could not be unpacked.
    pub file: Result<MemberFile, String>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct MemberFile {
    /// See [`super::Slot`].
    pub index: usize,
    pub size: u64,
    pub sha256: String,
    pub holds_key: bool,
    #[serde(default, skip_serializing_if = "Contents::is_empty")]
    pub contents: Contents,
}

impl Contents {
    /// Whether its file is an ordinary one.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.failure.is_none() && !self.only_holds
    }

    /// Whether it or a container in it failed, which another try might not.
    pub fn has_failure(&self) -> bool {
        let files = self.members.iter().filter_map(|member| member.file.as_ref().ok());
        self.failure.is_some() || files.map(|file| &file.contents).any(Self::has_failure)
    }

    fn failed(cause: String) -> Self {
        Self { failure: Some(cause), ..Self::default() }
    }
}

/// What is shared by all the containers in one file on disk.
struct Tree {
    quota: Quota,
    names: Names,
}

impl Pipeline {
    pub(crate) async fn contents(&self, loader: &dyn Loader, name: &str, bytes: Vec<u8>) -> Contents {
        let mut tree = Tree { quota: Quota::for_file(bytes.len()), names: Names::default() };
        let contents = self.list(loader, name, bytes, 0, &mut tree).await;
        tree.quota.refusal().map_or(contents, Contents::failed)
    }

    /// `depth` is how many containers this one is inside.
    fn list<'a>(
        &'a self,
        loader: &'a dyn Loader,
        name: &'a str,
        bytes: Vec<u8>,
        depth: usize,
        tree: &'a mut Tree,
    ) -> BoxFuture<'a, Contents> {
        Box::pin(async move {
            let source = Source { name: name.to_owned(), meta: describe(name, bytes.len() as u64) };
            let mut spool = self.unpack(loader, &source, bytes.clone(), tree.quota.clone()).await;
            tree.quota = spool.quota.clone();
            if depth == MAX_DEPTH && !spool.children.is_empty() {
                return Contents::failed(format!(
                    "its files are more than the limit of {MAX_DEPTH} containers deep"
                ));
            }
            // A text that fails to load is left for the run to report.
            let own = if spool.children.is_empty() { None } else { loader.load(&source, &bytes).await.ok() };
            let is_blank = own.map(|own| own.is_blank());
            let only_holds = spool.failure.is_none() && is_blank == Some(true);
            let holder = if is_blank == Some(false) { Holder::Document } else { Holder::Folder };
            drop(bytes);

            let mut members = Vec::new();
            for index in 0..spool.children.len() {
                if tree.quota.refusal().is_some() {
                    break;
                }
                let Some(own_name) = tree.names.take(name, holder, &spool.children[index].0) else {
                    continue;
                };
                let file = match spool.read(index) {
                    Ok(bytes) => {
                        Ok(self.member(&format!("{name}/{own_name}"), index, bytes, depth, tree).await)
                    }
                    Err(cause) => Err(cause),
                };
                members.push(Member { name: own_name, file });
            }
            Contents { members, only_holds, failure: spool.failure }
        })
    }

    async fn member(
        &self,
        name: &str,
        index: usize,
        bytes: Vec<u8>,
        depth: usize,
        tree: &mut Tree,
    ) -> MemberFile {
        let mut file = MemberFile {
            index,
            size: bytes.len() as u64,
            sha256: sha256(&bytes),
            holds_key: is_key(&bytes),
            contents: Contents::default(),
        };
        if let Some(loader) = self.loader_for(name).filter(|loader| loader.holds_files()) {
            file.contents = self.list(&*loader, name, bytes, depth + 1, tree).await;
        }
        file
    }
}
