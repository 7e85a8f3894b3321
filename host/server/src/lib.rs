//! Serves a project's agent over HTTP and MCP, and as a web page. Internal.
//!
//! It leaves the wiring of a project to the `reigner` crate, and reports through `tracing`.

mod access;
mod http;
mod mcp;
#[cfg(feature = "oidc")]
mod oidc;
mod page;
mod record;
mod runs;
mod users;

pub use http::{HostName, Options, Server};
pub use mcp::{McpSource, serve_mcp_stdio};
pub use users::issue_token;
