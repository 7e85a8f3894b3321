//! Makes a new project by copying a recipe.

use std::fs;
use std::path::{Path, PathBuf};

use reigner_core::config::{ModelSpec, Provider};
use serde_json::json;

use crate::Error;
use crate::template::{self, Template};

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
        if template::is_taken(folder) {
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
        let files = self.template(name.as_deref().unwrap_or("project")).write(folder)?;
        for path in LIBRARY_FOLDERS.map(|below| folder.join(below)) {
            fs::create_dir_all(&path).map_err(|error| Error::io(&path, error))?;
        }
        Ok(files.into_iter().chain(LIBRARY_FOLDERS.map(PathBuf::from)).collect())
    }

    fn template(&self, name: &str) -> Template {
        let layers = ["common", self.recipe.name()].into_iter().chain(self.sample.then_some("sample"));
        let layers: Vec<_> = layers.map(|layer| format!("recipes/{layer}")).collect();
        let model = self.model.clone().unwrap_or_else(|| ModelSpec::new(Provider::OpenAi, "gpt-5.5"));
        Template::layered(&layers).fill(|path, text| {
            let name = if path.ends_with("README.md") { name.to_owned() } else { scalar(name) };
            text.replace("{{model}}", &model_block(&model)).replace("{{name}}", &name)
        })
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
