//! `reigner init`.

mod interview;
mod prompt;

use std::io;
use std::path::{Path, PathBuf};

use reigner::ModelSpec;
use reigner_core::config::CONFIG_FILE;
use reigner_core::env::resolve_path;
use reigner_knowledge::Folder;
use reigner_workshop::init::{Guide, Recipe, Roots, Scaffold, Target};
use serde_json::json;

use crate::flags::{Common, ModelFlag};
use crate::layout::Tree;
use crate::output::{self, Exit, one_line, shell_word, ticked, usage};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to make; with none, the missing knowledge templates of this project are restored
    name: Option<PathBuf>,
    /// Answer four questions, and have a model write the role, schema and extractor config [the default]
    #[arg(long, conflicts_with_all = ["recipe", "blank", "sample", "root"])]
    guided: bool,
    /// Start from a recipe: code_navigator or document_qa
    #[arg(long, value_name = "NAME", conflicts_with = "blank")]
    recipe: Option<String>,
    /// Start from stubs
    #[arg(long)]
    blank: bool,
    /// Add a small sample corpus to the document_qa recipe
    #[arg(long, conflicts_with = "blank")]
    sample: bool,
    /// A repository for the code_navigator recipe; a relative PATH starts at the new project
    #[arg(long, value_name = "NAME=PATH")]
    root: Vec<String>,
    /// Overwrite the scaffold's files in a folder that is not empty
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    model: ModelFlag,
}

impl Flags {
    /// `None` means guided.
    fn recipe(&self) -> anyhow::Result<Option<Recipe>> {
        let recipe = match &self.recipe {
            Some(name) => Some(name.parse().map_err(usage)?),
            None if self.blank => Some(Recipe::Blank),
            None => (self.sample || self.model.is_offline()).then_some(Recipe::DocumentQa),
        };
        if !self.root.is_empty() && recipe != Some(Recipe::CodeNavigator) {
            return Err(usage("--root goes with --recipe code_navigator"));
        }
        if self.sample && recipe != Some(Recipe::DocumentQa) {
            return Err(usage("--sample goes with --recipe document_qa"));
        }
        Ok(recipe)
    }

    fn roots(&self) -> Result<Roots, String> {
        let mut roots = Roots::default();
        for root in &self.root {
            let (name, path) =
                root.split_once('=').ok_or_else(|| format!("--root takes NAME=PATH, not `{root}`"))?;
            roots.add(name.trim(), path.trim())?;
        }
        Ok(roots)
    }
}

/// A project that has been written.
struct Made {
    /// `None` if it was guided.
    recipe: Option<Recipe>,
    paths: Vec<PathBuf>,
    /// What to do in its folder.
    next: Vec<String>,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let recipe = flags.recipe()?;
    let is_bare = recipe.is_none() && !flags.guided && flags.model.spec().is_none();
    let name = match &flags.name {
        None if is_bare => return restore(&common.knowledge()?.folder()?, common),
        None => return Err(usage("give the folder to make, as in `reigner init handbook`")),
        Some(name) if is_bare && flags.force && name.join(CONFIG_FILE).is_file() => {
            return restore(&Folder::of(name), common);
        }
        Some(name) => name,
    };
    let target = if flags.force { Target::any(name) } else { Target::empty(name) }?;
    let model = flags.model.spec().cloned();
    let mut made = match recipe {
        Some(recipe) => copy(Scaffold::new(recipe, model), &flags, name, &target)?,
        None => match Guide::connect(model)? {
            Some(guide) => guided(&guide, &target).await?,
            None => {
                offer_offline(&flags, name)?;
                copy(Scaffold::new(Recipe::DocumentQa, Some(ModelSpec::offline())), &flags, name, &target)?
            }
        },
    };
    made.paths.extend(Folder::of(name).restore()?);
    report(made, name, common)?;
    Ok(Exit::Done)
}

/// In a project that exists, `init` only adds the knowledge templates that are missing.
fn restore(folder: &Folder, common: &Common) -> anyhow::Result<Exit> {
    let written = folder.restore()?;
    let restored = output::count(written.len(), "knowledge template");
    let mut lines = vec![ticked(format_args!("Wrote {restored}. No file that was there has changed."))];
    lines.extend(written.iter().map(|path| format!("  {}", path.display())));
    common.report(&json!({ "path": folder.path(), "files": written }), lines.join("\n"))
}

const ADD_KEY: &str = "cp .env.example .env   # add your API key";
const ADD_DOCUMENTS: &str = "# put your documents in library/raw/";

fn disclosure(model: &ModelSpec) -> String {
    let model = one_line(&model.to_string());
    format!("# ingest sends the whole of each document to {model}; with --model offline it sends nothing")
}

