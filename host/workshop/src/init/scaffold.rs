//! Makes a new project by copying a recipe.

use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::{FsRoots, ModelSpec, Pipeline, Provider};
use reigner_core::yaml::scalar;

use crate::template::{self, Template};

const LIBRARY_FOLDERS: [&str; 3] = ["library/raw", "library/artifacts", "search-index"];
const PLACEHOLDER_ROOTS: [(&str, &str); 2] = [("backend", "../backend"), ("frontend", "../frontend")];

/// A starting point for a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// Stubs to fill in.
    Blank,
    /// Questions over repositories, with no library.
    CodeNavigator,
    /// Questions over a folder of documents.
    DocumentQa,
}

impl Recipe {
    /// Those that `--recipe` takes.
    const NAMED: [Self; 2] = [Self::CodeNavigator, Self::DocumentQa];

    /// Its folder in `recipes/`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Blank => "blank",
            Self::CodeNavigator => "code_navigator",
            Self::DocumentQa => "document_qa",
        }
    }
}

impl std::str::FromStr for Recipe {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let available = Self::NAMED.map(Self::name).join(", ");
        let recipe = Self::NAMED.into_iter().find(|recipe| recipe.name().eq_ignore_ascii_case(name));
        recipe.ok_or_else(|| format!("unknown recipe '{name}'. Available: {available}."))
    }
}

/// The repositories of a `code_navigator` project, each with a valid name of its own.
#[derive(Clone, Debug, Default)]
pub struct Roots(Vec<(String, String)>);

impl Roots {
    /// Refuses a name that is invalid or taken.
    pub fn check_name(&self, name: &str) -> Result<(), String> {
        FsRoots::check_name(name)?;
        if self.iter().any(|(taken, _)| taken == name) {
            return Err(format!("there is already a root named `{name}`"));
        }
        Ok(())
    }

    /// `path` is kept as written, so a relative one starts at the project.
    pub fn add(&mut self, name: &str, path: &str) -> Result<(), String> {
        self.check_name(name)?;
        if path.is_empty() || path.contains(char::is_control) {
            return Err(format!("the root `{name}` needs a path, with no control characters in it"));
        }
        self.0.push((name.to_owned(), path.to_owned()));
        Ok(())
    }

    /// Each name with its path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, path)| (name.as_str(), path.as_str()))
    }

    fn block(&self) -> String {
        let roots = if self.0.is_empty() { PLACEHOLDER_ROOTS.to_vec() } else { self.iter().collect() };
        let lines = roots.into_iter().map(|(name, path)| format!("      {}: {}", scalar(name), scalar(path)));
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// A folder that a project may be written into.
pub struct Target(PathBuf);

impl Target {
    /// Refuses a folder that holds anything.
    pub fn empty(folder: &Path) -> Result<Self, Error> {
        let target = Self::any(folder)?;
        if template::is_taken(folder) {
            return Err(Error::Usage(format!(
                "{} exists and is not an empty folder. Choose another name, or pass --force to overwrite \
                 the scaffold's files in it.",
                folder.display()
            )));
        }
        Ok(target)
    }

    /// Refuses only a folder that cannot be made or written. Nothing is left behind by the check.
    pub fn any(folder: &Path) -> Result<Self, Error> {
        let refuse = |cause: String| {
            Error::Usage(format!(
                "cannot make a project at {}: {cause}. Choose another place.",
                folder.display()
            ))
        };
        let full = std::path::absolute(folder).map_err(|error| refuse(error.to_string()))?;
        let nearest = full.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&full);
        if !nearest.is_dir() {
            return Err(refuse(format!("{} is not a folder", nearest.display())));
        }
        full.try_exists().map_err(|error| refuse(error.to_string()))?;
        tempfile::tempfile_in(nearest)
            .map_err(|error| refuse(format!("{} cannot be written ({})", nearest.display(), error.kind())))?;
        Ok(Self(folder.to_owned()))
    }

    /// The project's name: that of its folder.
    fn name(&self) -> String {
        let full = self.0.canonicalize().or_else(|_| std::path::absolute(&self.0)).unwrap_or_default();
        let name = full.file_name().map(|name| name.to_string_lossy().replace(char::is_control, " "));
        name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| "project".to_owned())
    }
}

