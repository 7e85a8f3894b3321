//! What the binary cannot stage: interrupted writers, readers beside a writer, and the checker's view.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use reigner_core::document::{Artifact, Block};
use reigner_core::evidence::{Content, Evidence};
use reigner_core::source_map::SourceMap;
use reigner_index::TantivyIndex;
use reigner_library::writer::NewEntity;
use reigner_library::{Error, Library, SourceInfo};

const UNSAFE_NAMES: [&str; 9] = ["../x", "x/../../y", "..", "", "/x", "C:\\x", "..\\x", ".staging", "x\0y"];

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(entities: impl IntoIterator<Item = NewEntity>) -> Self {
        let folder = Self(tempfile::tempdir().expect("a temporary folder"));
        ingest(&folder.open(), entities);
        folder
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// A library that shares no memory with any other, as another process would have.
    fn open(&self) -> Library {
        let location = self.path("index/documents.json");
        Library::new(
            self.path("artifacts"),
            &location,
            Arc::default(),
            Arc::new(TantivyIndex::new(&location)),
        )
    }
}

fn entity(name: &str, pages: &[&str]) -> NewEntity {
    let mut entity = NewEntity {
        identifiers: [("entity_id", name), ("version", "v1")]
            .map(|(key, value)| (key.into(), value.into()))
            .into(),
        source: SourceInfo {
            file: format!("raw/{name}.pdf"),
            name: format!("{name}.pdf"),
            sha256: "0".repeat(64),
            ..SourceInfo::default()
        },
        ..NewEntity::default()
    };
    let block =
        |(page, text): (u32, &&str)| Block { text: (*text).into(), page: Some(page), ..Block::default() };
    (entity.text, entity.map) = SourceMap::compose(&(1..).zip(pages).map(block).collect::<Vec<_>>());
    entity
}

fn artifact(name: &str, content: &str) -> Artifact {
    Artifact { name: name.into(), content: content.into() }
}

fn ingest(library: &Library, entities: impl IntoIterator<Item = NewEntity>) {
    let writer = library.writer().expect("the lock is free");
    for entity in entities {
        writer.put(entity).and_then(|()| writer.commit()).expect("the entity is stored");
    }
    writer.finish().expect("the index is written");
}

#[track_caller]
fn check(library: &Library, query: &str, expected: &[&str]) {
    let hits = library.search(query, 10).expect("the search runs").hits;
    let found: Vec<String> =
        hits.iter().map(|hit| format!("{}#{}", hit.path, hit.page.unwrap_or(0))).collect();
    assert_eq!(found, expected, "{query}");
}

#[test]
fn a_second_writer_is_refused_until_the_first_is_done() {
    let folder = Folder::with([]);
    let first = folder.open().writer().unwrap();
    assert!(matches!(folder.open().writer(), Err(Error::Locked(_))));
    drop(first);
    folder.open().writer().unwrap();
}

#[test]
fn a_reader_sees_the_last_finished_ingest_and_then_the_next() {
    let folder = Folder::with([entity("a", &["otter"]), entity("b", &["otter"])]);
    let reader = folder.open();
    let writer = folder.open().writer().unwrap();
    writer.put(entity("a", &["heron"])).unwrap();
    writer.commit().unwrap();
    check(&reader, "otter", &["a/v1/source.md#1", "b/v1/source.md#1"]);
    writer.remove("b/v1").unwrap();
    check(&reader, "otter", &["a/v1/source.md#1"]);
    writer.finish().unwrap();
    check(&reader, "otter", &[]);
    check(&reader, "heron", &["a/v1/source.md#1"]);
}

#[test]
fn readers_never_miss_an_entity_that_is_being_replaced() {
    let folder = Folder::with([entity("a", &["otter"])]);
    let reader = folder.open();
    std::thread::scope(|scope| {
        let versions = (1..100).map(|count| entity("a", &["otter ".repeat(count).as_str()]));
        let writing = scope.spawn(|| ingest(&folder.open(), versions));
        while !writing.is_finished() {
            assert_eq!(reader.entities().unwrap(), ["a/v1"]);
            assert_eq!(reader.artifacts("a/v1").unwrap()[0].name, "source.md");
            for name in ["a/v1/source.md", "a/v1", "a", "raw/a.pdf"] {
                assert!(reader.exhibit(name).unwrap().is_some(), "{name}");
            }
            check(&reader, "otter", &["a/v1/source.md#1"]);
        }
    });
}

#[test]
fn the_next_reader_finishes_for_a_writer_that_died() {
    let folder = Folder::with([entity("a", &["otter"])]);
    let writer = folder.open().writer().unwrap();
    writer.put(entity("b", &["heron"])).unwrap();
    writer.commit().unwrap();
    drop(writer);
    // As after a kill between the old folder's leaving and the new one's arrival.
    fs::create_dir_all(folder.path("artifacts/.trash/replaced/a")).unwrap();
    fs::rename(folder.path("artifacts/a/v1"), folder.path("artifacts/.trash/replaced/a/v1")).unwrap();
    check(&folder.open(), "otter heron", &["a/v1/source.md#1", "b/v1/source.md#1"]);
    assert!(folder.path("artifacts/a/v1/source.md").is_file());
}

