//! The `offline` provider, through the real loop, index and citation checker.

use crate::project::Project;

const FAQ: &str = "\
# Lumen

## Pricing

Lumen is $14 per editor per month.

## Backups

Snapshots are taken every night [9] and kept in a second region
for 35 days. Restores are started from the console.

## Plans

| Plan | Projects | Storage |
|---|---|---|
| Solo | 3 | 20 GB |
| Studio | 40 | 750 GB |
";

fn project() -> Project {
    Project::with_documents(&[
        ("lumen.md", FAQ),
        ("depot-north.txt", "The gate closes at 18:30.\n"),
        ("depot-south.txt", "The gate closes at 21:15.\n"),
        ("图书馆.md", "图书馆每天九点开门。借书期限是三十天。\n"),
        ("th.txt", "ห้องสมุดเปิดเวลาเก้าโมงเช้า\n\nสมาชิกยืมหนังสือได้ครั้งละห้าเล่ม\n"),
    ])
}

/// Asserts that exactly `quotes` are cited and shown, and that the host finds nothing unsupported.
#[track_caller]
fn check(project: &Project, question: &str, quotes: &[&str]) -> String {
    let run = project.chat(question).ok();
    let answer = run.events_of("final_answer").remove(0);
    let text = answer["text"].as_str().unwrap();
    let citations = run.events_of("citation");
    assert_eq!(
        citations.iter().map(|citation| citation["value"].as_str().unwrap()).collect::<Vec<_>>(),
        quotes,
        "{text}"
    );
    for (quote, citation) in quotes.iter().zip(&citations) {
        assert!(text.contains(&format!("{quote} [{}]", citation["number"])), "{text}");
    }
    assert!(text.contains(if quotes.is_empty() { "not found" } else { "No model" }), "{text}");
    assert_eq!(answer["metadata"]["unsupported"], serde_json::json!([]), "{text}");
    assert_eq!(answer["metadata"]["cost_usd"], 0.0);
    text.to_owned()
}

#[test]
fn covered_questions_get_checked_quotes() {
    let project = project();
    check(&project, "What does Lumen cost?", &["Lumen is $14 per editor per month."]);
    check(&project, "When does the south depot's gate close?", &["The gate closes at 21:15."]);
    check(
        &project,
        "How long is a snapshot kept?",
        &["Snapshots are taken every night [9] and kept in a second region for 35 days."],
    );
    let cell = check(&project, "How much storage does Studio have?", &["750 GB"]);
    assert!(cell.contains("row `Studio`, column `Storage`, table `Plans`"), "{cell}");
    check(&project, "What about Studio?", &["| Studio | 40 | 750 GB |", "| Plan | Projects | Storage |"]);
    check(&project, "借书期限是多久？", &["借书期限是三十天。"]);
    check(&project, "สมาชิกยืมหนังสือได้กี่เล่ม", &["สมาชิกยืมหนังสือได้ครั้งละห้าเล่ม"]);
}

#[test]
fn the_best_quote_leads_and_markers_run_in_reading_order() {
    let sample = Project::empty();
    sample.run(&["init", ".", "--recipe", "document_qa", "--sample", "--model", "offline"]).ok();
    sample.run(&["ingest"]).ok();
    check(&sample, "What is the late fee?", &["The late fee is $2 a day for each tool."]);

    let table = |unit: &str, row: &str| format!("| Item | {unit} |\n|---|---|\n| Rope | {row} |\n");
    let project =
        Project::with_documents(&[("a.md", &table("Metres", "40")), ("b.md", &table("Coils", "6"))]);
    let answer = project.chat("How much rope?").ok().events_of("final_answer").remove(0);
    let markers: String =
        answer["text"].as_str().unwrap().split('[').skip(1).map(|rest| &rest[..1]).collect();
    assert_eq!(markers, "1234", "{answer}");
}

/// The raw file's line of each citation.
fn cited_lines(project: &Project, question: &str) -> Vec<u64> {
    let citations = project.chat(question).ok().events_of("citation");
    citations.iter().map(|citation| citation["origin"]["line"].as_u64().unwrap()).collect()
}

#[test]
fn repeated_words_are_cited_where_the_hit_is() {
    let depots =
        "# Depots\n\n## Harbour\n\nThe gate closes at dusk.\n\n## Quarry\n\nThe gate closes at dusk.\n";
    let header = "| Item | Count |\n|---|---|\n";
    let filler: String = (0..400).map(|number| format!("| Bolt {number} | 1 |\n")).collect();
    let stock = format!(
        "## North\n\n{header}| Nail | 3 |\n\n## South\n\n{header}| Rope | 40 |\n{filler}| Tar | 9 |\n"
    );
    let project = Project::with_documents(&[("depots.md", depots), ("stock.md", &stock)]);
    assert_eq!(cited_lines(&project, "When does the quarry gate close?"), [9]);
    assert_eq!(cited_lines(&project, "How much rope?"), [11]);
    assert_eq!(cited_lines(&project, "How much tar?"), [412]);
}

#[test]
fn a_look_up_is_of_the_firm_that_a_document_opens_with_and_struck_words_are_left_out() {
    let report = "Heron Ferries, report for 2031\n\n## Results\n\n(in thousands)\n\n\
        | | 2031 | 2030 |\n|---|---|---|\n| Fares | 9,120 | 8,450 |\n\n## Island subsidiary\n\n\
        | | 2031 | 2030 |\n|---|---|---|\n| Fares | 310 | 290 |\n| Fuel | 77 | 70 |\n\n\
        ## Terms\n\nThe deposit is ~~400~~ 650 euros.\n";
    let project = Project::with_documents(&[("scan7.md", report)]);
    let answer = |question: &str| {
        let answer = project.chat(question).ok().events_of("final_answer").remove(0);
        assert_eq!(answer["metadata"]["unsupported"], serde_json::json!([]), "{answer}");
        answer["text"].as_str().unwrap().to_owned()
    };
    for (question, expected) in [
        ("What were Heron's fares in 2030?", "8,450 (in thousands) [1]"),
        ("What were the Island subsidiary's fares in 2030?", "290 [1]"),
        ("What was Heron's fuel in 2031?", "not found"),
        ("What is the deposit?", "> The deposit is […] 650 euros. [1]"),
    ] {
        let text = answer(question);
        assert!(text.contains(expected), "{question}: {text}");
    }
}

#[test]
fn uncovered_questions_are_not_found() {
    let project = project();
    for question in
        ["Who is the CEO of Lumen?", "What does the Enterprise plan cost?", "Why do cats purr?", "???"]
    {
        check(&project, question, &[]);
    }
}

#[test]
fn an_empty_library_or_a_missing_tool_comes_with_its_fix() {
    let project = Project::new();
    assert!(check(&project, "What does Lumen cost?", &[]).contains("reigner ingest"));
    project.configure("tools: {}");
    assert!(check(&project, "What does Lumen cost?", &[]).contains("tools.search"));
}
