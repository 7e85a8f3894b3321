//! The trait `Store`, called directly, and the connection to PostgreSQL beneath it.

use std::time::{Duration, SystemTime};

use reigner_cluster::postgres::{Postgres, PostgresStore};
use reigner_library::Error;
use reigner_library::store::{
    Claim, FolderStore, NewRawFile, RawStatus, Store, StoredFile, UnreadFile, UnreadStatus,
};
use serde_json::json;
use tempfile::TempDir;

use super::relay::{Link, Relay};
use super::{Backend, POSTGRES, variable};
use crate::guests::component;

on_both!(entities_are_replaced_whole_and_found_by_prefix, a_reader_sees_one_version_while_one_writer_works);

fn postgres(url: &str, project: &str) -> Postgres {
    Postgres::new(url, project, Duration::from_secs(4)).unwrap()
}

/// An empty store. The folder holds it, or its cache.
fn store(backend: Backend) -> (Box<dyn Store>, TempDir) {
    let folder = TempDir::new().unwrap();
    let root = folder.path().join("store");
    let store: Box<dyn Store> = match backend {
        Backend::Files => Box::new(FolderStore::new(root, 2)),
        Backend::Cluster => {
            Box::new(PostgresStore::new(postgres(&variable(POSTGRES), &root.to_string_lossy()), 2, root))
        }
    };
    (store, folder)
}

fn files(files: &[(&str, &[u8])]) -> Vec<StoredFile> {
    files
        .iter()
        .map(|(name, content)| StoredFile { name: (*name).into(), content: content.to_vec() })
        .collect()
}

/// The URL of a new, empty database.
fn new_database() -> String {
    new_database_with("")
}

fn new_database_with(options: &str) -> String {
    let name = format!("test_{}", uuid::Uuid::new_v4().simple());
    let server = postgres(&variable(POSTGRES), "");
    server.connection().unwrap().batch(&format!("CREATE DATABASE {name} {options}")).unwrap();
    variable(POSTGRES).replace("/postgres?", &format!("/{name}?"))
}

fn entities_are_replaced_whole_and_found_by_prefix(backend: Backend) {
    let (store, _folder) = store(backend);
    let (neighbour, _its_folder) = self::store(backend);
    let mut revisions = vec![store.revision().unwrap()];
    let mut change = |change: &dyn Fn(&dyn reigner_library::store::StoreWriter)| {
        let writer = store.lock().unwrap();
        change(&*writer);
        writer.commit().unwrap();
        drop(writer);
        let revision = store.revision().unwrap();
        assert!(!revisions.contains(&revision));
        revisions.push(revision);
    };
    change(&|writer| {
        for id in ["a/v2", "a/v1", "a-b/v1", "a0/v1", "a%/v1", "é'/v1"] {
            writer.put(id, &files(&[("source.md", b"\0\xff\r\n"), ("sections/one", b"")])).unwrap();
        }
    });
    assert_eq!(store.ids("").unwrap(), ["a%/v1", "a-b/v1", "a/v1", "a/v2", "a0/v1", "é'/v1"]);
    for (prefix, ids) in [("a", &["a/v1", "a/v2"][..]), ("a%", &["a%/v1"]), ("a/v1", &["a/v1"]), ("a/v", &[])]
    {
        assert_eq!(store.ids(prefix).unwrap(), ids);
    }
    assert_eq!(store.files("a/v1").unwrap(), ["sections/one", "source.md"]);
    assert_eq!(store.read("é'/v1/source.md").unwrap().unwrap(), b"\0\xff\r\n");
    assert!(store.is_file("a/v1/sections/one").unwrap());
    for path in ["a", "a/v1", "a/v1/sections", "a/v1/none", "b/v1/source.md"] {
        assert!(!store.is_file(path).unwrap() && store.read(path).unwrap().is_none(), "{path}");
    }
    assert!(neighbour.states().unwrap().is_empty() && neighbour.read("a/v1/source.md").unwrap().is_none());

    let first = store.state("a/v1").unwrap().unwrap();
    let cached = store.cache_folder("a/v1").unwrap().join("page.png");
    std::fs::write(&cached, "old").unwrap();
    change(&|writer| writer.set_withdrawn("a/v1", true).unwrap());
    assert_eq!(store.withdrawn(&store.ids("").unwrap()).unwrap(), ["a/v1"]);
    assert!(store.states().unwrap()["a/v1"].stamp == first.stamp && cached.exists());

    change(&|writer| writer.put("a/v1", &files(&[("source.md", b"new")])).unwrap());
    let second = store.state("a/v1").unwrap().unwrap();
    assert!(second.stamp != first.stamp && !second.is_withdrawn && !cached.exists());
    assert_eq!(store.files("a/v1").unwrap(), ["source.md"]);

    change(&|writer| ["a/v1", "none/v1"].into_iter().for_each(|id| writer.remove(id).unwrap()));
    assert!(store.state("a/v1").unwrap().is_none() && store.cache_folder("a/v1").is_none());
    let unread = [UnreadFile {
        file: "raw/x.pdf".into(),
        name: "x.pdf".into(),
        status: UnreadStatus::Partial,
        reason: "a NUL, \0, in page 2".into(),
        pages: vec![2],
        url_list: None,
    }];
    change(&|writer| writer.set_unread(&unread).unwrap());
    assert_eq!(store.unread().unwrap(), unread);
}

