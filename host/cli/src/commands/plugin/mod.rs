//! `reigner plugin`: one file to a subcommand.

mod add;
mod audit;
mod build;
mod inspect;
mod keygen;
mod list;
mod new;
mod pack;
mod publish;
mod remove;
mod sync;
mod test;
mod update;

use crate::flags::Common;
use crate::output::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a working plugin, with a test
    New(new::Flags),
    /// Build a plugin's folder into plugin.wasm
    Build(build::Flags),
    /// Run a plugin's cases in the sandbox
    Test(test::Flags),
    /// Put a manifest into a component that was built another way
    Pack(pack::Flags),
    /// Make a key pair to sign plugins with, in cosign's format
    Keygen(keygen::Flags),
    /// Put a component into an OCI registry
    Publish(publish::Flags),
    /// Show what a component is and asks for, without running it
    Inspect(inspect::Flags),
    /// Show what a plugin asks for and, if you agree, add it to the project
    Add(add::Flags),
    /// Pin, fetch and check the project's registry plugins
    Sync(sync::Flags),
    /// Move pins to what their tags name now, or to another tag
    Update(update::Flags),
    /// Take a plugin out of the project
    Remove(remove::Flags),
    /// List the project's plugins and their pins
    List,
    /// Show what each plugin used and was denied
    Audit(audit::Flags),
}

pub async fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::New(flags) => new::run(&flags, common),
        Command::Build(flags) => build::run(&flags, common).await,
        Command::Test(flags) => test::run(&flags, common).await,
        Command::Pack(flags) => pack::run(&flags, common),
        Command::Keygen(flags) => keygen::run(&flags, common),
        Command::Publish(flags) => publish::run(&flags, common).await,
        Command::Inspect(flags) => inspect::run(&flags, common).await,
        Command::Add(flags) => add::run(&flags, common).await,
        Command::Sync(flags) => sync::run(flags, common).await,
        Command::Update(flags) => update::run(&flags, common).await,
        Command::Remove(flags) => remove::run(&flags, common),
        Command::List => list::run(common),
        Command::Audit(flags) => audit::run(&flags, common),
    }
}
