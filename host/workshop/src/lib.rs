//! Makes projects and plugins, and changes which plugins a project has. Internal.
//!
//! Nothing here is needed to ingest or to answer. It knows no terminal: a command that needs approval is split into
//! a step that changes nothing and a step that writes.

pub mod adopt;
pub mod audit;
pub mod author;
mod edit;
pub mod init;
pub mod program;
mod template;

use reigner_core::config::ConfigError;
use reigner_core::env::cache_dir;
use reigner_sandbox::{Sandbox, Services};

fn sandbox(services: Services) -> Result<Sandbox, ConfigError> {
    Ok(Sandbox::new(cache_dir()?, services))
}
