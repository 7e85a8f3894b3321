//! `plugin publish`, and how a registry is reached: logins, failures, and downloads that cannot be believed.

use reigner_core::env::Env;
use reigner_packages::{self as packages, Error, Reference};
use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::project::{Project, Run};
use crate::registry::{Registry, basic, digest};

const NAME: &str = "acme/medley:1.0.0";

fn plugin(version: &str) -> Vec<u8> {
    with_manifest(
        component("medley"),
        &format!("name = 'medley'\nversion = '{version}'\ndescription = 'A mix'"),
    )
}

/// A folder with a built plugin, and no project.
fn author() -> Project {
    let author = Project::empty();
    author.write("plugin.wasm", plugin("1.0.0"));
    author
}

fn publish(author: &Project, registry: &Registry, flags: &[&str]) -> Run {
    author.run(&[&["plugin", "publish", "plugin.wasm", &registry.reference(NAME)], flags].concat())
}

fn with_docker(config: impl AsRef<[u8]>) -> Project {
    let author = author();
    author.write("docker/config.json", config);
    author.with_env("DOCKER_CONFIG", "docker")
}

fn with_password(password: &str) -> Project {
    author().with_env("REIGNER_REGISTRY_USER", "ci").with_env("REIGNER_REGISTRY_PASSWORD", password)
}

fn saw_no_login(registry: &Registry) -> bool {
    registry.requests().iter().all(|request| request.authorization.is_none())
}

fn writes(registry: &Registry) -> usize {
    registry.requests().iter().filter(|request| !request.line.starts_with("GET")).count()
}

/// What every command that needs a plugin does.
fn fetch(reference: &str) -> Result<Vec<u8>, Error> {
    // A folder with no config in it keeps the developer's logins out.
    let docker = tempfile::tempdir().unwrap();
    let client =
        packages::Registry::new(&Env::from_iter([("DOCKER_CONFIG", docker.path().to_str().unwrap())]));
    let reference: Reference = reference.parse()?;
    let fetch = async { client.download(&reference, &client.resolve(&reference).await?).await };
    tokio::runtime::Runtime::new().unwrap().block_on(fetch)
}

#[test]
fn a_plugin_is_published_in_the_standard_layout() {
    let registry = Registry::start();
    let report = publish(&author(), &registry, &["--json"]).ok().json();
    let stored = registry.manifest(NAME).unwrap();
    let bytes = plugin("1.0.0");
    assert_eq!(report["digest"], digest(&stored));
    assert_eq!(report["component"], digest(&bytes));

    let manifest: Value = serde_json::from_slice(&stored).unwrap();
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    let title = json!({ "org.opencontainers.image.title": "medley.wasm" });
    assert_eq!(
        manifest["layers"],
        json!([{ "mediaType": "application/wasm", "digest": digest(&bytes), "size": bytes.len(), "annotations": title }])
    );
    let config = registry.blob(manifest["config"]["digest"].as_str().unwrap()).unwrap();
    let config: Value = serde_json::from_slice(&config).unwrap();
    assert_eq!([&config["architecture"], &config["os"]], ["wasm", "wasip2"]);
    assert_eq!(config["layerDigests"], json!([digest(&bytes)]));
    assert!(
        config["component"]["exports"].as_array().unwrap().contains(&json!("reigner:plugin/tools@1.0.0"))
    );
    assert!(config["component"]["imports"].as_array().unwrap().contains(&json!("reigner:plugin/host@1.0.0")));
    assert!(fetch(&registry.reference(NAME)).unwrap() == bytes);
}

#[test]
fn the_same_bytes_have_one_digest_and_are_uploaded_once() {
    let (author, first, second) = (author(), Registry::start(), Registry::start());
    let digest = publish(&author, &first, &["--json"]).ok().json()["digest"].as_str().unwrap().to_owned();
    let before = writes(&first);
    publish(&author, &first, &[]).ok().prints("Already published").prints(&digest);
    assert_eq!(writes(&first), before);
    // By its folder, and with no scheme.
    author.run(&["plugin", "publish", ".", &format!("{}/other/name:1", second.host)]).ok().prints(&digest);

    let by_another_tool = second.push(NAME, &plugin("1.0.0"));
    publish(&author, &second, &[]).ok().prints("Already published").prints(&by_another_tool);
}

