//! Why no plan could be made.

use reigner_core::config::ConfigError;
use reigner_library::Error;

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Library(#[from] Error),
}
