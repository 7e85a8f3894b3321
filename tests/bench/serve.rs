//! `serve --http` under load, with a scripted model on loopback.
//!
//! Each run takes three model turns: a search, a citation and an answer. Every run's events are checked, and any
//! fault ends the benchmark. Run `cargo bench --bench serve`, or add `-- 2000` for fewer runs in the long phase.
//! Add `-- csv` for the peak memory of eight runs that cite an 18 MB table at once. Memory is measured on Linux only.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

#[allow(dead_code, reason = "each benchmark uses a part")]
mod timing;

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use axum::extract::State;
use axum::{Json, Router, routing};
use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::{Barrier, Mutex};

use crate::timing::reigner;

const CLIENTS: usize = 200;
const DOCUMENTS: usize = 200;
const TABLE_BYTES: usize = 18_000_000;
const TABLE_CLIENTS: usize = 8;
const MAX_PEAK_MB: u64 = 400;
const TURNS: u32 = 3;
const EVENTS: [&str; 7] =
    ["user_query", "tool_call", "tool_result", "tool_call", "citation", "tool_result", "final_answer"];

/// How the model spends a turn.
#[derive(Clone)]
enum Pace {
    Instant,
    /// From half a second to a second and a half.
    Thinking,
    /// It answers nobody until it has a call from every client.
    Together(Arc<Barrier>),
}

/// A run under way, as the model knows it.
struct Script {
    number: usize,
    item: usize,
    pace: Pace,
    spent: Duration,
}

/// By question.
type Scripts = Arc<Mutex<HashMap<String, Script>>>;

struct Rig {
    root: PathBuf,
    url: String,
    client: reqwest::Client,
    scripts: Scripts,
    started: AtomicUsize,
    /// Runs ask about the items below this.
    items: AtomicUsize,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let total: usize = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(10_000);
    rlimit::increase_nofile_limit(u64::MAX)?;
    let scratch = tempfile::tempdir()?;
    let scripts = Scripts::default();
    let root = scratch.path();
    let model = start_model(scripts.clone())?;
    reigner(root, &["init", ".", "--recipe", "document_qa", "--model", "offline"])?;
    let cites_table = std::env::args().any(|arg| arg == "csv");
    if cites_table { ingest_table(root) } else { ingest(root, 0..DOCUMENTS) }?;
    let block = format!("model: {{ provider: openai_compatible, name: scripted, base_url: '{model}' }}");
    let tools = "tools: { artifacts: { root: library/artifacts, schema: schema.yaml }, search: {} }";
    fs::write(root.join("reigner.yaml"), format!("name: load\n{block}\n{tools}\n"))?;

    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_reigner"));
    command.current_dir(root).args(["serve", "--http", "--port", "0", "--json"]).env("no_proxy", "127.0.0.1");
    let mut server = command.stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let line = BufReader::new(server.stdout.take().context("no stdout")?).lines().next_line().await?;
    let listening: Value = serde_json::from_str(&line.context("the server did not start")?)?;
    let rig = Rig {
        root: root.to_owned(),
        url: listening["url"].as_str().context("no url")?.to_owned(),
        client: reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(120)).build()?,
        scripts,
        started: AtomicUsize::new(0),
        items: AtomicUsize::new(DOCUMENTS),
    };

    if cites_table {
        let figures =
            rig.load(TABLE_CLIENTS, 1, Pace::Together(Arc::new(Barrier::new(TABLE_CLIENTS)))).await?;
        let peak = server.id().and_then(|id| memory_kib(id, "VmHWM:")).context("no figure for memory")?
            * 1024
            / 1_000_000;
        println!("{TABLE_CLIENTS} runs that cite an 18 MB table at once: {figures}; peak memory {peak} MB");
        ensure!(peak < MAX_PEAK_MB, "the peak is over {MAX_PEAK_MB} MB");
        return Ok(());
    }
    rig.load(1, 10, Pace::Instant).await?;
    println!("1 client, instant model: {}", rig.load(1, 300, Pace::Instant).await?);
    rig.load(CLIENTS, 1, Pace::Together(Arc::new(Barrier::new(CLIENTS)))).await?;
    println!("{CLIENTS} runs inside a model call at one time: no event lost or crossed");
    println!("{CLIENTS} clients, 1 s a turn: {}", rig.load(CLIENTS, 3, Pace::Thinking).await?);

    let each = total.div_ceil(10 * CLIENTS);
    for tenth in 1..=10 {
        let figures = rig.load(CLIENTS, each, Pace::Instant).await?;
        let memory = server
            .id()
            .and_then(|id| memory_kib(id, "VmRSS:"))
            .map_or("unknown".to_owned(), |kib| format!("{} MiB", kib >> 10));
        println!(
            "{CLIENTS} clients, instant model, to run {}: {figures}; memory {memory}",
            tenth * each * CLIENTS
        );
    }
    println!("{}", rig.ingest_under_load().await?);
    Ok(())
}

