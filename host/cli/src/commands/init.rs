//! `reigner init`.

use std::path::PathBuf;

use console::style;
use reigner::internal::{Recipe, Scaffold};
use serde_json::json;

use crate::flags::{Common, ModelFlag};
use crate::output::{self, Exit, inert};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to make
    name: PathBuf,
    /// Start from a recipe: document_qa
    #[arg(long, value_name = "NAME", required_unless_present = "blank", conflicts_with = "blank")]
    recipe: Option<Recipe>,
    /// Start from stubs
    #[arg(long)]
    blank: bool,
    /// Add a small sample corpus
    #[arg(long, conflicts_with = "blank")]
    sample: bool,
    /// Overwrite the scaffold's files in a folder that is not empty
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    model: ModelFlag,
}

pub fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let offline = flags.model.model.as_ref().is_some_and(|model| model.is_offline());
    let recipe = flags.recipe.unwrap_or(Recipe::Blank);
    let scaffold = Scaffold { recipe, model: flags.model.model, sample: flags.sample };
    let mut paths =
        if flags.force { scaffold.overwrite(&flags.name)? } else { scaffold.create(&flags.name)? };
    paths.sort();
    if common.json {
        output::json(
            &json!({ "path": flags.name.display().to_string(), "recipe": recipe.name(), "files": paths }),
        )?;
        return Ok(Exit::Done);
    }

    let name = inert(&flags.name.display().to_string());
    output::line(format_args!("{} Scaffolded {name}/ ({})\n", style("✓").green(), recipe.name()))?;
    for path in &paths {
        output::line(format_args!(
            "  {}{}",
            path.display(),
            if flags.name.join(path).is_dir() { "/" } else { "" }
        ))?;
    }
    let steps = [
        (!offline).then_some("cp .env.example .env   # add your key, or pass --model offline below"),
        (!flags.sample).then_some("# put your documents in library/raw/"),
        (recipe == Recipe::Blank).then_some("# uncomment tools.artifacts and tools.search in reigner.yaml"),
        Some("reigner ingest"),
        Some("reigner chat --print \"your question\""),
    ];
    output::line(format_args!("\nNext:\n  cd {name}"))?;
    steps.into_iter().flatten().try_for_each(|step| output::line(format_args!("  {step}")))?;
    Ok(Exit::Done)
}
