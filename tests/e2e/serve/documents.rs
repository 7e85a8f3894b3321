//! The list of documents, uploads, and `--watch`.

use std::fs::{self, File};

use super::*;
use crate::ingest_cost::{PRICES, paid};

impl Served {
    fn put(&self, path: &str, content: &str) -> Reply {
        self.send(self.request("PUT", &format!("/documents/{path}")).body(content.to_owned()))
    }

    /// Waits until the documents are these, each as its name and status.
    #[track_caller]
    fn comes_to_list(&self, expected: &[&str]) {
        let listed = || {
            let documents = self.get("/documents").is(200)["documents"].take();
            let entry = |it: &Value| format!("{} {}", it["name"], it["status"]).replace('"', "");
            documents.as_array().unwrap().iter().map(entry).collect::<Vec<_>>()
        };
        let deadline = Instant::now() + PATIENCE;
        eventually(|| listed() == expected || Instant::now() > deadline - Duration::from_secs(1));
        assert_eq!(listed(), expected);
        eventually(|| self.get("/ingest").is(200)["progress"].is_null());
    }
}

#[test]
fn an_upload_is_read_replaces_nothing_unasked_and_can_be_removed() {
    let project = Project::with_documents(&[("cafe\u{301}.md", "Tea is $2."), ("song.xyz", "la")]);
    let closed = Served::start(&project, &[]);
    closed.put("a.md", "Ash.").refuses(403, "--allow-upload");
    closed.delete("/documents/song.xyz").is(403);
    assert_eq!(closed.get("/documents").is(200)["documents"][1]["source"], "library/raw/song.xyz");

    let server = Served::start(&project, &["--allow-upload"]);
    server.put("hr/2025/leave%20rules.md", "Leave is 30 days.").is(201);
    server.put("empty.md", "").is(201);
    server.put("caf%C3%A9.md", "Tea is $3.").refuses(409, "replace=true");
    assert_eq!(project.read("library/raw/cafe\u{301}.md"), "Tea is $2.");
    server.put("caf%C3%A9.md?replace=true", "Tea is $3.").is(200);
    let mut all =
        vec!["café.md ready", "empty.md failed", "hr/2025/leave rules.md ready", "song.xyz unsupported"];
    server.comes_to_list(&all);
    eventually(|| project.search("tea")[0]["snippet"].as_str().unwrap().contains("$3"));

    server.delete("/documents/hr").refuses(422, "not a file");
    for name in ["song.xyz", "hr/2025/leave rules.md", "empty.md", "café.md"] {
        server.delete(&format!("/documents/{name}")).is(200);
        server.delete(&format!("/documents/{name}")).is(404);
        all.pop();
        server.comes_to_list(&all);
    }
    assert!(project.search("leave tea").is_empty());
}

#[test]
fn an_upload_stays_in_the_source_folder_and_within_its_limit() {
    let project = Project::with_documents(&[("a.md", "Ash.")]);
    project.write("outside/kept.md", "Kept.");
    let server = Served::start(&project, &["--allow-upload", "--max-upload", "1"]);
    let mut refused = vec![
        ("..%2F..%2Foutside%2Fkept.md", 400),
        ("b/%2E%2E%2F%2E%2E%2Fb.md", 400),
        ("%2Fb.md", 400),
        ("..%5Cb.md", 400),
        ("b%00.md", 400),
        (".reignerignore", 400),
        ("prod.env", 400),
        ("a.md/b.md", 422),
    ];
    #[cfg(unix)]
    {
        let link = |to, at| std::os::unix::fs::symlink(project.path(to), project.path(at)).unwrap();
        link("outside", "library/raw/share");
        link("outside/kept.md", "library/raw/link.md");
        refused.extend([("share/kept.md", 422), ("share/new.md", 422), ("link.md", 422)]);
    }
    let entries = |folder| fs::read_dir(project.path(folder)).unwrap().count();
    let before = entries("library/raw");
    for (path, status) in refused {
        server.put(&format!("{path}?replace=true"), "Lost.").is(status);
        server.delete(&format!("/documents/{path}")).is(status);
    }
    let foreign = server.request("PUT", "/documents/b.md").header("Origin", "https://other.example");
    server.send(foreign.body("Lost.")).refuses(403, "origin");
    server.put("big.md", &"a".repeat((1 << 20) + 1)).refuses(413, "1 MiB");
    let of_unknown_length = reqwest::blocking::Body::new(std::io::repeat(b'a').take((1 << 20) + 1));
    server.send(server.request("PUT", "/documents/new/big.md").body(of_unknown_length)).is(413);
    assert_eq!((entries("library/raw"), entries("outside")), (before, 1));
    assert_eq!(project.read("outside/kept.md"), "Kept.");
}

#[test]
fn a_watch_follows_the_folder_and_waits_for_a_copy_to_end() {
    let project = Project::with_documents(&[("a.md", "Ash."), ("b.md", "Birch.")]);
    let server = Served::start(&project, &["--watch"]);
    let mut copy = File::create(project.path("library/raw/c.md")).unwrap();
    copy.write_all(b"Cedar").unwrap();
    // Only Linux says when a file is closed. Elsewhere, a copy that stalls looks finished.
    let stalled = cfg!(target_os = "linux");
    project.write("library/raw/a.md", "Alder.");
    fs::remove_file(project.path("library/raw/b.md")).unwrap();
    project.write("library/raw/new/d.md", "Dogwood.");
    if stalled {
        server.comes_to_list(&["a.md ready", "b.md withdrawn", "new/d.md ready"]);
    }
    copy.write_all(b" of Lebanon.").unwrap();
    drop(copy);
    server.comes_to_list(&["a.md ready", "b.md withdrawn", "c.md ready", "new/d.md ready"]);
    assert_eq!(project.search("alder lebanon birch").len(), 2);
}

#[test]
fn one_budget_lasts_a_whole_watch() {
    let (project, model) = paid(&["a"]);
    project.write("models.yaml", PRICES);
    let mut watch = project.command(&["ingest", "--watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut prints = |words: &str| lines.any(|line| line.unwrap().contains(words));
    assert!(prints("1 document ingested"));
    // The first file took the default budget of $1.
    project.write("library/raw/b.md", "Birch.");
    assert!(prints("the budget for extraction is spent"));
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert_eq!(model.requests().len(), 1);
}
