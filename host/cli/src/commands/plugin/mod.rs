//! `reigner plugin`.

mod add;
mod audit;
mod component;
mod discover;
mod inspect;
mod keygen;
mod list;
mod new;
mod publish;
mod remove;
mod sync;
mod test;
mod update;
mod wit;

use std::path::PathBuf;

use crate::flags::Common;
use crate::output::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a working plugin, with a test
    New(new::Flags),
    /// Build a plugin's folder into plugin.wasm
    Build {
        /// The plugin's folder
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Build afresh even if no input has changed
        #[arg(long)]
        force: bool,
    },
    /// Write the plugin interface's WIT files, for any language's bindings generator
    Wit {
        /// The folder to write them to
        dir: PathBuf,
    },
    /// Run a plugin's cases in the sandbox
    Test(test::Flags),
    /// Put a manifest into a component that was built another way
    Pack {
        /// The component
        file: PathBuf,
        /// The manifest to put in it
        #[arg(long, value_name = "FILE", default_value = "plugin.toml")]
        manifest: PathBuf,
        /// Where to write the result
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// Make a key pair to sign plugins with, in cosign's format
    Keygen(keygen::Flags),
    /// Put a component into an OCI registry
    Publish(publish::Flags),
    /// Show what a component is and asks for, without running it
    Inspect {
        /// A .wasm file, a plugin's folder, a bundled plugin's name, or oci://registry/name:tag
        #[arg(value_name = "FILE|REF")]
        plugin: String,
    },
    /// List the plugins in a registry
    Search {
        /// A registry and the start of a name, such as registry.example.com/acme/
        prefix: String,
    },
    /// List newer versions of the project's registry plugins
    Outdated,
    /// Show what a plugin asks for and, if you agree, add it to the project
    Add(add::Flags),
    /// Pin, fetch and check the project's registry plugins
    Sync(sync::Flags),
    /// Move pins to what their tags name now, or to another tag
    Update(update::Flags),
    /// Take a plugin out of the project
    Remove {
        /// A name, reference, path or MCP server's URL from `reigner plugin list`
        #[arg(value_name = "NAME|REF")]
        plugin: String,
    },
    /// List the project's plugins and their pins
    List,
    /// Show what each plugin used and was denied
    Audit(audit::Flags),
}

pub async fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::New(flags) => new::run(&flags, common),
        Command::Build { dir, force } => component::build(&dir, force, common).await,
        Command::Wit { dir } => wit::run(&dir, common),
        Command::Test(flags) => test::run(&flags, common).await,
        Command::Pack { file, manifest, output } => component::pack(&file, &manifest, &output, common).await,
        Command::Keygen(flags) => keygen::run(&flags, common),
        Command::Publish(flags) => publish::run(&flags, common).await,
        Command::Inspect { plugin } => inspect::run(&plugin, common).await,
        Command::Search { prefix } => discover::search(&prefix, common).await,
        Command::Outdated => discover::outdated(common).await,
        Command::Add(flags) => add::run(&flags, common).await,
        Command::Sync(flags) => sync::run(flags, common).await,
        Command::Update(flags) => update::run(&flags, common).await,
        Command::Remove { plugin } => remove::run(&plugin, common),
        Command::List => list::run(common),
        Command::Audit(flags) => audit::run(&flags, common),
    }
}