impl Rig {
    /// Each of `clients` makes `each` runs, one after another. Returns the figures, in words.
    async fn load(&self, clients: usize, each: usize, pace: Pace) -> Result<String> {
        let started = Instant::now();
        let client = async |index: usize| {
            if matches!(pace, Pace::Thinking) {
                // Spread over the length of one run, for a steady load. The other paces come in a burst.
                tokio::time::sleep(Duration::from_secs(TURNS.into()).mul_f64(index as f64 / clients as f64))
                    .await;
            }
            let mut added = Vec::new();
            for _ in 0..each {
                added.push(self.run(pace.clone()).await?);
            }
            anyhow::Ok(added)
        };
        let mut added = try_join_all((0..clients).map(client)).await?.concat();
        added.sort();
        let median = added[added.len() / 2];
        let p99 = added[added.len() * 99 / 100];
        let rate = added.len() as f64 / started.elapsed().as_secs_f64();
        Ok(format!("{rate:.0} runs/s, added to a turn: median {median:.2?}, p99 {p99:.2?}"))
    }

    /// Rewrites half the documents and adds as many again. The runs after that ask about the new ones too.
    async fn ingest_under_load(&self) -> Result<String> {
        let root = self.root.clone();
        let first = self.started.load(Ordering::SeqCst);
        let started = Instant::now();
        let ingest = tokio::task::spawn_blocking(move || ingest(&root, DOCUMENTS / 2..2 * DOCUMENTS));
        while !ingest.is_finished() {
            self.load(CLIENTS, 1, Pace::Instant).await?;
        }
        ingest.await??;
        let during = self.started.load(Ordering::SeqCst) - first;
        let taken = started.elapsed();
        self.items.store(2 * DOCUMENTS, Ordering::SeqCst);
        self.load(CLIENTS, 2 * DOCUMENTS / CLIENTS, Pace::Instant).await?;
        Ok(format!(
            "an ingest of {taken:.1?} under {during} runs: none failed, and each new document was then cited"
        ))
    }

    /// One checked run. Returns its whole time outside the model, divided by its turns.
    async fn run(&self, pace: Pace) -> Result<Duration> {
        let number = self.started.fetch_add(1, Ordering::SeqCst);
        let item = number % self.items.load(Ordering::SeqCst);
        let question = format!("What is the fee, asks {}?", word(number));
        self.scripts
            .lock()
            .await
            .insert(question.clone(), Script { number, item, pace, spent: Duration::ZERO });
        let started = Instant::now();
        let request = self.client.post(format!("{}/run", self.url)).json(&json!({ "query": question }));
        let stream = request.send().await?.error_for_status()?.text().await?;
        let taken = started.elapsed();
        let script = self.scripts.lock().await.remove(&question).context("no script")?;

        let lines: Vec<_> = stream.lines().filter_map(|line| line.strip_prefix("data: ")).collect();
        let events =
            lines.iter().map(|line| serde_json::from_str(line)).collect::<Result<Vec<Value>, _>>()?;
        ensure!(events.iter().map(|event| &event["type"]).eq(&EVENTS), "wrong events:\n{stream}");
        let id = events[0]["session_id"].as_str().context("no id")?;
        let is_own =
            events.iter().enumerate().all(|(seq, event)| event["seq"] == seq && event["session_id"] == id)
                && events[0]["query"] == question
                && events[4]["value"] == fee(item)
                && events[6]["text"] == answer(&script)
                && events[6]["metadata"]["unsupported"] == json!([]);
        ensure!(is_own, "crossed events:\n{stream}");
        let log = fs::read_to_string(self.root.join(format!(".reigner/sessions/{id}.jsonl")))?;
        ensure!(log.lines().eq(lines), "the stream is not the log:\n{stream}");
        Ok(taken.saturating_sub(script.spent) / TURNS)
    }
}

