//! Tools that use whichever capability they are told to, for testing grants and caps.
#![cfg(target_arch = "wasm32")]

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{Seek, SeekFrom, Write};
use std::time::Duration;

use reigner_sdk::{Failure, Level, Result, Value, json, library, state, tool};
use wasip2::filesystem::preopens;

/// Do something.
#[tool]
fn act(verb: &str, a: &str, b: &str) -> Result<Value> {
    run(verb, a, b)
}

/// Do something, as a read-only tool.
#[tool(readonly)]
fn look(verb: &str, a: &str, b: &str) -> Result<Value> {
    run(verb, a, b)
}

reigner_sdk::export_tools!(act, look);

fn run(verb: &str, a: &str, b: &str) -> Result<Value> {
    let megabytes = || b.parse::<usize>().map(|count| count << 20);
    Ok(match verb {
        "say" => json!(a),
        "complain" => return Err(Failure::Failed(a.to_owned())),
        "read" => json!(fs::read_to_string(a)?),
        "list" => {
            let names = fs::read_dir(a)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
            json!(names.collect::<Result<Vec<_>>>()?)
        }
        "write" => json!(fs::write(a, b)?),
        "mkdir" => json!(fs::create_dir_all(a)?),
        "delete" => json!(fs::remove_file(a)?),
        "delete-all" => json!(fs::remove_dir_all(a)?),
        "rename" => json!(fs::rename(a, b)?),
        "link" => json!(fs::hard_link(a, b)?),
        "symlink" => {
            let made = preopens::get_directories()[0].0.symlink_at(a, b);
            json!(made.map_err(|code| Failure::Failed(code.to_string()))?)
        }
        // These two ignore errors, so only being stopped ends them.
        "fill" | "append" => {
            let mut file = File::options().create(true).write(true).append(verb == "append").open(a)?;
            loop {
                file.write_all(&[b'x'; 4096]).ok();
            }
        }
        "litter" => {
            for number in 0_u64.. {
                let path = format!("{a}/{number}");
                if number % 2 == 0 {
                    fs::create_dir(path).ok()
                } else {
                    fs::write(path, "").ok()
                };
            }
            Value::Null
        }
        "stretch" => json!(File::create(a)?.set_len(megabytes()? as u64)?),
        "hole" => {
            let mut file = File::create(a)?;
            file.seek(SeekFrom::Start(megabytes()? as u64))?;
            json!(file.write_all(b"x")?)
        }
        "hoard" => json!((0..b.parse()?).map(|_| File::open(a)).collect::<Result<Vec<_>, _>>()?.len()),
        "reopen" => json!((0..b.parse()?).try_for_each(|_| fs::write(a, "x"))?),
        "var" => json!(std::env::var(a)?),
        "vars" => json!(std::env::vars().map(|(name, _)| name).collect::<Vec<_>>()),
        "query" => json!([library::query(a, &b.parse()?)?]),
        "get" => json!(state::get(a)?.map(String::from_utf8).transpose()?),
        "set" => json!(state::set(a, b)?),
        "set-big" => json!(state::set(a, vec![0; megabytes()?])?),
        "remove" => json!(state::remove(a)?),
        "count" => json!((0..b.parse()?).try_for_each(|_| increment(a))?),
        "persist" => json!((0..b.parse()?).filter(|_| state::get(a).is_err()).count()),
        "loop" => loop {
            black_box(());
        },
        "sleep" => json!(std::thread::sleep(Duration::from_secs(3600))),
        "allocate" => json!(black_box(vec![1_u8; megabytes()?]).len()),
        "recurse" => json!(recurse(0)),
        "huge" => json!("x".repeat(megabytes()?)),
        "flood" => {
            for _ in 0..5000 {
                reigner_sdk::log(Level::Warn, "noise");
                reigner_sdk::span("noisy_span", Duration::MAX, []);
                println!("noise");
            }
            Value::Null
        }
        _ => return Err(Failure::InvalidInput(format!("`{verb}` is not something that I do"))),
    })
}

fn increment(key: &str) -> Result<()> {
    loop {
        let old = state::get(key)?;
        let count: u32 = str::from_utf8(old.as_deref().unwrap_or(b"0"))?.parse()?;
        if state::swap(key, old.as_deref(), (count + 1).to_string())? {
            return Ok(());
        }
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(false) { depth } else { black_box(recurse(depth + 1)) + 1 }
}
