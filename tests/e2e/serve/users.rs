//! Users, the record and budgets. OpenID Connect is in `tests/interop/test_oidc.py`.

use super::*;
use crate::frozen::files;

const FEES: (&str, &str) = ("fees.md", "Membership costs $48 a year.\n");

fn add(project: &Project, name: &str, flags: &[&str]) -> String {
    let added = project.run(&[&["user", "add", name, "--json"], flags].concat()).ok().json();
    added["token"].as_str().unwrap().to_owned()
}

fn record(project: &Project, flags: &[&str]) -> Vec<Value> {
    let printed = project.run(&[&["record"], flags].concat()).ok().stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Served {
    #[track_caller]
    fn me(&self, token: &str) -> Reply {
        self.send(self.request("GET", "/me").bearer_auth(token))
    }

    /// The status, and the whole body.
    fn question(&self, token: &str, query: &str) -> (u16, String) {
        let reply =
            self.request("POST", "/run").bearer_auth(token).json(&json!({ "query": query })).send().unwrap();
        (reply.status().as_u16(), reply.text().unwrap())
    }
}

#[test]
fn a_running_server_follows_the_users_and_no_removal_opens_it() {
    let project = Project::new();
    let open = Served::start(&project, &[]);
    assert_eq!(open.get("/me").is(200), json!({ "user": null }));
    let users_only = Served::start(&project, &["--users-only"]);
    assert_eq!(users_only.question(TOKEN, "Hi").0, 401);
    project.write(".env", format!("REIGNER_SERVER_TOKEN={TOKEN}"));
    let with_token = Served::start(&project, &[]);
    with_token.me(TOKEN).is(200);
    assert!(!project.path(".reigner/team").exists());

    let zoe = add(&project, " Zoë O'Neil ", &["--group", "hr, admins"]);
    let bob = add(&project, "bob", &[]);
    for server in [&open, &with_token] {
        server.get("/me").is(401);
        server.me(TOKEN).is(401);
        let me = server.me(&zoe).is(200);
        assert_eq!(
            me["user"],
            json!({ "id": "Zoë O'Neil", "name": "Zoë O'Neil", "groups": ["admins", "hr"] })
        );
        assert_eq!(me["is_admin"], true);
        assert_eq!(server.me(&bob).is(200)["is_admin"], false);
    }
    let listed = project.run(&["user", "list", "--json"]).ok().json();
    assert_eq!(listed["users"][1]["name"], "bob");
    for (name, cause) in [("BOB", "already"), (" ", "printable"), ("a\u{1b}[2J", "printable"), ("a#b", "#")] {
        project.run(&["user", "add", name]).exits(2).says(cause);
    }
    project.run(&["user", "remove", "nobody"]).exits(2).says("no user `nobody`");
    project.run(&["user", "reset"]).exits(2).says("still has users");

    project.run(&["user", "remove", "Bob"]).ok();
    open.me(&bob).is(401);
    open.me(&zoe).is(200);
    project.run(&["user", "remove", "Zoë O'Neil"]).ok();
    let restarted = Served::start(&project, &[]);
    assert_eq!(restarted.question(TOKEN, "Hi").0, 401);
    project.run(&["user", "reset"]).ok();
    for token in [&zoe, TOKEN] {
        open.me(token).is(401);
        with_token.me(token).is(401);
    }
    Served::start(&project, &[]).me(TOKEN).is(200);
}

#[test]
fn it_refuses_to_start_with_rules_or_a_budget_that_it_cannot_keep() {
    let project = Project::new().with_env("REIGNER_SERVER_TOKEN", TOKEN);
    project.use_model(&ScriptedModel::start([]));
    let oidc = "client_id: a, public_url: 'http://localhost'";
    for (block, cause) in [
        ("server: { daily_budget: { cost_usd: 5 } }".to_owned(), "models.yaml"),
        ("server: { daily_budget: { cost_usd: -1 } }".to_owned(), "above 0"),
        (format!("server: {{ oidc: {{ issuer: 'http://login.invalid', {oidc} }} }}"), "server.oidc.issuer"),
        (
            format!("server: {{ oidc: {{ issuer: 'http://localhost', client_secret_env: UNSET, {oidc} }} }}"),
            "UNSET",
        ),
        ("server: {}\naccess: [{ path: 'hr/**', groups: [hr] }]".to_owned(), "rules and no users"),
    ] {
        project.configure(&block);
        project.run(&["serve", "--http", "--port", "0"]).exits(2).says(cause);
    }
    project.run(&["user", "add", "ann", "--group", "HR"]).ok().says("no `access` rule names the group `HR`");
    project.run(&["user", "remove", "ann"]).ok();
    project.run(&["serve", "--http", "--port", "0"]).exits(2).says("rules and no users");
}

#[test]
fn the_record_says_who_did_what_and_only_its_owner_reads_it() {
    let project = Project::with_documents(&[FEES]);
    let ann = add(&project, "ann", &[]);
    let bob = add(&project, "bob", &[]);
    let server = Served::shared(&project, &ann, &["--allow-upload"]);
    let question = "What does membership cost?\n{\"user\": \"bob\"}";
    assert!(server.question(&ann, question).1.contains("$48"));
    server.send(server.request("PUT", "/documents/new.md").bearer_auth(&bob).body("New.")).is(201);
    server.send(server.request("DELETE", "/documents/new.md").bearer_auth(&bob)).is(200);

    let lines = record(&project, &[]);
    let said = |line: &Value| {
        let what = ["question", "documents", "document"].iter().find_map(|key| line.get(key));
        json!([line["user"], line["action"], what])
    };
    assert_eq!(
        lines.iter().map(said).collect::<Value>(),
        json!([
            ["ann", "ask", question],
            ["ann", "shown", ["fees.md"]],
            ["bob", "upload", "new.md"],
            ["bob", "remove", "new.md"]
        ])
    );
    assert_eq!(record(&project, &["--user", "BOB", "--since", "2020-1-1"]), lines[2..]);
    assert_eq!(record(&project, &["--since", "9999-01-01"]), lines[..0]);
    project.run(&["record", "--since", "01-02-03"]).exits(2).says("year, month and day");

    let git = |args: &[&str]| {
        let done =
            std::process::Command::new("git").args(args).current_dir(project.path("")).output().unwrap();
        assert!(done.status.success());
        String::from_utf8(done.stdout).unwrap()
    };
    git(&["init"]);
    let staged = git(&["add", "--dry-run", "."]);
    assert!(staged.contains("reigner.yaml") && !staged.contains("team"), "{staged}");
    project.configure("tools: { fs: { root: . } }");
    for (path, content) in files(&project.path(".reigner/team")) {
        assert!(!String::from_utf8_lossy(&content).contains(&ann[8..]));
        let path = std::path::Path::new(".reigner/team").join(path);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(project.path("").join(&path).metadata().unwrap().mode() & 0o077, 0);
        }
        if path.extension().is_some() {
            project.tool("fs_read", json!({ "path": path })).exits(1);
        }
    }
    project.tool("fs_read", json!({ "path": "reigner.yaml" })).ok();
    project.configure("plugins: [{ use: metrics, grant: { read: { /team: .reigner/team/record } } }]");
    project.chat("Hi").exits(2).says(".reigner");
}

