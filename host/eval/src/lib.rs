//! Eval cases, their checks and their reports. Internal.
//!
//! This crate runs nothing: it judges a case from its session's events, and calls no model.

mod baseline;
mod cases;
mod checks;
mod coverage;
mod escape;
mod expected;
mod junit;
mod markdown;
mod results;
mod run;

pub use baseline::{Baseline, Change, Comparison};
pub use cases::{Case, load_cases};
pub use checks::judge;
pub use results::{Call, CaseResult, CheckResult, Results, Spend, Status};
pub use run::Run;