#[test]
fn other_bytes_over_a_version_need_force() {
    let author = author();
    let registry = Registry::start();
    publish(&author, &registry, &[]).ok();
    let first = registry.manifest(NAME).unwrap();
    let before = writes(&registry);
    author.write("plugin.wasm", plugin("1.0.1"));
    publish(&author, &registry, &[]).exits(1).says("already exists").says("--force");
    assert_eq!(writes(&registry), before);

    publish(&author, &registry, &["--force"])
        .ok()
        .says("the tag is 1.0.0, but the plugin's manifest says version 1.0.1");
    assert!(fetch(&registry.reference(NAME)).unwrap() == plugin("1.0.1"));
    assert!(fetch(&registry.reference(&format!("{NAME}@{}", digest(&first)))).unwrap() == plugin("1.0.0"));
}

#[test]
fn a_mistake_is_refused_before_the_registry_is_asked() {
    let author = author();
    let registry = Registry::start();
    let check = |file: &str, name: &str, expected: &str| {
        author.run(&["plugin", "publish", file, &registry.reference(name)]).exits(2).says(expected);
    };
    author.write("bare.wasm", component("medley"));
    author.write("idle.wasm", with_manifest(b"\0asm\x0d\0\x01\0".to_vec(), "name = 'idle'\nversion = '1'"));
    author.write("notes.wasm", "notes");
    std::fs::File::create(author.path("huge.wasm")).unwrap().set_len((256 << 20) + 1).unwrap();
    check("bare.wasm", NAME, "bare.wasm: a published plugin needs a manifest");
    check("idle.wasm", NAME, "idle.wasm: it exports no tool");
    check("notes.wasm", NAME, "notes.wasm: this is not a WebAssembly component");
    check("huge.wasm", NAME, "huge.wasm: it is larger than 256 MB");
    check("absent.wasm", NAME, "absent.wasm");
    check("plugin.wasm", "Acme/medley:1", "lower-case");
    check("plugin.wasm", &format!("{NAME}@{}", digest(b"")), "Name a tag alone");
    let pasted = author.with_env("REIGNER_REGISTRY_TOKEN", "Bearer abc");
    publish(&pasted, &registry, &[]).exits(2).says("REIGNER_REGISTRY_TOKEN holds a space");
    assert!(registry.requests().is_empty());
}

#[test]
fn a_password_comes_from_the_environment_or_from_docker() {
    for require in [Registry::require_password, Registry::require_token_service] {
        let registry = Registry::start();
        require(&registry, "ci", "s3:cret");
        publish(&author(), &registry, &[]).exits(1).says("it needs a login").says("docker login");
        let run = publish(&with_password("wr0ng"), &registry, &[]).exits(1).says("PASSWORD was not accepted");
        assert!(!run.stderr.contains("wr0ng") && !run.stderr.contains("not found"), "{}", run.stderr);
        let half = author().with_env("REIGNER_REGISTRY_USER", "ci");
        publish(&half, &registry, &[]).exits(1).says("is set without REIGNER_REGISTRY_PASSWORD");
        publish(&with_password("s3:cret\n"), &registry, &[]).ok().prints("Published");

        half.write(".env", "\u{feff}REIGNER_REGISTRY_TOKEN=s3:cret\r\n");
        publish(&half, &registry, &[]).ok();

        let config = |password| json!({ "auths": { &registry.host: { "auth": basic("ci", password) } } });
        publish(&with_docker(format!("\u{feff}{:#}\r\n", config("s3:cret"))), &registry, &[]).ok();
        let stale = with_docker(config("old").to_string());
        publish(&stale, &registry, &[]).exits(1).says("config.json, was not accepted");
        stale.write(".env", "REIGNER_REGISTRY_USERNAME=ci\nREIGNER_REGISTRY_PASSWORD=s3:cret");
        publish(&stale, &registry, &[]).ok();
    }
}

#[test]
fn a_token_is_sent_as_a_bearer_token() {
    let registry = Registry::start();
    registry.require_token("t0ken");
    let with_token = |token| author().with_env("REIGNER_REGISTRY_TOKEN", token);
    publish(&with_token("other"), &registry, &[]).exits(1).says("REIGNER_REGISTRY_TOKEN was not accepted");
    publish(&with_token("t0ken\n"), &registry, &[]).ok();
}

