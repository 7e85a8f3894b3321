//! Who gets in, and with what.

use super::*;

#[test]
fn a_token_closes_all_but_a_bare_health_check() {
    let project = Project::new();
    project.write(".env", format!("\u{feff}REIGNER_SERVER_TOKEN={TOKEN}\r\n"));
    let server = Served::start(&project, &[]);
    for (path, route) in
        server.openapi["paths"].as_object().unwrap().iter().filter(|(path, _)| *path != "/health")
    {
        let (method, path) =
            (route.as_object().unwrap().keys().next().unwrap(), path.replace(['{', '}'], ""));
        let request = || server.request(&method.to_uppercase(), &path);
        server.send(request()).refuses(401, "REIGNER_SERVER_TOKEN");
        for wrong in ["Bearer open", "Bearer open-sesame2", "Bearer ", "Basic open-sesame", TOKEN] {
            server.send(request().header("authorization", wrong)).is(401);
        }
    }
    let refusal = server.request("POST", "/mcp").send().unwrap();
    assert_eq!(
        (refusal.status().as_u16(), &refusal.headers()["www-authenticate"]),
        (401, &"Bearer".parse().unwrap())
    );
    server.send(server.request("GET", "/sessions").header("authorization", "bearer  open-sesame")).is(200);

    assert_eq!(server.get("/health").is(200), json!({ "status": "ok" }));
    assert!(server.send(server.request("GET", "/health").bearer_auth(TOKEN)).is(200)["name"].is_string());
}

#[test]
fn it_refuses_to_start_with_what_it_cannot_serve_safely() {
    let project = Project::new();
    project
        .run(&["serve", "--http", "--host", "0.0.0.0", "--port", "0"])
        .exits(2)
        .says("REIGNER_SERVER_TOKEN");
    project.run(&["serve", "--http", "--allow-host", "*.example.com"]).exits(2).says("give one name");
    project.run(&["serve", "--http", "--model", "openai:gpt-5.5"]).exits(2).says("OPENAI_API_KEY");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    project.run(&["serve", "--http", "--port", &port]).exits(2).says("--port");
    project.with_env("REIGNER_SERVER_TOKEN", "sésame").run(&["serve", "--port", "0"]).exits(2).says("ASCII");
}