#[test]
fn damage_to_any_index_file_costs_only_a_rebuild() {
    let folder = Folder::with([entity("a", &["otter"])]);
    let theirs = folder.path("index/documents.index/notes.txt");
    fs::write(&theirs, "mine").unwrap();
    let damages: [fn(&PathBuf) -> std::io::Result<()>; 3] = [
        |file| fs::remove_file(file),
        |file| fs::write(file, ""),
        |file| {
            let mut bytes = fs::read(file)?;
            bytes.iter_mut().take(24).for_each(|byte| *byte ^= 0xff);
            fs::write(file, bytes)
        },
    ];
    for kind in ["meta.json", ".managed.json", ".idx", ".term", ".store", ".fast", ".fieldnorm"] {
        for damage in damages {
            let files =
                fs::read_dir(folder.path("index/documents.index")).unwrap().map(|file| file.unwrap().path());
            files
                .filter(|file| file.to_string_lossy().ends_with(kind))
                .for_each(|file| damage(&file).unwrap());
            check(&folder.open(), "otter", &["a/v1/source.md#1"]);
        }
    }
    assert!(theirs.exists());
}

#[test]
fn an_updated_index_ranks_as_a_new_one() {
    let last = || [entity("a", &["otter and heron", "heron"]), entity("b", &["otter"])];
    let updated = Folder::with([entity("a", &["otter otter", "otter"]), entity("b", &["otter"])]);
    ingest(&updated.open(), last().into_iter().take(1));
    let search = |folder: &Folder| folder.open().search("otter heron", 10).unwrap();
    assert_eq!(search(&updated), search(&Folder::with(last())));
}

#[test]
fn a_named_document_is_favoured_but_cannot_bury_the_answer() {
    let rent = ["Cover", "The rent is paid monthly."];
    let names = ["MILLHOUSE_2020", "MILLHOUSE_2021", "OldForge_2021"];
    let library = Folder::with(names.map(|name| entity(name, &rent)));
    for (query, first) in [("Mill House rent in FY2021", names[1]), ("old forge rent", names[2])] {
        let hit = &library.open().search(query, 1).unwrap().hits[0];
        assert_eq!((hit.identifiers["entity_id"].as_str(), hit.page), (first, Some(2)));
    }

    let answer = entity("handbook", &["Borrowed ladders are returned to the shed by dusk."]);
    let library = Folder::with([entity("policy", &["This policy is reviewed."; 8]), answer]);
    let hits = library.open().search("policy for returning borrowed ladders", 1).unwrap().hits;
    assert_eq!(hits[0].id, "handbook/v1");
}

#[test]
fn sections_are_found_by_what_they_add() {
    let mut report = entity("report", &["The weir was rebuilt in stone."]);
    report.extraction.sections = vec![
        artifact("sections/excerpt", "The weir was rebuilt in stone."),
        artifact("summary", "Masonry repairs."),
    ];
    report.extraction.json_artifacts = vec![artifact("metadata.json", r#"{"mason": "Ren\u00e9e"}"#)];
    let folder = Folder::with([report]);
    check(&folder.open(), "weir rebuilt", &["report/v1/source.md#1"]);
    check(&folder.open(), "masonry", &["report/v1/summary#0"]);
    check(&folder.open(), "Renée", &["report/v1/metadata.json#0"]);
}

#[test]
fn a_refused_name_leaves_the_old_entity() {
    let folder = Folder::with([entity("a", &["otter"])]);
    let writer = folder.open().writer().unwrap();
    for name in UNSAFE_NAMES.into_iter().chain(["a/b"]) {
        assert!(matches!(writer.put(entity(name, &["heron"])), Err(Error::Name(_))), "{name:?}");
        assert!(matches!(writer.remove(&format!("{name}/v1")), Err(Error::Name(_))), "{name:?}");
    }
    let clashes =
        [&["source.md"][..], &["Source.MD/x"], &["extraction_meta.json"], &["x", "X"], &["x", "x/y"]];
    for names in UNSAFE_NAMES.chunks(1).chain(clashes) {
        let mut bad = entity("a", &["heron"]);
        bad.extraction.sections = names.iter().map(|name| artifact(name, "text")).collect();
        assert!(matches!(writer.put(bad), Err(Error::Name(_))), "{names:?}");
    }
    assert!(matches!(writer.remove("a"), Err(Error::Name(_))));
    writer.finish().unwrap();
    check(&folder.open(), "otter", &["a/v1/source.md#1"]);
}

#[test]
fn citations_may_name_content_but_not_bookkeeping() {
    let mut report = entity("report", &["The weir was rebuilt."]);
    report.extraction.sections = vec![artifact("summary", "Repairs.")];
    report.extraction.json_artifacts = vec![artifact("metadata.json", r#"{"year": 1998}"#)];
    let folder = Folder::with([report]);
    let library = folder.open();
    let kind = |source: &str| match library.exhibit(source).map(|found| found.map(|found| found.content)) {
        Ok(Some(Content::Original(_))) => "original",
        Ok(Some(Content::Section { original: Some(_), .. })) => "section",
        Ok(Some(Content::Fields { original: Some(_), .. })) => "fields",
        Ok(_) => "unknown",
        Err(_) => "refused",
    };
    for (source, expected) in [
        ("report/v1/source.md", "original"),
        ("report/v1", "original"),
        ("raw/report.pdf", "original"),
        ("report/v1/summary", "section"),
        ("report/v1/metadata.json", "fields"),
        ("report/v1/extraction_meta.json", "refused"),
        ("report/v1/source.map.json", "refused"),
        ("../artifacts/report/v1/source.md", "unknown"),
        ("", "unknown"),
    ] {
        assert_eq!(kind(source), expected, "{source}");
    }
    assert_eq!(library.suggest("reprot/v1/source.md").as_deref(), Some("report/v1/source.md"));
}
