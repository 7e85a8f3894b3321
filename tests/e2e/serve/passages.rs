//! Opening a citation.

use super::*;

/// Makes these citations, numbered from 1, in a new session. Returns the route to them.
fn cite(project: &Project, citations: &[Value]) -> String {
    let calls = citations.iter().map(|args| ("register_citation".to_owned(), args.clone()));
    let model = ScriptedModel::start([Step::Call(calls.collect()), say("See the sources.")]);
    project.use_model(&model);
    let run = project.chat("Where?").ok();
    assert_eq!(run.events_of("citation").len(), citations.len(), "{run:#?}");
    format!("/sessions/{}/citations", id_of(&run.events()[0]))
}

fn text(passage: &Value) -> [&str; 3] {
    ["before", "match", "after"].map(|key| passage[key].as_str().unwrap())
}

#[test]
fn a_citation_opens_at_its_own_place_and_says_when_its_source_has_moved_on() {
    let filler = "Größere Werkzeuge stehen hinten.\n".repeat(60);
    let document =
        format!("# North\n\n| Fee | $40 |\n\n{filler}\n# South\n\n| Fee | $40 |\n\nAsk Bo.\n\n{filler}");
    let project = Project::with_documents(&[("fees.md", &document)]);
    let source = "fees/v1/source.md";
    let south = json!({ "source": source, "value": "$40", "locator": { "line": 68 } });
    let route = cite(&project, &[south, json!({ "source": source, "value": ["North", "Ask Bo"] })]);
    let server = Served::start(&project, &[]);
    let open = |number: u32| server.get(&format!("{route}/{number}")).is(200);

    let passage = open(1);
    let [before, found, after] = text(&passage);
    assert_eq!(
        (found, &passage["status"], &passage["origin"]["line"]),
        ("| Fee | $40 |", &json!("current"), &json!(68))
    );
    assert!(before.starts_with("Größere") && before.ends_with("# South\n\n"), "{before}");
    assert!(after.starts_with("\n\nAsk Bo.") && after.ends_with("hinten.") && after.len() <= 800, "{after}");
    assert!(document.contains(&text(&passage).concat()));
    assert_eq!(text(&open(2))[..2], ["", "# North"]);
    for number in ["3", "-1", "one"] {
        server.get(&format!("{route}/{number}")).is(404);
    }

    project.write("library/raw/fees.md", document.replace("Ask Bo", "Ask Cy"));
    project.run(&["ingest", "--model", "offline"]).ok();
    assert!(open(1)["status"] == "edited" && text(&open(1))[2].contains("Ask Cy"));
    assert_eq!(open(2)["status"], "changed");
    project.write("library/raw/fees.md", document.replace("$40", "$400"));
    project.run(&["ingest", "--model", "offline"]).ok();
    assert_eq!((&open(1)["status"], text(&open(1))), (&json!("changed"), ["", "| Fee | $40 |", ""]));
    std::fs::remove_dir_all(project.path("library/artifacts/fees")).unwrap();
    assert_eq!(open(1)["status"], "gone");
}

#[test]
fn a_repositorys_file_opens_but_a_forged_log_reaches_no_secret() {
    let project = Project::new();
    project.write("repo/main.py", "import os\n\nRETRIES = 17\nrun()\n");
    project.write("repo/.env", "RETRIES = 17\nKEY=hush\n");
    project.configure("tools: { fs: { root: repo } }");
    let route = cite(&project, &[json!({ "source": "main.py", "value": "RETRIES = 17" })]);
    let server = Served::start(&project, &[]);
    assert_eq!(
        text(&server.get(&format!("{route}/1")).is(200)),
        ["import os\n\n", "RETRIES = 17", "\nrun()"]
    );

    let log = format!(".reigner{}.jsonl", route.trim_end_matches("/citations"));
    let honest = project.read(&log);
    for source in [".env", "../repo/.env", "../reigner.yaml"] {
        project.write(&log, honest.replace("main.py", source));
        assert_eq!(server.get(&format!("{route}/1")).is(200)["status"], "gone");
    }
}

#[test]
fn what_a_hook_hid_from_the_session_stays_hidden() {
    // The key starts further from the quote than a passage reaches, and only the whole of it matches.
    let key = format!("BEGIN\n{}END", "hush hush hush\n".repeat(90));
    let document =
        format!("# Pay\n\n{key}\n\nJo has SSN 123-45-6789 and earns $500.\n\nAl has SSN 987-65-4321.\n");
    let project = Project::with_documents(&[("pay.md", &document)]);
    project.configure(
        r"plugins: [{ use: pii_redact, config: { patterns: ['\d{3}-\d{2}-\d{4}', '(?s)BEGIN.*END'] } }]",
    );
    let route = cite(&project, &[json!({ "source": "pay/v1/source.md", "value": "$500" })]) + "/1";
    let quote = "Jo has SSN [REDACTED] and earns $500.";
    let passage = Served::start(&project, &[]).get(&route).is(200);
    assert_eq!(text(&passage), ["# Pay\n\n[REDACTED]\n\n", quote, "\n\nAl has SSN [REDACTED]."]);

    project.configure("plugins: []");
    let passage = Served::start(&project, &[]).get(&route).is(200);
    assert_eq!((&passage["status"], text(&passage)), (&json!("withheld"), ["", quote, ""]));
}