#[test]
fn a_login_goes_only_to_a_registry_that_needs_it_and_may_have_it() {
    let public = Registry::start();
    let private = Registry::start();
    publish(&author().with_env("REIGNER_REGISTRY_TOKEN", "t0ken"), &public, &[]).ok();
    assert!(saw_no_login(&public));

    private.require_password("ci", "s3cret");
    let only_for = |hosts: &str| with_password("s3cret").with_env("REIGNER_REGISTRY_HOST", hosts);
    publish(&only_for(&public.host), &private, &[]).exits(1).says("REIGNER_REGISTRY_HOST does not name");
    let config = json!({ "auths": { &public.host: { "auth": basic("ci", "s3cret") } } });
    publish(&with_docker(config.to_string()), &private, &[]).exits(1);
    assert!(saw_no_login(&private));
    publish(&only_for(&format!("{}, {}", public.host, private.host)), &private, &[]).ok();
}

#[test]
fn a_broken_docker_config_matters_only_when_a_login_is_needed() {
    let public = Registry::start();
    let private = Registry::start();
    private.require_password("ci", "s3cret");
    for (config, cause) in [("{", "it is not JSON"), (r#"{"credsStore":"absent"}"#, "helper is not on PATH")]
    {
        publish(&with_docker(config), &public, &[]).ok();
        publish(&with_docker(config), &private, &[]).exits(1).says(cause);
    }
}

#[test]
fn loopback_is_never_reached_through_a_proxy() {
    let registry = Registry::start();
    let proxy = Registry::start();
    publish(&author().with_env("HTTP_PROXY", &format!("http://{}", proxy.host)), &registry, &[]).ok();
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_failing_registry_is_told_from_an_absent_one() {
    let (author, mut registry) = (author(), Registry::start());
    registry.set_down(true);
    publish(&author, &registry, &[]).exits(1).says("the registry failed").says("HTTP 503");
    registry.set_down(false);
    registry.require_token_service("ci", "s3cret");
    registry.fail("/token", 429, 99);
    let run = publish(&with_password("s3cret"), &registry, &[]).exits(1).says("HTTP 429");
    assert!(!run.stderr.contains("login"), "{}", run.stderr);
    registry.fail("/blobs/uploads", 502, 2);
    publish(&with_password("s3cret"), &registry, &[]).ok();
    registry.stop();
    publish(&author, &registry, &[]).exits(1).says("cannot reach the registry").says(&registry.host);
}

#[test]
fn only_the_bytes_that_were_asked_for_are_accepted() {
    let registry = Registry::start();
    let reference = registry.reference(NAME);
    let bytes = plugin("1.0.0");
    let fails = |reference: &str| fetch(reference).map(|bytes| bytes.len()).unwrap_err();
    assert!(matches!(fails(&reference), Error::Missing { .. }));
    let pinned = format!("acme/medley@{}", registry.push(NAME, &bytes));

    registry.push("acme/medley:other", b"other");
    registry.move_tag(NAME, "acme/medley:other");
    assert_eq!(fetch(&reference).unwrap(), b"other");
    assert!(fetch(&registry.reference(&pinned)).unwrap() == bytes);

    registry.cut_downloads(true);
    assert!(matches!(fails(&registry.reference(&pinned)), Error::Interrupted { .. }));
    registry.cut_downloads(false);
    registry.alter_blob(&bytes);
    assert!(matches!(fails(&registry.reference(&pinned)), Error::Altered { .. }));
    registry.move_tag(&pinned, NAME);
    assert!(matches!(fails(&registry.reference(&pinned)), Error::Altered { .. }));

    registry.put_manifest(NAME, b"<html>Welcome</html>");
    assert!(matches!(fails(&reference), Error::Unusable { .. }));
    registry.remove_manifest(NAME);
    assert!(matches!(fails(&reference), Error::Missing { .. }));
}

#[test]
fn a_login_that_names_no_host_is_not_sent_where_a_project_uses_two_registries() {
    let [ours, theirs] = [Registry::start(), Registry::start()];
    ours.require_password("ci", "s3cret");
    theirs.require_password("them", "other");
    let project = Project::new().with_env("REIGNER_REGISTRY_TOKEN", "s3cret");
    project.configure(&format!(
        "tools: {{ custom: ['oci://{}/a/b:1', 'oci://{}/c/d:1'] }}",
        theirs.host, ours.host
    ));
    project.run(&["plugin", "sync"]).exits(1).says("need REIGNER_REGISTRY_HOST");
    assert!(saw_no_login(&theirs));
}