fn a_reader_sees_one_version_while_one_writer_works(backend: Backend) {
    let (store, _folder) = store(backend);
    let writer = store.lock().unwrap();
    assert!(store.is_being_written().unwrap() && matches!(store.lock(), Err(Error::Locked(_))));
    let put = |version: u8| {
        writer.put("a/v1", &files(&[("source.md", &[version; 50_000])])).unwrap();
        assert_eq!(writer.commit().unwrap(), ["a/v1"]);
    };
    put(0);
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| (1..20).for_each(put));
        while !writing.is_finished() {
            let bytes = store.read("a/v1/source.md").unwrap().unwrap();
            assert!(bytes == [bytes[0]; 50_000]);
        }
    });
    drop(writer);
    assert!(!store.is_being_written().unwrap());
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_claim_ends_with_its_writer_and_raw_files_come_back_whole() {
    let (store, _folder) = store(Backend::Cluster);
    let first = store.join().unwrap();
    let second = store.join().unwrap();
    assert!(first.try_claim(Claim::Entity("a/v1")).unwrap());
    assert!(
        !second.try_claim(Claim::Entity("a/v1")).unwrap() && second.try_claim(Claim::Entity("b/v1")).unwrap()
    );
    drop(first);
    assert!(second.try_claim(Claim::Entity("a/v1")).unwrap());

    let shared = store.shared().unwrap();
    let put = |file, mut content: &[u8], may_replace| {
        let modified = SystemTime::now();
        shared
            .put_raw(NewRawFile { file, content: &mut content, modified, is_waiting: true, may_replace })
            .unwrap()
    };
    let read = |file| {
        let mut bytes = Vec::new();
        shared.read_raw(file, &mut bytes).unwrap().then_some(bytes)
    };
    let large = (0..=250).collect::<Vec<u8>>().repeat(9000);
    assert!(!put("raw/cafe\u{301}.pdf", &large, false) && put("raw/café.pdf", b"other", false));
    assert!(read("raw/café.pdf") == Some(large));
    assert!(put("raw/café.pdf", b"", true) && read("raw/café.pdf") == Some(Vec::new()));
    shared.end_wait(&shared.waiting().unwrap()[0]).unwrap();
    assert!(shared.waiting().unwrap().is_empty());
    shared.remove_raw("raw/café.pdf").unwrap();
    assert!(
        read("raw/café.pdf").is_none() && shared.raw_files("raw").unwrap()[0].status == RawStatus::Removed
    );
    shared.erase_raw("raw/café.pdf").unwrap();
    assert!(shared.raw_files("").unwrap().is_empty());
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn several_processes_migrate_at_once_and_a_later_schema_is_refused() {
    let url = new_database();
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| postgres(&url, "").connection().map(drop).unwrap());
        }
    });
    let upgrade = "INSERT INTO reigner_migrations (version) VALUES (999)";
    postgres(&url, "").connection().unwrap().batch(upgrade).unwrap();
    let refusal = postgres(&url, "").connection().err().unwrap().to_string();
    assert!(refusal.contains("version 999, from a later release"), "{refusal}");
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn tls_and_passwords_are_checked_and_no_error_has_the_password() {
    let password = variable("TEST_PASSWORD");
    let named = variable("TEST_POSTGRES_TLS_URL").replace("?sslmode=require", "?");
    let numeric = named.replace("@localhost", "@127.0.0.1");
    let authority = variable("TEST_CA_FILE");
    let cases = [
        (format!("{named}sslmode=disable"), "plain"),
        (named.clone(), "encrypted"),
        (format!("{numeric}sslmode=require"), "encrypted"),
        (format!("{named}sslmode=verify-full&sslrootcert={authority}"), "encrypted"),
        (format!("{numeric}sslmode=verify-ca&sslrootcert={authority}"), "encrypted"),
        (format!("{numeric}sslmode=verify-full&sslrootcert={authority}"), "not valid for name"),
        (format!("{named}sslmode=verify-full"), "UnknownIssuer"),
        (format!("{named}sslrootcert=system"), "UnknownIssuer"),
        (format!("{named}sslrootcert=none.pem"), "none.pem, cannot be read"),
        (format!("{named}sslmode=required"), "`sslmode` must be"),
        (named.replace(&password, &format!("{password}x")), "password authentication failed"),
        (named.replace(&password, &format!("x@{password}")), "%40"),
        (named.replace("postgres://", "mysql://"), "not a URL of the form"),
    ];
    for (url, expected) in cases {
        let outcome = Postgres::new(&url, "", Duration::from_secs(20)).and_then(|postgres| {
            let sql = "SELECT CASE WHEN ssl THEN 'encrypted' ELSE 'plain' END FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
            let row = postgres.connection().and_then(|connection| connection.query_one(sql, &[]));
            row.map(|row| row.get::<_, String>(0)).map_err(|error| error.to_string())
        });
        let outcome = outcome.unwrap_or_else(|error| error);
        assert!(outcome.contains(expected) && !outcome.contains(&password), "{url}: {outcome}");
    }
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn an_outage_is_named_and_never_reads_as_an_absence() {
    let relay = Relay::to(&variable(POSTGRES));
    let folder = TempDir::new().unwrap();
    let store =
        PostgresStore::new(postgres(&relay.url, &folder.path().to_string_lossy()), 2, folder.path().into());
    store.lock().unwrap().put("a/v1", &files(&[("source.md", b"Ash.")])).unwrap();
    for (link, cause) in [(Link::Down, "cannot be reached"), (Link::Stalled, "did not answer within 4 s")] {
        relay.set(link);
        let Err(Error::Unavailable(message)) = store.is_file("a/v1/source.md") else { panic!("no outage") };
        assert!(message.starts_with("PostgreSQL at 127.0.0.1:") && message.contains(cause), "{message}");
        relay.set(Link::Up);
        assert!(store.is_file("a/v1/source.md").unwrap());
    }
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_database_with_earlier_tables_is_upgraded_and_keeps_its_rows() {
    let url = new_database();
    let project = Backend::Cluster.project().with_env(POSTGRES, &url);
    project.write("library/raw/fees.md", "The berth fee is $40.");
    project.run(&["ingest"]).ok();
    let undo_second = "DELETE FROM reigner_migrations WHERE version = 2;
        DROP TABLE reigner_sessions, reigner_session_pieces, reigner_signals, reigner_teams, reigner_credentials,
            reigner_record, reigner_plugin_state, reigner_identity";
    postgres(&url, "").connection().unwrap().batch(undo_second).unwrap();
    project.chat("What is the berth fee?").ok().prints("$40");
    assert_eq!(project.run(&["session", "list", "--json"]).ok().json()[0]["round_count"], 1);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn the_frozen_database_opens_whole() {
    let url = new_database();
    let frozen = include_str!("../../frozen/1.1/postgres/dump.sql");
    // Connecting has made today's tables, which the frozen ones replace.
    let replace = format!("DROP SCHEMA public CASCADE; CREATE SCHEMA public; {frozen}");
    postgres(&url, "").connection().unwrap().batch(&replace).unwrap();
    let project = Backend::Cluster.project().with_env(POSTGRES, &url);
    project.configure("name: frozen");
    assert_eq!(project.search("berth fee")[0]["source"], "library/raw/fees.md");
    let id = project.run(&["session", "list", "--json"]).ok().json()[0]["session_id"].take();
    let id = id.as_str().unwrap();
    project.run(&["session", "verify", id]).ok();
    project.run(&["storage", "pull"]).ok();
    assert!(project.read("library/raw/fees.md").contains("$40"));
    project.run(&["chat", "--print", "And the berth fee again?", "--session", id]).ok().prints("$40");
    project.run(&["user", "list"]).ok().prints("ann");
    project.run(&["record"]).ok().prints("berth fee");
    // The dump has the notes of a `forget` of this file.
    project.write("dead/bad/error.json", r#"{"source": "library/raw/bad.pdf"}"#);
    project.run(&["ingest", "--force"]).ok().prints("1 document ingested");
    assert!(!project.path("dead/bad").exists());
    project.configure("tools: { custom: [{ use: ./errand.wasm, grant: { state: true } }] }");
    project.write("errand.wasm", component("errand"));
    project.tool("act", json!({ "verb": "get", "a": "berth", "b": "" })).ok().prints("seven");

    // Install the frozen ledger, which `pull` needs to tell which side changed the session.
    let ledgers = std::fs::read_dir(project.path(".reigner/transfers")).unwrap().map(|it| it.unwrap().path());
    for ledger in ledgers.filter(|path| path.extension().is_some()) {
        std::fs::write(ledger, include_str!("../../frozen/1.1/postgres/transfer.json")).unwrap();
    }
    assert_eq!(project.run(&["storage", "pull", "--json"]).json()["sessions"]["copied"], 1);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_database_that_cannot_hold_every_name_is_refused() {
    let url = new_database_with("ENCODING 'LATIN1' TEMPLATE template0");
    assert!(postgres(&url, "").connection().err().unwrap().to_string().contains("ENCODING 'UTF8'"));
}