#[test]
fn a_budget_binds_parallel_runs_on_two_servers_and_outlasts_a_crash() {
    let project = Project::new();
    let model = ScriptedModel::with(|_| {
        // Long enough for the runs to overlap.
        std::thread::sleep(Duration::from_millis(30));
        say("Hello.")
    });
    project.use_model(&model);
    // Each call costs a dollar.
    project.write("models.yaml", "models: { scripted: { price: { input: 10000, output: 0 } } }");
    for (name, budget, calls) in [("ann", "runs: 3", 3..=3), ("bob", "cost_usd: 2.5", 3..=4)] {
        project.configure(&format!("server: {{ daily_budget: {{ {budget} }} }}"));
        let token = add(&project, name, &[]);
        let before = model.requests().len();
        let servers = [(); 2].map(|()| Served::shared(&project, &token, &[]));
        let replies: Vec<_> = std::thread::scope(|scope| {
            let asking =
                servers.iter().cycle().take(16).map(|server| scope.spawn(|| server.question(&token, "Hi")));
            asking.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap().1).collect()
        });
        let called = model.requests().len() - before;
        assert!(calls.contains(&called), "{budget}: {called} calls");
        assert_eq!(replies.iter().filter(|reply| reply.contains("daily budget")).count(), 16 - called);
        drop(servers);

        let day = project.path(&format!(".reigner/team/record/{}.jsonl", chrono::Utc::now().date_naive()));
        std::fs::File::options().append(true).open(day).unwrap().write_all(b"{\"version\":1,\"ts").unwrap();
        let server = Served::shared(&project, &token, &[]);
        let again = server.request("POST", "/run").bearer_auth(&token).json(&json!({ "query": "Hi" }));
        assert_eq!(server.send(again).is(429)["over_budget"], true);
        assert_eq!(server.me(&token).is(200)["spent_today"]["cost_usd"], called as f64);
        let other = add(&project, &format!("not {name}"), &[]);
        assert!(server.question(&other, "Hi").1.contains("Hello."));
        assert_eq!(server.me(&other).is(200)["spent_today"], json!({ "runs": 1, "cost_usd": 1.0 }));
    }
}