#[test]
fn a_cell_opens_under_its_header_however_far_down_it_is() {
    let rows: String = (0..200).map(|row| format!("Part {row},{},{}\n", 7000 + row, 9000 + row)).collect();
    let project = Project::with_documents(&[("parts.csv", &format!("Item,Cost,Price\n{rows}"))]);
    let source = project.search("Part 100")[0]["path"].clone();
    let route = cite(&project, &[json!({ "source": source, "value": "7100" })]) + "/1";
    let table = Served::start(&project, &[]).get(&route).is(200)["table"].take();
    assert_eq!(table["header"], json!([["Item", "Cost", "Price"]]));
    let rows = table["rows"].as_array().unwrap();
    let at = rows.iter().position(|row| row.get("cited").is_some()).unwrap();
    assert_eq!(rows[at]["cells"], json!(["Part 100", "7100", "9100"]));
    assert_eq!(rows[at]["cited"], json!([1]));
    assert_eq!([&table["rows_above"], &table["rows_below"]], [100 - at, 100 + at - rows.len()]);

    project.configure("plugins: [{ use: pii_redact, config: { patterns: [Price, '7101'] } }]");
    let table = Served::start(&project, &[]).get(&route).is(200)["table"].take();
    assert_eq!([&table["header"][0][2], &table["rows"][at + 1]["cells"][1]], ["[REDACTED]"; 2]);
}

#[test]
fn a_page_and_its_file_are_served_only_as_they_were_read_and_where_nothing_is_masked() {
    let project = Project::empty();
    project.run(&["init", ".", "--recipe", "document_qa", "--sample", "--model", "offline"]).ok();
    project.run(&["ingest"]).ok();
    // This hook sees every read, and changes none.
    project.configure("plugins: [metrics]");
    let source = project.search("spent on new tools")[0]["path"].take();
    let route = cite(&project, &[json!({ "source": source, "value": "9,340" })]) + "/1";
    let server = Served::start(&project, &[]);
    let fetch = |rest: &str| server.request("GET", &format!("{route}/{rest}")).send().unwrap();
    let refuses = |server: &Served, status, words| {
        for rest in ["page.png", "original"] {
            server.get(&format!("{route}/{rest}")).refuses(status, words);
        }
        assert_eq!(server.get(&route).is(200).get("original"), None);
    };

    let original = server.get(&route).is(200)["original"].take();
    assert_eq!((&original["page"], original["boxes"].as_array().unwrap().len()), (&json!(2), 1));
    let picture = fetch("page.png").bytes().unwrap();
    assert!(picture.starts_with(b"\x89PNG"));
    assert_eq!(fetch("page.png?page=2").bytes().unwrap(), picture);
    assert_ne!(fetch("page.png?page=1").bytes().unwrap(), picture);
    let entity = source.as_str().unwrap().trim_end_matches("source.md");
    let cache = project.path(&format!("library/artifacts/{entity}.cache"));
    let pictures = || {
        cache
            .read_dir()
            .unwrap()
            .filter(|it| it.as_ref().unwrap().path().extension() == Some("png".as_ref()))
            .count()
    };
    for number in 0..20 {
        let old = std::fs::File::create(cache.join(format!("{number}.png"))).unwrap();
        old.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert!(fetch("page.png?detail=high").status().is_success());
    assert_eq!(pictures(), 16);
    server.get(&format!("{route}/page.png?page=9")).refuses(404, "no page 9");
    let raw = project.path("library/raw/annual-report-2025.pdf");
    let bytes = std::fs::read(&raw).unwrap();
    let download = fetch("original");
    assert_eq!(download.headers()["content-type"], "application/octet-stream");
    assert!(download.headers()["content-disposition"].to_str().unwrap().starts_with("attachment"));
    assert_eq!(download.bytes().unwrap(), bytes);

    project.configure("plugins: [metrics, { use: pii_redact, config: { patterns: [rent] } }]");
    refuses(&Served::start(&project, &[]), 403, "may hide");
    std::fs::write(&raw, [&bytes[..], b"\n"].concat()).unwrap();
    refuses(&server, 404, "changed");
    assert_eq!(server.get(&route).is(200)["status"], "file_changed");
    std::fs::remove_file(&raw).unwrap();
    refuses(&server, 404, "gone");
    assert_eq!(server.get(&route).is(200)["status"], "file_gone");

    assert!(cache.read_dir().unwrap().any(|file| std::fs::read(file.unwrap().path()).unwrap() == picture));
    project.run(&["forget", "library/raw/annual-report-2025.pdf", "--yes"]).ok();
    assert!(!cache.exists());
}
