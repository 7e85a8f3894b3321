//! `reigner serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reigner::ask::LooseFiles;
use reigner::updater::Updater;
use reigner::{Harness, IngestOptions, Profile, Project};
use reigner_server::{HostName, McpSource, Options, Server, serve_mcp_stdio};
use serde_json::json;

use super::watch;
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
    #[command(flatten)]
    upkeep: Upkeep,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Library options")]
struct Upkeep {
    /// Keep the library current as files in library/raw are added, changed and deleted
    #[arg(long, conflicts_with = "paths")]
    watch: bool,
    /// Let clients add files to library/raw, and remove them
    #[arg(long, conflicts_with = "paths")]
    allow_upload: bool,
    /// The largest file that may be uploaded
    #[arg(long, value_name = "MIB", default_value_t = 100, requires = "allow_upload", value_parser = clap::value_parser!(u16).range(1..=256))]
    max_upload: u16,
    /// The most US dollars that extracting new and changed files may cost while it runs [default: 1]
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP options")]
struct Listen {
    /// The address to listen on; beyond loopback, it needs users or REIGNER_SERVER_TOKEN
    #[arg(long, default_value = HOST)]
    host: String,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = PORT)]
    port: u16,
    /// Another name by which clients reach the server, such as a proxy's; repeat it for several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_host: Vec<HostName>,
    /// Admit only the project's users, even if it has none; use it behind a proxy
    #[arg(long, conflicts_with = "paths")]
    users_only: bool,
    /// Drop a client that takes this long to send a request, or to take more of a reply
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    client_timeout: u16,
    /// On Ctrl-C or SIGTERM, how long the runs under way have to finish
    #[arg(long, value_name = "SECONDS", default_value_t = 8)]
    grace: u16,
}

pub async fn run(flags: Flags, common: &Common) -> anyhow::Result<Exit> {
    let Flags { http, mcp, paths, profile, max_runs, model, listen, upkeep } = flags;
    let is_stdio = mcp && !http;
    let is_addressed = listen.host != HOST || listen.port != PORT || !listen.allow_host.is_empty();
    if is_stdio && (is_addressed || listen.users_only) {
        return Err(output::usage(
            "--mcp alone serves on stdin and stdout. To listen on an address, add --http",
        ));
    }
    if is_stdio && (upkeep.watch || upkeep.allow_upload) {
        return Err(output::usage(
            "--watch and --allow-upload need --http. Beside --mcp alone, run `reigner ingest --watch`",
        ));
    }
    if !paths.is_empty() && common.config.is_some() {
        return Err(output::usage("give either a project, with -c, or paths to serve without one"));
    }
    let files = (!paths.is_empty()).then(|| LooseFiles::open(&paths, model.spec().cloned())).transpose()?;
    let files = if http { files.map(LooseFiles::with_own_sessions) } else { files };
    let updater = upkeep.updater(&model, common).await?;
    let project = match &files {
        Some(files) => files.project().clone(),
        None => model.apply(common.project()?),
    };
    if is_stdio {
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
    let options = Options {
        host: listen.host,
        port: listen.port,
        profile,
        allowed_hosts: listen.allow_host,
        users_only: listen.users_only,
        max_runs,
        client_timeout: Duration::from_secs(listen.client_timeout.into()),
        grace: Duration::from_secs(listen.grace.into()),
        updater,
        max_upload_bytes: upkeep.allow_upload.then_some(u64::from(upkeep.max_upload) << 20),
    };
    serve_http(project, harness, options, common).await
}

impl Upkeep {
    async fn updater(&self, model: &ModelFlag, common: &Common) -> anyhow::Result<Option<Arc<Updater>>> {
        if !self.watch && !self.allow_upload {
            return match self.max_cost {
                Some(_) => Err(output::usage(
                    "--max-cost is the budget of --watch and --allow-upload. Give one of them",
                )),
                None => Ok(None),
            };
        }
        // The model that answers must not become the one that extracts, or every document would be paid for again.
        let project = if model.is_offline() { model.apply(common.project()?) } else { common.project()? };
        let mut options = IngestOptions::default();
        options.max_cost = self.max_cost;
        let updater = Updater::open(project, options).await?;
        if self.watch {
            updater.watch()?;
        }
        Ok(Some(Arc::new(updater)))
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
    let updater = options.updater.clone();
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
    // An ingest blocks its thread at times, so it keeps this one, and the server moves to the runtime's workers.
    let serving = tokio::spawn(server.run(signals));
    match updater {
        Some(updater) => tokio::select! {
            served = serving => served?,
            never = watch::beside_server(&updater) => match never {},
        },
        None => serving.await?,
    }
    Ok(Exit::Done)
}
