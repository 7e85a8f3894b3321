//! Ranking that needs a whole library to show: languages, and documents known by their words.

use crate::project::Project;

fn first(project: &Project, query: &str) -> String {
    project.search(query)[0]["source"].as_str().unwrap().replace("library/raw/", "")
}

#[test]
fn each_document_is_stemmed_in_its_own_language() {
    let project = Project::with_documents(&[
        ("a.txt", "Die Häuser an der Straße werden im Frühjahr gestrichen, und die Gärten gepflegt."),
        ("b.txt", "Les chevaux sont nourris deux fois par jour dans les écuries du château."),
        ("c.txt", "Книги выдаются читателям на две недели."),
        ("d.txt", "The bees die in winter if the hives are not kept dry."),
    ]);
    for (query, file) in [
        ("Wann wird das Haus gestrichen?", "a.txt"),
        ("cheval", "b.txt"),
        ("ecurie", "b.txt"),
        ("книга", "c.txt"),
        ("hive", "d.txt"),
    ] {
        assert_eq!(first(&project, query), file, "{query}");
    }
    assert_eq!(project.search("Wo sind die Gärten?").len(), 1, "German's `die` is not English's");
}

#[test]
fn a_document_with_no_telling_name_is_known_by_the_words_that_run_through_it() {
    let report = |firm: &str, last: &str| {
        let parts: String =
            (0..12).map(|part| format!("## Part {part}\n\n{firm} went on as before.\n\n")).collect();
        format!("{parts}## Part 12\n\n{last}\n")
    };
    let (wanted, rival) = (
        report("Quarry", "The deposit was paid late."),
        report("Orchard", "The deposit, the whole deposit, went to Quarry."),
    );
    let others = ["Mill", "Forge", "Dairy"].map(|firm| report(firm, "Nothing more."));
    let project = Project::with_documents(&[
        ("1.md", &wanted),
        ("2.md", &rival),
        ("3.md", &others[0]),
        ("4.md", &others[1]),
        ("5.md", &others[2]),
    ]);
    let hits = project.search("Quarry deposit");
    assert!(hits[0]["snippet"].as_str().unwrap().contains("paid late"), "{hits:#?}");
}

#[test]
fn an_ingest_with_nothing_to_do_still_notices_every_change() {
    let project = Project::with_documents(&[("a.md", "The kiln is hot."), ("b.md", "The yard is dry.")]);
    let settle = || (0..2).for_each(|_| _ = project.run(&["ingest"]).ok().prints("2 skipped"));
    settle();
    let raw = project.path("library/raw/a.md");
    let written = raw.metadata().unwrap().modified().unwrap();
    project.write("library/raw/a.md", "The oven is hot.");
    std::fs::File::options().write(true).open(&raw).unwrap().set_modified(written).unwrap();
    project.run(&["ingest"]).ok().prints("1 document ingested");
    settle();
    std::fs::remove_dir_all(project.path("library/artifacts/b")).unwrap();
    project.run(&["ingest"]).ok().prints("1 document ingested");
    settle();
    project.write("library/artifacts/b/v1/document_summary", "A zebra grazes.");
    project.run(&["ingest"]).ok();
    assert_eq!([first(&project, "zebra"), first(&project, "oven")], ["b.md", "a.md"]);
    settle();
    let folder = project.path("library/artifacts/a/v1");
    let listed = folder.metadata().unwrap().modified().unwrap();
    project.write("library/artifacts/a/v1/sections/added", "A walrus naps.");
    std::fs::File::open(&folder).unwrap().set_modified(listed).unwrap();
    project.run(&["ingest"]).ok();
    assert_eq!(first(&project, "walrus"), "a.md");
    settle();
    std::fs::remove_file(project.path("library/artifacts/b/v1/source.md")).unwrap();
    project.run(&["ingest"]).ok().prints("1 document ingested");
}

#[test]
fn one_languages_stop_words_and_accents_hide_nothing() {
    let project = Project::with_documents(&[
        ("a.md", "Keep the door shut when the alarm rings."),
        ("b.md", "De fietsen worden in de kelder gezet en door de beheerder op slot gedaan."),
        ("c.md", "La sécurité des données est vérifiée tous les jours par les équipes."),
    ]);
    for (query, file) in
        [("door policy", "a.md"), ("securite", "c.md"), ("donnees", "c.md"), ("données", "c.md")]
    {
        let sources: Vec<_> = project.search(query).iter().map(|hit| hit["source"].clone()).collect();
        assert_eq!(sources, [format!("library/raw/{file}")], "{query}");
    }
}