#[test]
fn another_sites_host_or_origin_is_refused_and_a_proxys_can_be_allowed() {
    let project = Project::new();
    let server = Served::start(&project, &["--allow-host", "https://Docs.Example.com/"]);
    let with = |name: &str, value: &str| server.send(server.request("GET", "/sessions").header(name, value));
    for host in ["localhost:1", "LOCALHOST", "[::1]:8000", "docs.example.com", "docs.example.com.:8000"] {
        with("host", host).is(200);
    }
    for host in ["other.example", "localhost.other.example", "127.0.0.1.other.example", "a.docs.example.com"]
    {
        with("host", host).refuses(403, "--allow-host");
    }
    with("host", "other.example@localhost").is(400);
    for origin in [&server.url, "https://docs.example.com"] {
        with("origin", origin).is(200);
    }
    for origin in ["https://other.example", "null", "http://127.0.0.1:1", "https://docs.example.com:8443"] {
        with("origin", origin).refuses(403, "origin");
    }
    let form =
        server.request("POST", "/run").header("origin", "https://other.example").body(r#"{"query":"Hi"}"#);
    server.send(form).is(403);
    server.send(server.request("GET", "/health").header("host", "other.example")).is(403);
    assert_eq!(server.get("/sessions").is(200), json!({ "sessions": [] }));
}

#[test]
fn a_bad_request_names_its_field_and_starts_nothing() {
    let project = Project::new();
    let server = Served::start(&project, &[]);
    for (body, place) in [
        (json!({}), json!(["body", "query"])),
        (json!({ "query": "" }), json!(["body", "query"])),
        (json!({ "query": " \n" }), json!(["body", "query"])),
        (json!({ "query": 7 }), json!(["body", "query"])),
        (json!({ "query": "Hi", "profile": "root" }), json!(["body", "profile"])),
        (json!({ "query": "Hi", "session_id": 7 }), json!(["body", "session_id"])),
        (json!(["Hi"]), json!(["body"])),
    ] {
        assert_eq!(server.post("/run", body).is(422)["detail"][0]["loc"], place);
    }
    for body in [&b"{\"query\":"[..], b"{\"query\":\"caf\xe9\"}"] {
        server.send(server.request("POST", "/run").body(body)).refuses(422, "not JSON in UTF-8");
    }
    for id in ["nobody", "../../reigner", "", &"x".repeat(5000)] {
        server.post("/run", json!({ "query": "Hi", "session_id": id })).refuses(404, "not found");
    }
    server.get("/run").is(405);
    server.post("/health", json!({})).is(405);
    server.get("/nowhere").refuses(404, "/openapi.json");
    assert_eq!(server.get("/sessions").is(200), json!({ "sessions": [] }));

    // As `curl -d @file` sends what Notepad saved.
    let saved =
        "\u{feff}{\"query\": \"Hi\", \"profile\": \"Read_Only\", \"session_id\": null, \"state\": {}}\r\n";
    assert!(
        server.request("POST", "/run").body(saved).send().unwrap().text().unwrap().contains("final_answer")
    );
}

#[test]
fn a_body_that_is_too_large_or_too_slow_is_refused() {
    let project = Project::new();
    let server = Served::start(&project, &["--client-timeout", "1"]);
    let head = "POST /run HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n";
    let over = (1 << 20) + 1;
    assert!(server.raw(&format!("{head}Content-Length: {over}\r\n\r\n")).starts_with("HTTP/1.1 413"));
    let all_at_once = format!("{head}Content-Length: {}\r\n\r\n{}", 16 * over, " ".repeat(16 * over));
    assert!(server.raw(&all_at_once).starts_with("HTTP/1.1 413"));
    let chunked = format!("{head}Transfer-Encoding: chunked\r\n\r\n{over:x}\r\n{}", " ".repeat(over));
    assert!(server.raw(&chunked).starts_with("HTTP/1.1 413"));
    assert!(server.raw(&format!("{head}Content-Length: 20\r\n\r\n{{")).starts_with("HTTP/1.1 408"));
    assert_eq!(server.raw(head), "", "half a head is dropped");
    assert_eq!(server.raw(""), "", "and so is silence");
    server.get("/health").is(200);
}

#[test]
fn the_profile_caps_new_and_resumed_sessions() {
    let project = Project::new();
    project.write("repo/a.txt", "a");
    project.configure("tools: { fs: { root: repo, write_enabled: true } }");
    let model = ScriptedModel::with(|request| {
        let last = request["messages"].as_array().unwrap().last().unwrap();
        if last["role"] == "user" {
            call("fs_write", json!({ "path": last["content"], "content": "written" }))
        } else {
            say("Done.")
        }
    });
    project.use_model(&model);
    let wrote = |server: &Served, body: Value| {
        let file = project.path("repo").join(body["query"].as_str().unwrap());
        assert_eq!(types(&server.ask(body)), ["user_query", "tool_call", "tool_result", "final_answer"]);
        file.exists()
    };
    let full = Served::start(&project, &[]);
    assert!(wrote(&full, json!({ "query": "first" })));
    let id = id_of(&full.get("/sessions").is(200)["sessions"][0]);
    assert!(!wrote(&full, json!({ "query": "second", "session_id": id, "profile": "read_only" })));
    assert!(wrote(&full, json!({ "query": "third", "session_id": id })));

    let capped = Served::start(&project, &["--profile", "read_only"]);
    assert!(!wrote(&capped, json!({ "query": "fourth" })));
    assert!(!wrote(&capped, json!({ "query": "fifth", "session_id": id })));
    assert!(!wrote(&capped, json!({ "query": "sixth", "profile": "eval" })));
    capped.post("/run", json!({ "query": "seventh", "profile": "full" })).refuses(403, "read_only");
}
