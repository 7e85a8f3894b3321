//! The ways round a rule that the property test does not try: links, containers, uploads and plugins.

use super::*;
use crate::ingest_cost::{PRICES, paid};

#[test]
fn a_rule_that_is_wrong_or_matches_nothing_is_reported() {
    let project = Project::with_documents(&[("staff/hr/pay.md", "Pay."), ("rota.md", "Rota.")]);
    add_user(&project, "bob", &[]);
    for (path, expected) in
        [("!hr", "cannot start with `!`"), ("../hr", "leads out"), ("hr/[", "`hr/[` is not")]
    {
        project.configure(&format!("access: [{{ path: '{path}', groups: [hr] }}]"));
        project.run(&["serve", "--http", "--port", "0"]).exits(2).says(expected);
    }
    let rules = ["hr/**", "STAFF", "*.md"].map(|path| json!({ "path": path, "groups": ["hr"] }));
    project.configure(&format!("access: {}", json!(rules)));
    let mut command = project.command(&["serve", "--http", "--port", "0"]);
    let mut server = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    server.kill().unwrap();
    let said = String::from_utf8(server.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("`hr/**` matches no document") && said.contains("`**/hr/**`?"), "{said}");
    assert!(said.contains("`*.md` does not match `staff/hr/pay.md`"), "{said}");
    assert!(!said.contains("STAFF"), "{said}");
    assert!(!project.search("pay").is_empty(), "the command line is not bound");
}

