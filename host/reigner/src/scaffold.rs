//! Makes a new project by copying a recipe.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};
use reigner_core::config::{ModelSpec, Provider};
use reigner_core::files::write_atomically;
use serde_json::json;

use crate::Error;

static RECIPES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../../recipes");

const LIBRARY_FOLDERS: [&str; 3] = ["library/raw", "library/artifacts", "search-index"];

/// A starting point for a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// Stubs to fill in.
    Blank,
    /// Questions over a folder of documents.
    DocumentQa,
}

impl Recipe {
    const ALL: [Self; 2] = [Self::Blank, Self::DocumentQa];

    /// Its folder in `recipes/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blank => "blank",
            Self::DocumentQa => "document_qa",
        }
    }
}

impl std::str::FromStr for Recipe {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let available = Self::ALL.map(Self::name).join(", ");
        let recipe = Self::ALL.into_iter().find(|recipe| recipe.name() == name);
        recipe.ok_or_else(|| format!("unknown recipe '{name}'. Available: {available}."))
    }
}

/// The files of a new project.
pub struct Scaffold {
    /// What to copy.
    pub recipe: Recipe,
    /// In place of the recipe's model.
    pub model: Option<ModelSpec>,
    /// Whether to add the sample corpus.
    pub sample: bool,
}

impl Scaffold {
    /// Writes the project into `folder`, which must be new or empty, and returns the paths below it.
    pub fn create(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        if folder.is_file() || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::Usage(format!(
                "{} exists and is not an empty folder. Choose another name, or pass --force to overwrite \
                 the scaffold's files in it.",
                folder.display()
            )));
        }
        self.overwrite(folder)
    }

    /// As [`Self::create`], replacing files of the same names and leaving all others.
    pub fn overwrite(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let name =
            std::path::absolute(folder).ok().and_then(|full| Some(full.file_name()?.display().to_string()));
        let files = self.files(name.as_deref().unwrap_or("project"));
        let folders = files.keys().filter_map(|path| path.parent()).chain(LIBRARY_FOLDERS.map(Path::new));
        for path in folders.map(|below| folder.join(below)) {
            fs::create_dir_all(&path).map_err(|error| Error::io(&path, error))?;
        }
        for (below, content) in &files {
            let path = folder.join(below);
            write_atomically(&path, content).map_err(|error| Error::io(&path, error))?;
        }
        Ok(files.into_keys().chain(LIBRARY_FOLDERS.map(PathBuf::from)).collect())
    }

    fn files(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        let layers = ["common", self.recipe.name()].into_iter().chain(self.sample.then_some("sample"));
        for layer in layers.filter_map(|layer| RECIPES.get_dir(layer)) {
            collect(layer, layer.path(), &mut files);
        }
        let model = self.model.clone().unwrap_or_else(|| ModelSpec::new(Provider::OpenAi, "gpt-5.5"));
        for (path, content) in &mut files {
            let Ok(text) = str::from_utf8(content) else { continue };
            let name = if path.ends_with("README.md") { name.to_owned() } else { scalar(name) };
            *content =
                text.replace("{{model}}", &model_block(&model)).replace("{{name}}", &name).into_bytes();
        }
        files
    }
}

/// A recipe spells a leading dot as `dot.`, so that its `.gitignore` does not govern this repository.
fn collect(folder: &Dir<'_>, layer: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => collect(inner, layer, files),
            DirEntry::File(file) => {
                let below = file.path().strip_prefix(layer).unwrap_or(file.path()).display().to_string();
                let below = below.strip_prefix("dot.").map_or(below.clone(), |rest| format!(".{rest}"));
                files.insert(below.into(), file.contents().to_vec());
            }
        }
    }
}

fn model_block(model: &ModelSpec) -> String {
    let mut block = format!("model:\n  provider: {}\n  name: {}", model.provider, scalar(&model.name));
    if let Some(url) = &model.base_url {
        block += &format!("\n  base_url: {url}");
    }
    if !matches!(model.provider, Provider::Offline | Provider::OpenAiCompatible) {
        block += "\n  effort: medium";
    }
    block
}

/// `text` as a YAML string, quoted unless it plainly needs no quotes.
fn scalar(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !["true", "false", "null"].contains(&text.to_ascii_lowercase().as_str());
    if plain { text.to_owned() } else { json!(text).to_string() }
}