/// On a thread of its own, so that the clients' checks do not delay it. Returns its base URL.
fn start_model(scripts: Scripts) -> Result<String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let socket = tokio::net::TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = {
        let _entered = runtime.enter();
        socket.listen(1024)?
    };
    let url = format!("http://{}/v1", listener.local_addr()?);
    let routes = Router::new().route("/v1/chat/completions", routing::post(turn)).with_state(scripts);
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }));
    Ok(url)
}

async fn turn(
    State(scripts): State<Scripts>,
    Json(body): Json<Value>,
) -> ([(&'static str, &'static str); 1], String) {
    let started = Instant::now();
    let messages = body["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let said = |role: &'static str| {
        messages
            .iter()
            .filter(move |message| message["role"] == role)
            .filter_map(|message| message["content"].as_str())
    };
    let question = said("user").next().unwrap_or_default();
    let results: Vec<_> = said("tool").collect();
    let (number, pace) =
        scripts.lock().await.get(question).map_or((0, Pace::Instant), |run| (run.number, run.pace.clone()));
    match pace {
        Pace::Instant => {}
        Pace::Thinking => {
            let jitter = (number * 617 + results.len() * 331) % 1000;
            tokio::time::sleep(Duration::from_millis(500 + jitter as u64)).await;
        }
        Pace::Together(barrier) => _ = barrier.wait().await,
    }
    let call = |name: &str, args: Value| {
        let function = json!({ "name": name, "arguments": args.to_string() });
        let call = json!({ "index": 0, "id": name, "type": "function", "function": function });
        json!({ "index": 0, "delta": { "tool_calls": [call] }, "finish_reason": "tool_calls" })
    };
    let choice = scripts.lock().await.get_mut(question).map(|script| {
        script.spent += started.elapsed();
        match results[..] {
            [] => call("bm25_search", json!({ "query": format!("fee for {}", word(script.item)) })),
            [hits] => {
                let hits: Value = serde_json::from_str(hits).unwrap_or_default();
                call(
                    "register_citation",
                    json!({ "source": hits["hits"][0]["path"], "value": fee(script.item) }),
                )
            }
            _ => json!({ "index": 0, "delta": { "content": answer(script) }, "finish_reason": "stop" }),
        }
    });
    (
        [("content-type", "text/event-stream")],
        format!("data: {}\n\ndata: [DONE]\n\n", json!({ "choices": [choice] })),
    )
}

/// Writes a document of some 4 KB for each item, and ingests them.
fn ingest(root: &Path, items: Range<usize>) -> Result<()> {
    let raw = root.join("library/raw");
    fs::create_dir_all(&raw)?;
    let rules = "Members may borrow it for a week, and should bring it back clean and whole.\n\n".repeat(50);
    for item in items.clone() {
        let name = word(item);
        let edition = word(items.end + 1_000_000);
        let text =
            format!("# {name}\n\nThe fee for {name} is {}.\n\n## Rules, {edition}\n\n{rules}", fee(item));
        fs::write(raw.join(format!("{name}.md")), text)?;
    }
    reigner(root, &["ingest", "--model", "offline"]).map(drop)
}

/// Ingests one large table. The items that runs ask about are its last rows, and a fee is cited with no quote or
/// position, so that each citation searches all of it.
fn ingest_table(root: &Path) -> Result<()> {
    let mut table = "order,customer,item,fee\n".to_owned();
    let mut order = 1_000_000;
    while table.len() < TABLE_BYTES {
        order += 1;
        table += &format!(
            "{order},Customer {},Sack of winter barley seed,${}.50\n",
            word(1000 + order % 5000),
            1000 + order % 8000
        );
    }
    table.extend((0..TABLE_CLIENTS).map(|item| format!("{order},Customer,{},{}\n", word(item), fee(item))));
    fs::create_dir_all(root.join("library/raw"))?;
    fs::write(root.join("library/raw/orders.csv"), table)?;
    reigner(root, &["ingest", "--model", "offline"]).map(drop)
}

/// A different word for each number, which stemming leaves alone.
fn word(number: usize) -> String {
    let letters = number
        .to_string()
        .into_bytes()
        .into_iter()
        .map(|digit| char::from(b"bcfghjkmpq"[usize::from(digit - b'0')]));
    format!("z{}z", letters.collect::<String>())
}

fn fee(item: usize) -> String {
    format!("${}", 100 + item)
}

fn answer(script: &Script) -> String {
    format!("The fee is {} [1], {}.", fee(script.item), word(script.number))
}

fn memory_kib(process: u32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once(field)?.1.split_whitespace().next()?.parse().ok()
}
