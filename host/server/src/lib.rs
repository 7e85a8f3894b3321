//! Serves a project's agent over HTTP and MCP, and as a web page. Internal.
//!
//! It leaves the wiring of a project to the `reigner` crate, and reports through `tracing`.

mod access;
mod caller;
mod http;
mod mcp;
mod options;
mod page;
mod problem;
mod record;
mod runs;
mod threads;
mod users;
mod visit;

pub use http::Server;
pub use mcp::{McpSource, serve_mcp_stdio};
pub use options::{HostName, Options};
pub use users::issue_token;