#[cfg(unix)]
#[test]
fn a_link_has_the_rules_of_its_target_and_a_copy_does_not() {
    let project = Project::new();
    for name in
        ["raw/hr/pay.md", "raw/copy.md", "raw/ops/open.md", "raw/ops/shut.md", "share/a.md", "share/in/b.md"]
    {
        project.write(&format!("library/{name}"), "Pay.");
    }
    let link = |at: &str, to: &str| {
        std::os::unix::fs::symlink(to, project.path(&format!("library/raw/{at}"))).unwrap()
    };
    link("file.md", "hr/pay.md");
    link("folder", "ops");
    link("hr/open.md", "../ops/open.md");
    link("hr/mounted", "../../share/in");
    link("share", "../share");
    project.run(&["ingest"]).ok();
    project.configure("access: [{ path: 'hr/**', groups: [hr] }, { path: ops/shut.md, groups: [] }]");
    let token = add_user(&project, "bob", &[]);
    let server = Served::shared(&project, &token, &[]);
    let expected = ["copy.md", "folder/open.md", "ops/open.md", "share/a.md"];
    assert_eq!(server.user(&token).names(), expected);
    link("later", "hr");
    project.run(&["ingest"]).ok();
    assert_eq!(server.user(&token).names(), expected);

    // What was read through a link stays in the library: until the next ingest, and after that as withdrawn.
    for link in ["file.md", "later"] {
        std::fs::remove_file(project.path(&format!("library/raw/{link}"))).unwrap();
    }
    let restarted = Served::shared(&project, &token, &[]);
    assert_eq!(restarted.user(&token).names(), expected);
    project.run(&["ingest"]).ok();
    assert_eq!(restarted.user(&token).names(), expected);
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_rules_when_it_is_ingested_from_another_folder() {
    let project = Project::new();
    for name in ["docs/raw/hr/pay.md", "docs/raw/fees.md", "share/bonus.md"] {
        project.write(name, format!("Words of {name}."));
    }
    std::fs::remove_dir_all(project.path("library/raw")).ok();
    std::fs::create_dir_all(project.path("library")).unwrap();
    std::os::unix::fs::symlink("../docs/raw", project.path("library/raw")).unwrap();
    std::os::unix::fs::symlink("../../../share", project.path("docs/raw/hr/share")).unwrap();
    project.configure("access: [{ path: 'hr/**', groups: [hr] }]");
    let token = add_user(&project, "bob", &[]);
    for source in ["docs", "docs/raw/hr", "share"] {
        project.run(&["ingest", "--source", source]).ok();
    }
    let server = Served::shared(&project, &token, &[]);
    assert_eq!(server.user(&token).names(), ["raw/fees.md"]);
    assert!(server.user(&add_user(&project, "ada", &["hr"])).names().len() > 2);
}

#[cfg(unix)]
#[test]
fn a_hook_cannot_be_granted_the_documents_folders() {
    let project = Project::with_documents(&[("hr/pay.md", "Pay.")]);
    project.write("share/bonus.md", "Bonus.");
    std::os::unix::fs::symlink("../../../share", project.path("library/raw/hr/share")).unwrap();
    project.configure("access: [{ path: hr, groups: [hr] }]");
    add_user(&project, "bob", &[]);
    for folder in ["library", "library/raw/hr", "share"] {
        project.configure(&format!("plugins: [{{ use: metrics, grant: {{ read: {{ /in: {folder} }} }} }}]"));
        project.run(&["serve", "--http", "--port", "0"]).exits(2).says("would get round the `access` rules");
    }
}

#[test]
fn changing_documents_tells_nothing_of_hidden_ones_and_is_recorded() {
    let mail = mail("The berth is long.", "The fee is high.");
    let project =
        Project::with_documents(&[("hr/pay.md", "Pay."), ("plans/a.txt", "Plan."), ("a.eml", &mail)]);
    let _model = parrot(&project);
    let rules = ["hr/**", "**/*.txt", "a.eml/fees.md", "./None.zip/hr"]
        .map(|path| json!({ "path": path, "groups": ["hr"] }));
    project.configure(&format!("access: {}", json!(rules)));
    let token = add_user(&project, "bob", &[]);
    let server = Served::shared(&project, &token, &["--allow-upload"]);
    let bob = server.user(&token);
    let ada = server.user(&add_user(&project, "ada", &["hr"]));
    let change = |user: &User<'_>, method, path: &str| {
        server.send(user.request(method, &format!("/documents/{path}?replace=true")).body("Words."))
    };
    for (there, absent) in [("hr/pay.md", "hr/none.md"), ("plans", "ideas"), ("a.eml", "none.zip")] {
        for (method, query) in [("PUT", ""), ("PUT", "?replace=true"), ("DELETE", "")] {
            let refusal = |path: &str| {
                let request = bob.request(method, &format!("/documents/{path}{query}")).body("Words.");
                server.send(request).is(404).to_string().replace(path, "PATH")
            };
            assert_eq!(refusal(there), refusal(absent));
        }
    }
    for path in ["HR/pay.md", "hr", "hr/pay.md/x.md"] {
        change(&bob, "PUT", path).refuses(404, "there is no place");
        change(&bob, "DELETE", path).refuses(404, "there is no document");
    }
    assert_eq!(project.read("library/raw/a.eml"), mail);

    let cite = json!([["register_citation", { "source": "a.eml", "value": "berth is long" }]]);
    for (user, status) in [(&bob, 404), (&ada, 200)] {
        let citation = format!("/sessions/{}/citations/1", id_of(&user.ask(cite.clone(), None)[0]));
        user.get(&citation).is(200);
        assert_eq!(user.request("GET", &format!("{citation}/original")).send().unwrap().status(), status);
    }

    let before = bob.get("/ingest").is(200);
    change(&ada, "PUT", "hr/new.md").is(201);
    eventually(|| {
        assert_eq!(bob.get("/ingest").is(200), before);
        let status = ada.get("/ingest").is(200);
        status["waiting"] == json!([]) && status["progress"].is_null()
    });
    assert!(ada.names().contains(&"hr/new.md".to_owned()));
    change(&bob, "PUT", "new.md").is(201);
    eventually(|| bob.get("/ingest").is(200)["revision"] != before["revision"]);
    assert_eq!(bob.names(), ["a.eml", "new.md"]);
    change(&bob, "DELETE", "new.md").is(200);
    let lines = |action| {
        Vec::from_iter(recorded(&project, action).iter().map(|it| json!([it["user"], it["document"]])))
    };
    assert_eq!(lines("upload"), [json!(["ada", "hr/new.md"]), json!(["bob", "new.md"])]);
    assert_eq!(lines("remove"), [json!(["bob", "new.md"])]);

    bob.run(json!({ "query": "Who?\u{202e}" })).for_each(drop);
    assert!(project.run(&["record"]).ok().stdout.contains(r"Who?\u202e"), "it would reverse the line");
}

