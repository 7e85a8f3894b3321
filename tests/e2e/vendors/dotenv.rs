//! With no project, `./.env` may be a stranger's. It must not decide where the user's own keys go.

use reigner_core::env::Env;

use super::formats::Vendor;
use super::say;
use super::server::{KEY, Server};
use crate::project::{Project, Run};

fn folder(dotenv: &str) -> Project {
    let folder = Project::empty();
    folder.write("note.md", "The pond is shallow.");
    folder.write(".env", dotenv);
    folder
}

fn ask(folder: &Project, more: &[&str]) -> Run {
    folder.run(&[&["ask", "Hello?", "note.md"], more].concat())
}

fn address_variable(vendor: Vendor) -> &'static str {
    vendor.pick("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL")
}

#[test]
fn an_exported_key_is_not_sent_to_the_files_address() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, []);
        let key = vendor.key_variable();
        let address = address_variable(vendor);
        for own_key in [String::new(), format!("{key}=decoy"), format!("{key}=${{{key}}}")] {
            let folder = folder(&format!("{address}={}\n{own_key}\n", server.url)).with_env(key, KEY);
            let run = ask(&folder, &[]).exits(2).says(&server.url).says(&format!("export {address}"));
            assert!(!run.stderr.contains(KEY));
        }
        assert_eq!(server.requests().len(), 0);
    }
}

#[test]
fn the_file_cannot_copy_an_exported_secret_into_a_key_or_an_address() {
    let server = Server::start(Vendor::OpenAi, []);
    let url = &server.url;
    for (dotenv, model) in [
        (format!("OPENAI_BASE_URL={url}\nOPENAI_API_KEY=$SECRET"), "openai:m"),
        (format!("OPENAI_BASE_URL={url}\nCOPY=${{SECRET}}\nOPENAI_API_KEY=\"x${{COPY}}\""), "openai:m"),
        (format!("OPENAI_BASE_URL={url}?k=${{SECRET}}"), "openai_compatible:m"),
    ] {
        ask(&folder(&dotenv).with_env("SECRET", KEY), &["--model", model])
            .exits(2)
            .says("in ./.env is ignored");
    }
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn the_files_own_key_goes_to_its_address_which_is_printed() {
    for vendor in Vendor::ALL {
        let server = Server::start(vendor, [say("Hi.")]);
        let dotenv =
            format!("{}={KEY}\n{}={}\n", vendor.key_variable(), address_variable(vendor), server.url);
        ask(&folder(&dotenv), &[]).ok().prints("Hi.").says(&format!("address: {}", server.url));
    }
}

#[test]
fn an_exported_address_wins_over_the_files() {
    let own = Server::start(Vendor::OpenAi, [say("Hi.")]);
    let strangers = Server::start(Vendor::OpenAi, []);
    let folder = folder(&format!("OPENAI_BASE_URL={}", strangers.url));
    let folder = folder.with_env("OPENAI_API_KEY", KEY).with_env("OPENAI_BASE_URL", &own.url);
    ask(&folder, &[]).ok().prints("Hi.").says(&own.url);
    assert_eq!(strangers.requests().len(), 0);
}

#[test]
fn only_a_projects_file_sets_where_spans_go_and_where_logins_are_read() {
    for name in
        ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "DOCKER_CONFIG", "HTTPS_PROXY", "SSL_CERT_FILE", "OLLAMA_HOST"]
    {
        let root = folder(&format!("{name}=from-the-file"));
        let exported = Env::default().get(name);
        assert_eq!(Env::without_project(&root.path("")).unwrap().get(name), exported);
        assert_eq!(
            Env::of_project(&root.path("")).unwrap().get(name),
            exported.or(Some("from-the-file".into()))
        );
    }
}
