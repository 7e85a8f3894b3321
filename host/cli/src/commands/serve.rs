//! `reigner serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use reigner::ask::LooseFiles;
use reigner::{Harness, Profile, Project};
use reigner_server::{HostName, McpSource, Options, Server, serve_mcp_stdio};
use serde_json::json;

use crate::flags::{Common, ModelFlag};
use crate::ingest_view;
use crate::output::{self, Exit};
use crate::signals::stop_signals;

const HOST: &str = "127.0.0.1";
const PORT: u16 = 8000;

#[derive(clap::Args)]
pub struct Flags {
    /// Serve the HTTP API, the web page, and MCP at /mcp [default]
    #[arg(long)]
    http: bool,
    /// Serve MCP on stdin and stdout, or with --http at /mcp; it needs no key
    #[arg(long)]
    mcp: bool,
    /// With --mcp: serve these files and folders, with no project
    #[arg(value_name = "PATH", requires = "mcp")]
    paths: Vec<PathBuf>,
    /// The most that a request may ask for: full, read_only or eval
    #[arg(long, default_value = "full")]
    profile: Profile,
    /// Refuse a run while this many are under way
    #[arg(long, value_name = "N", default_value = "256")]
    max_runs: NonZeroUsize,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    listen: Listen,
}

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP options")]
struct Listen {
    /// The address to listen on; beyond loopback, REIGNER_SERVER_TOKEN must be set
    #[arg(long, default_value = HOST)]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = PORT)]
    port: u16,
    /// Another name by which clients reach the server, such as a proxy's; repeat it for several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<HostName>,
    /// Drop a client that takes this long to send a request, or to take more of a reply
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    client_timeout: u16,
    /// On Ctrl-C or SIGTERM, how long the runs under way have to finish
    #[arg(long, value_name = "SECONDS", default_value_t = 8)]
    grace: u16,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let Flags { http, mcp, paths, profile, max_runs, model, listen } = flags;
    if mcp && !http && (listen.host != HOST || listen.port != PORT || !listen.allow_host.is_empty()) {
        return Err(output::usage(
            "--mcp alone serves on stdin and stdout. To listen on an address, add --http",
        ));
    }
    if !paths.is_empty() && common.config.is_some() {
        return Err(output::usage("give either a project, with -c, or paths to serve without one"));
    }
    let files = (!paths.is_empty()).then(|| LooseFiles::open(&paths, model.model.clone())).transpose()?;
    let files = if http { files.map(LooseFiles::with_own_sessions) } else { files };
    let project = match &files {
        Some(files) => files.project().clone(),
        None => model.apply(common.project()?),
    };
    if mcp && !http {
        output::status(&format!("serving MCP on stdin and stdout; `ask` uses {}", project.config().model));
        serve_mcp_stdio(files.map_or(McpSource::Project(project), McpSource::LooseFiles), profile, max_runs)
            .await?;
        return Ok(Exit::Done);
    }
    if let Some(files) = files {
        let report = files.refresh(ingest_view::for_people()).await?;
        ingest_view::warn_of_skipped(&report.unsupported, &report.passed_over);
    }
    let harness = if mcp { Harness::for_tools(&project).await? } else { Harness::new(&project).await? };
    serve_http(project, harness, listen.options(profile, max_runs), common).await
}

impl Listen {
    fn options(self, profile: Profile, max_runs: NonZeroUsize) -> Options {
        Options {
            host: self.host,
            port: self.port,
            profile,
            allowed_hosts: self.allow_host,
            max_runs,
            client_timeout: Duration::from_secs(self.client_timeout.into()),
            grace: Duration::from_secs(self.grace.into()),
        }
    }
}

async fn serve_http(
    project: Project,
    harness: Harness,
    options: Options,
    common: &Common,
) -> anyhow::Result<Exit> {
    // A run holds two sockets and two files, and a shell's usual limit is 256 or 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        output::warning(&format!("cannot raise the limit on open files: {error}"));
    }
    let server = Server::bind(project, harness, options).await?;
    // Before the address is out, so that a signal sent on seeing it is caught.
    let signals = stop_signals()?;
    let url = format!("http://{}", server.address());
    let port = server.address().port();
    if common.json {
        output::json(&json!({ "url": url, "port": port }))?;
    } else {
        output::line(format!("· listening on {url}  (POST /run · GET /health · /mcp · the page at /)"))?;
    }
    server.run(signals).await;
    Ok(Exit::Done)
}