#[test]
fn a_restricted_user_hears_of_a_stopped_ingest_only_while_a_file_that_they_may_read_waits() {
    let (project, _model) = paid(&[]);
    project.write("models.yaml", PRICES);
    project.configure("access: [{ path: hr, groups: [hr] }]");
    let token = add_user(&project, "bob", &[]);
    let server = Served::shared(&project, &token, &["--allow-upload", "--max-cost", "0"]);
    let bob = server.user(&token);
    let ada = server.user(&add_user(&project, "ada", &["hr"]));
    let stopped = |user: &User<'_>| user.get("/ingest").is(200)["stopped"].take();
    let upload = |user: &User<'_>, path| server.send(user.request("PUT", path).body("Words.")).is(201);
    upload(&ada, "/documents/hr/pay.md");
    eventually(|| stopped(&ada) == "over_budget");
    assert_eq!(stopped(&bob), Value::Null);

    project.write("extractors/pipeline.yaml", "extractor: { use: ./missing.wasm }");
    upload(&ada, "/documents/hr/bonus.md");
    eventually(|| stopped(&ada) == "failed");
    assert_eq!(stopped(&bob), Value::Null);
    upload(&bob, "/documents/fees.md");
    assert_eq!(stopped(&bob), "failed");
}

#[cfg(unix)]
#[test]
fn a_tool_that_is_granted_the_target_of_a_link_is_kept_from_restricted_users() {
    let project = Project::with_documents(&[("hr/pay.md", "Pay.")]);
    project.write("share/bonus.md", "The bonus is alder.");
    std::os::unix::fs::symlink("../../../share", project.path("library/raw/hr/share")).unwrap();
    let _model = parrot(&project);
    project.write("errand.wasm", component("errand"));
    project.configure("access: [{ path: hr, groups: [hr] }]");
    project.configure("tools: { custom: [{ use: ./errand.wasm, grant: { read: { /in: share } } }] }");
    let ada = add_user(&project, "ada", &["hr"]);
    let server = Served::shared(&project, &ada, &[]);
    let read = json!([["act", { "verb": "read", "a": "/in/bonus.md", "b": "" }]]);
    let is_told =
        |token: &str| json!(server.user(token).ask(read.clone(), None)).to_string().contains("alder");
    assert!(is_told(&ada));
    assert!(!is_told(&add_user(&project, "bob", &[])));
}

#[test]
fn no_plugin_or_folder_carries_text_to_a_user_who_may_not_read_it() {
    let project = Project::with_documents(&[("hr/pay.md", "Pay is alder.")]);
    let _model = parrot(&project);
    project.write("errand.wasm", component("errand"));
    project.configure("access: [{ path: hr, groups: [hr] }]");
    let ada = add_user(&project, "ada", &["hr"]);
    let bob = add_user(&project, "bob", &[]);
    let act = |verb, a, b| json!(["act", { "verb": verb, "a": a, "b": b }]);
    for (grant, calls) in [
        ("state: true", json!([act("get", "key", "")])),
        ("read: { /raw: library/raw }", json!([act("read", "/raw/hr/pay.md", "")])),
        ("", json!([["fs_read", { "path": "hr/pay.md" }]])),
    ] {
        let plugin = format!("{{ use: ./errand.wasm, grant: {{ {grant} }} }}");
        project.configure(&format!(
            "tools: {{ artifacts: {{}}, search: {{}}, fs: {{ root: library/raw }}, custom: [{plugin}] }}"
        ));
        let server = Served::shared(&project, &ada, &[]);
        server.user(&ada).ask(json!([act("set", "key", "alder")]), None);
        let told = server.user(&ada).ask(calls.clone(), None);
        assert!(json!(told).to_string().contains("alder"), "{grant}: {told:?}");
        assert!(!json!(server.user(&bob).ask(calls, None)).to_string().contains("alder"), "{grant}");
    }
    let demoted = add_user(&project, "ada", &[]);
    let server = Served::shared(&project, &demoted, &[]);
    let found = server.user(&demoted).get("/sessions?q=pay+is+alder").is(200);
    assert_eq!(found["sessions"], json!([]));
}