fn copy(mut scaffold: Scaffold, flags: &Flags, folder: &Path, target: &Target) -> anyhow::Result<Made> {
    let recipe = scaffold.recipe;
    let offline = scaffold.model.is_offline();
    let has_library = recipe != Recipe::CodeNavigator;
    if flags.guided {
        output::status("The offline model cannot write a project, so this is the document_qa recipe.");
    }
    scaffold.sample = flags.sample;
    scaffold.roots = if has_library || !flags.root.is_empty() {
        flags.roots().map_err(usage)?
    } else {
        interview::about_repositories()?
    };
    let paths = scaffold.write(target)?;
    for (name, path) in scaffold.roots.iter() {
        let full = resolve_path(folder, Path::new(path));
        if !full.is_dir() {
            output::warning(&format!(
                "the root `{name}` is not a folder: {}\n  A relative path starts at the new project. Correct \
                 tools.fs.roots in its reigner.yaml.",
                full.display()
            ));
        }
    }
    let has_no_roots = !has_library && scaffold.roots.iter().next().is_none();
    let extracts = recipe == Recipe::DocumentQa && !offline;
    let disclosure = disclosure(&scaffold.model);
    let next = [
        (!offline, ADD_KEY),
        (has_library && !flags.sample, ADD_DOCUMENTS),
        (recipe == Recipe::Blank, "# uncomment tools.artifacts and tools.search in reigner.yaml"),
        (extracts, "# refine the prompt in extractors/pipeline.yaml"),
        (extracts, &disclosure),
        (has_no_roots, "# edit reigner.yaml: point tools.fs.roots at your repos"),
        (has_library, "reigner ingest"),
        (true, "reigner chat"),
    ];
    let next = next.into_iter().filter(|(applies, _)| *applies).map(|(_, step)| step.to_owned()).collect();
    Ok(Made { recipe: Some(recipe), paths, next })
}

async fn guided(guide: &Guide, target: &Target) -> anyhow::Result<Made> {
    output::status(&format!(
        "Four questions. Your answers are sent to {}, which writes the project.",
        guide.model()
    ));
    let answers = interview::about_documents()?;
    output::status("Writing the role, the schema and the extractor's config…");
    let written = guide.write(&answers, target).await?;
    let cost = written.cost.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
    output::status(&format!("{} tokens{cost}", written.usage.total));
    let review = "# read what the model wrote: REIGNER.md, schema.yaml, extractors/pipeline.yaml";
    let next = [ADD_KEY, review, ADD_DOCUMENTS, &disclosure(guide.model()), "reigner ingest", "reigner chat"]
        .map(str::to_owned)
        .to_vec();
    Ok(Made { recipe: None, paths: written.paths, next })
}

/// Succeeds if a person at a terminal takes the offline recipe.
fn offer_offline(flags: &Flags, folder: &Path) -> anyhow::Result<()> {
    let cause = "guided init needs a model, and no key is set: none of OPENAI_API_KEY, ANTHROPIC_API_KEY and \
                 GOOGLE_API_KEY is in the environment or ./.env";
    if crate::prompt::is_attended() {
        output::warning(cause);
        let question = "Make an offline project instead? It answers with quotes, and needs no key.";
        if prompt::choice(question, &[("yes", true), ("no", false)])? {
            return Ok(());
        }
        return Err(usage("nothing was written. Set a key, or pass --model ollama:NAME for a local model."));
    }
    Err(usage(format!(
        "{cause}\n  Set one, pass --model ollama:NAME, or make the offline recipe, which needs no key:\n\n      \
         reigner init {} --recipe document_qa --model offline{}",
        shell_word(folder),
        if flags.force { " --force" } else { "" }
    )))
}

fn report(mut made: Made, folder: &Path, common: &Common) -> io::Result<()> {
    made.paths.sort();
    let name = folder.display().to_string();
    if common.json {
        let recipe = made.recipe.map_or("guided", Recipe::name);
        return output::json(&json!({ "path": name, "recipe": recipe, "files": made.paths }));
    }

    let mode = match made.recipe {
        None => "guided".to_owned(),
        Some(Recipe::Blank) => "blank".to_owned(),
        Some(recipe) => format!("{} recipe", recipe.name()),
    };
    let shown = one_line(name.trim_end_matches(std::path::is_separator));
    output::line(ticked(format_args!("Scaffolded {shown}/ ({mode} mode)\n")))?;
    let mut tree = Tree::default();
    for path in &made.paths {
        let end = if folder.join(path).is_dir() { "/" } else { "" };
        tree.add(&format!("{}{end}", path.display()).replace('\\', "/"), "");
    }
    tree.print(&name)?;
    output::line(format_args!("\nNext:\n  cd {}", shell_word(folder)))?;
    // Copying the example would wipe out the keys of a folder that was overwritten.
    made.next.retain(|step| step != ADD_KEY || !folder.join(".env").exists());
    made.next.iter().try_for_each(|step| output::line(format_args!("  {step}")))
}
