//! Makes a new project, from a recipe or with a model's help.

mod guided;
mod scaffold;

pub use guided::{Corpus, Guide, Guided, Interview};
pub use scaffold::{Recipe, Roots, Scaffold, Target};
