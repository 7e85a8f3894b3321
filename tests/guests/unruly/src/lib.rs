//! A loader that does whatever its file's first word says, for testing the sandbox. It is an extractor too.
#![cfg(target_arch = "wasm32")]

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use reigner_sdk::__abi::reigner::plugin::{library, model, state};
use reigner_sdk::{Artifact, Block, Document, Extraction, Extractor, Failure, Job, Level, Loader};
use reigner_sdk::{Result, Source, Value};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, OutgoingRequest, Scheme};

static CALLS: AtomicU32 = AtomicU32::new(0);

struct Unruly;

impl Loader for Unruly {
    const EXTENSIONS: &str = "act";

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let text = String::from_utf8(bytes)?;
        let (verb, argument) = text.split_once(' ').unwrap_or((&text, ""));
        Ok(Document { blocks: vec![Block::new(act(verb, argument)?)], ..Document::default() })
    }
}

impl Extractor for Unruly {
    fn extract(job: Job) -> Result<Extraction> {
        let content = job.document.blocks.iter().map(|block| block.text.to_uppercase()).collect();
        let summary = Artifact { name: "document_summary".to_owned(), content };
        Ok(Extraction { sections: vec![summary], ..Extraction::default() })
    }
}

reigner_sdk::export_loader!(Unruly);
reigner_sdk::export_extractor!(Unruly);

/// Returns the document's text, which reports what happened.
fn act(verb: &str, argument: &str) -> Result<String> {
    let megabytes = || argument.parse::<usize>().map(|count| count << 20);
    Ok(match verb {
        "say" => argument.to_owned(),
        "fail" => return Err(Failure::InvalidInput(argument.to_owned())),
        "trap" => core::arch::wasm32::unreachable(),
        "panic" => panic!("{argument}"),
        "exit" => std::process::exit(1),
        "loop" => loop {
            black_box(());
        },
        "sleep" => {
            std::thread::sleep(Duration::from_secs(3600));
            "woke".to_owned()
        }
        "allocate" => format!("held {} bytes", black_box(vec![1_u8; megabytes()?]).len()),
        "recurse" => recurse(0).to_string(),
        "huge" => "x".repeat(megabytes()?),
        "flood" => {
            let noise = "noise ".repeat(200);
            for _ in 0..5000 {
                reigner_sdk::log(Level::Warn, &noise);
                println!("{noise}");
                eprintln!("{noise}");
            }
            "flooded".to_owned()
        }
        "count" => format!("call {}", CALLS.fetch_add(1, Ordering::Relaxed) + 1),
        "config" => reigner_sdk::config::<Value>()?.to_string(),
        "read" => format!("read: {}", std::fs::read_to_string(argument).unwrap_or("nothing".to_owned())),
        "write" => format!("wrote: {}", std::fs::write(argument, "x").is_ok()),
        "env" => format!("{} variables, {} arguments", std::env::vars().count(), std::env::args().count()),
        "tcp" => format!("tcp: {:?}", std::net::TcpStream::connect(argument).map_err(|error| error.kind())),
        "http" => format!("http: {:?}", get(argument)),
        "model" => format!("{:?}", model::complete("", "", "{}")),
        "library" => format!("{:?}", library::query("list_documents", "{}")),
        "state" => format!("{:?}", state::set("key", b"value")),
        _ => return Err(Failure::InvalidInput(format!("`{verb}` is not something that I do"))),
    })
}

fn recurse(depth: u64) -> u64 {
    if black_box(false) { depth } else { black_box(recurse(depth + 1)) + 1 }
}

fn get(authority: &str) -> Result<u16, ErrorCode> {
    let request = OutgoingRequest::new(Fields::new());
    request.set_scheme(Some(&Scheme::Http)).expect("a scheme");
    request.set_authority(Some(authority)).expect("an authority");
    request.set_path_with_query(Some("/")).expect("a path");
    let response = outgoing_handler::handle(request, None)?;
    response.subscribe().block();
    Ok(response.get().expect("ready").expect("taken once")?.status())
}
