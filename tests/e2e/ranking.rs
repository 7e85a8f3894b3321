//! Ranking that needs a whole library to show: languages, and documents known by their words.

use serde_json::json;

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

/// Each query, the text that must come first, and one that has more of its words or is nearly the same.
const RIVALS: [[&str; 3]; 16] = [
    ["C++", "The loom is run by a program in C++.", "Bay C is full. Use bay C later. The till is in C#."],
    ["2.14.3", "The pump needs release 2.14.3 or it will not start.", "2.14.3.1, 2.14 and 14.3 are gone."],
    ["torque setting of bolt RT-2210-C", "| RT-2210-C | 45 |", "The torque setting of bolt RT-2210-A is 30."],
    ["ana.li@example.org", "Send the forms to ana.li@example.org by noon.", "Ana Li: li.ana@example.org"],
    ["ebook", "Each e-book is lent for a week.", "Each book is lent."],
    ["idle timeout", "Set `maxIdleTimeout` with care.", "The crew is idle."],
    ["Koenigsfeld", "The Königsfeld depot is shut.", "The Kingsfield depot is shut."],
    [
        "right of way",
        "Walkers keep the right of way on all of the paths.",
        "# The right way\n\nThe right way is right.",
    ],
    [
        "gate \"closed until noon\"",
        "The west lane is closed until noon.",
        "# Gate\n\nThe gate is open until noon, then closed.",
    ],
    ["bán", "Cửa hàng này bán gạo và các loại đậu.", "Cái bàn này và cái bàn kia là của bạn."],
    ["duong sat", "Đường sắt được xây dựng ở phía bắc.", "Dưới sông có nhiều cá."],
    ["किताबें कहाँ हैं?", "हर किताब अलमारी में रखी है।", "चाबियाँ कहाँ हैं और ताले कहाँ हैं?"],
    ["ज़मीन", "यह जमीन गाँव की है।", "यह जमाना नया है।"],
    ["বিদ্যালয়ের", "বিদ্যালয়ে আজ ছুটি।", "বাজারে আজ ভিড়।"],
    ["పుస్తకాలు", "ఈ పుస్తకం కొత్తది.", "ఈ పడవ కొత్తది."],
    ["ספר", "זֶה סֵפֶר חָדָשׁ", "זה בית חדש"],
];

#[test]
fn exact_words_come_first_and_other_spellings_are_found() {
    let mut files = Vec::new();
    for (at, [_, wanted, rival]) in RIVALS.iter().enumerate() {
        files.extend([(format!("w{}.md", at + 700), *wanted), (format!("r{}.md", at + 700), *rival)]);
    }
    let project = Project::with_documents(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, *text))));
    for (at, [query, ..]) in RIVALS.iter().enumerate() {
        assert_eq!(first(&project, query), format!("w{}.md", at + 700), "{query}");
    }
}

#[test]
fn a_table_is_shown_whole_under_its_caption_or_else_says_that_it_is_not() {
    let table = |name: &str, rows: usize| {
        let rows: String = (0..rows).map(|row| format!("| {name} {row} | 1,200 | 1,100 |\n")).collect();
        format!(
            "# Stock of {name}\n\n(in thousands)\n\n| | Count | Count |\n|---|---|---|\n| | 2031 | 2030 |\n{rows}"
        )
    };
    let project = Project::with_documents(&[("a.md", &table("rope", 120)), ("b.md", &table("tar", 900))]);
    for (query, is_truncated) in [("rope 3", false), ("tar 450", true)] {
        let found = project.tool("bm25_search", json!({ "query": query, "top_k": 1 })).ok().json();
        let hit = &found["hits"][0];
        let snippet = hit["snippet"].as_str().unwrap();
        assert!(snippet.starts_with("# Stock of") && snippet.contains("| | 2031 | 2030 |\n"), "{snippet}");
        assert!(snippet.contains(&format!("| {query} |")), "{snippet}");
        assert!(
            snippet.ends_with(if is_truncated { "|\n…\n" } else { "| rope 119 | 1,200 | 1,100 |" }),
            "{snippet}"
        );
        assert_eq!(found["truncated"], is_truncated);
        assert_eq!(
            (&hit["tables"][0]["scale"], &hit["tables"][0]["header_rows"]),
            (&json!("thousands"), &json!(2))
        );
    }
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
