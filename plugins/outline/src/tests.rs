//! Schemas and documents in, artifacts out.

use reigner_sdk::{Block, Document, Extraction, Extractor, Job, Source, Value, json};

use crate::Outline;

/// One block a paragraph and two a page, with `#` headings.
fn document(markdown: &str) -> Document {
    let mut headings: Vec<String> = Vec::new();
    let blocks = markdown.split("\n\n").zip(2..).map(|(text, place)| {
        if let Some((marks, title)) = text.split_once(' ').filter(|(marks, _)| marks.starts_with('#')) {
            headings.truncate(marks.len() - 1);
            headings.push(title.to_owned());
        }
        Block { page: Some(place / 2), headings: headings.clone(), ..Block::new(text) }
    });
    Document { blocks: blocks.collect(), ..Document::default() }
}

fn extract(document: Document, sections: Value, json_artifacts: Value) -> Extraction {
    let meta = json!({"filename": "mill.md", "identifiers": {"entity_id": "mill", "year": "2021"}});
    let source = Source { name: "a/mill.md".to_owned(), meta: meta.as_object().unwrap().clone() };
    let schema = json!({"sections": sections, "json_artifacts": json_artifacts});
    Outline::extract(Job { source, document, schema, raw: Vec::new() }).unwrap()
}

#[track_caller]
fn check(markdown: &str, sections: Value, expected: &[(&str, &str)]) {
    let written = extract(document(markdown), sections, json!([])).sections;
    assert_eq!(
        written.iter().map(|section| (&*section.name, &*section.content)).collect::<Vec<_>>(),
        expected
    );
}

const MILL: &str =
    "# Mill\n\nIt grinds rye.\n\n## 1. Risks\n\nFloods.\n\n### Ice\n\nRare.\n\n## Staff\n\nFour.";

#[test]
fn a_summary_is_the_opening_cut_between_words() {
    for (text, max_chars, expected) in [
        ("One two three. Four five six.", 22, "One two three."),
        ("Sales were 31,370 in all", 14, "Sales were"),
        ("Sales were 31,370 in all", 17, "Sales were 31,370"),
        ("Exactly.", 8, "Exactly."),
        ("水车在河边。每天磨面粉", 9, "水车在河边。"),
        ("每天磨面粉三百公斤", 4, "每天磨面"),
        ("31,370", 2, ""),
    ] {
        check(text, json!([{"name": "any", "required": true, "max_chars": max_chars}]), &[("any", expected)]);
    }
}

#[test]
fn an_optional_section_needs_a_heading_of_its_name() {
    let names = ["document_summary", "notes/risks", "finances", "insights/*"];
    let sections = names.map(|name| json!({"name": name, "max_chars": 24}));
    check(
        MILL,
        json!(sections),
        &[("document_summary", "# Mill\n\nIt grinds rye."), ("notes/risks", "Floods.\n\n### Ice\n\nRare.")],
    );
    check("# Other risks\n\nNone.", json!([{"name": "risks"}]), &[]);
}

#[test]
fn the_outline_gives_pages_and_sheds_depth_to_fit() {
    let name = "structure/outline";
    let whole = "- Mill (page 1)\n  - 1. Risks (page 2)\n    - Ice (page 3)\n  - Staff (page 4)";
    check(MILL, json!([{"name": name}]), &[(name, whole)]);
    let shallow = "- Mill (page 1)\n  - 1. Risks (page 2)\n  - Staff (page 4)";
    check(MILL, json!([{"name": name, "max_chars": 60}]), &[(name, shallow)]);
    check("No headings.", json!([{"name": name}]), &[]);
}

#[test]
fn parts_lie_below_the_title_and_yield_to_declared_names() {
    let risks = ("sections/1_risks", "## 1. Risks\n\nFloods.\n\n### Ice\n\nRare.");
    check(MILL, json!([{"name": "sections/*"}]), &[risks, ("sections/staff", "## Staff\n\nFour.")]);
    check(
        MILL,
        json!([{"name": "sections/*"}, {"name": "sections/Staff"}]),
        &[("sections/Staff", "Four."), risks],
    );
    check(MILL, json!([{"name": "sections/*"}, {"name": "sections"}]), &[]);
}

#[test]
fn part_names_are_safe_unique_and_bounded() {
    let names = |titles: &[&str]| {
        let markdown: Vec<_> = titles.iter().map(|title| format!("# {title}\n\nText.")).collect();
        let written = extract(document(&markdown.join("\n\n")), json!([{"name": "sections/*"}]), json!([]));
        written
            .sections
            .into_iter()
            .map(|section| section.name["sections/".len()..].to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        names(&[
            "Notes",
            "Notes",
            "notes 2",
            "../a: b\\c",
            "🌻",
            "水车",
            "Été—Hiver",
            "CON",
            &"я".repeat(150)
        ]),
        [
            "notes",
            "notes_2",
            "notes_2_2",
            "a_b_c",
            "section",
            "水车",
            "été_hiver",
            "con_section",
            &"я".repeat(40)
        ]
    );
    assert_eq!(names(&["Day"; 300]).len(), 200);
}

#[test]
fn fields_are_known_or_null() {
    let mut mill = document("---\nAuthor: Clerk\n---\n\nIt grinds rye.");
    mill.meta = json!({"Author": "Clerk", "revenue": "plenty"}).as_object().unwrap().clone();
    let fields = json!({"year": "integer", "author": "string", "revenue": "number", "page_count": "integer", "ceo": "string"});
    let artifacts = json!([
        {"name": "metadata.json", "fields": {}, "required_fields": []},
        {"name": "facts.json", "fields": fields, "required_fields": ["revenue"]},
        {"name": "metrics.json", "fields": {}, "required_fields": []},
    ]);
    let written = extract(mill, json!([{"name": "summary"}]), artifacts);
    assert_eq!(written.sections[0].content, "It grinds rye.");
    assert_eq!(
        written.json_artifacts.into_iter().map(|artifact| artifact.content).collect::<Vec<_>>(),
        [
            json!({"entity_id": "mill", "year": "2021", "filename": "mill.md", "pages": 1, "Author": "Clerk", "revenue": "plenty"}),
            json!({"year": 2021, "author": "Clerk", "revenue": null, "page_count": 1}),
        ]
    );
}