/// The files of a new project.
pub struct Scaffold {
    /// What to copy.
    pub recipe: Recipe,
    /// The model that the project's config names.
    pub model: ModelSpec,
    /// Whether to add the sample corpus.
    pub sample: bool,
    /// With none, `code_navigator` gets placeholders.
    pub roots: Roots,
}

impl Scaffold {
    /// With no `model`, the project gets the default one.
    pub fn new(recipe: Recipe, model: Option<ModelSpec>) -> Self {
        let model = model.unwrap_or_else(|| ModelSpec::new(Provider::OpenAi, "gpt-5.5"));
        Self { recipe, model, sample: false, roots: Roots::default() }
    }

    /// Writes the project, replacing files of the same names and leaving all others. Returns the paths below `target`.
    pub fn write(&self, target: &Target) -> Result<Vec<PathBuf>, Error> {
        self.write_files(self.template(target), target)
    }

    pub(crate) fn write_files(
        &self,
        files: Template,
        Target(folder): &Target,
    ) -> Result<Vec<PathBuf>, Error> {
        let folders = if self.recipe == Recipe::CodeNavigator { &[] } else { &LIBRARY_FOLDERS[..] };
        let is_new = !folder.exists();
        for path in files.would_replace(folder) {
            tracing::warn!("overwrote {}, which differed from the scaffold's", folder.join(path).display());
        }
        let written = files.write(folder).and_then(|files| {
            for path in folders.iter().map(|below| folder.join(below)) {
                fs::create_dir_all(&path).map_err(|error| Error::io(&path, error))?;
            }
            Ok(files.into_iter().chain(folders.iter().map(PathBuf::from)).collect())
        });
        if written.is_err() && is_new && folder.file_name().is_some() {
            // The first failure is the one to report.
            let _ = fs::remove_dir_all(folder);
        }
        written
    }

    pub(crate) fn template(&self, target: &Target) -> Template {
        let layers = ["common", self.recipe.name()].into_iter().chain(self.sample.then_some("sample"));
        let layers: Vec<_> = layers.map(|layer| format!("recipes/{layer}")).collect();
        let name = target.name();
        Template::layered(&layers).fill(|path, text| {
            if self.model.is_offline() && path == Path::new(Pipeline::FILE) {
                return recipe_file(Recipe::Blank, Pipeline::FILE);
            }
            // A placeholder has its line to itself, so what replaces it is never searched for another.
            let lines = text.split_inclusive('\n').map(|line| match line.trim_end() {
                "{{model}}" => model_block(&self.model) + "\n",
                "{{roots}}" => self.roots.block() + "\n",
                _ if path.ends_with("README.md") => line.replace("{{name}}", &name),
                _ => line.replace("{{name}}", &scalar(&name)),
            });
            lines.collect()
        })
    }
}

/// The text of one of a recipe's own files.
pub(crate) fn recipe_file(recipe: Recipe, path: &str) -> String {
    let folder = format!("recipes/{}", recipe.name());
    let found = template::embedded(&folder).find(|(name, _)| *name == path);
    found.map(|(_, content)| String::from_utf8_lossy(content).replace("\r\n", "\n")).unwrap_or_default()
}

fn model_block(model: &ModelSpec) -> String {
    let mut block = format!("model:\n  provider: {}\n  name: {}", model.provider, scalar(&model.name));
    if let Some(url) = &model.base_url {
        block += &format!("\n  base_url: {url}");
    }
    if let Some(variable) = &model.api_key_env {
        block += &format!("\n  api_key_env: {}", scalar(variable));
    }
    if !matches!(model.provider, Provider::Offline | Provider::OpenAiCompatible) {
        block += "\n  effort: medium";
    }
    block
}
