//! What is quoted from a passage, and how a round ends when things go wrong.

use reigner_core::model::Message;
use reigner_core::search::GAP;
use reigner_core::tool::ToolSpec;

use super::*;

fn hit(source: &str, snippet: &str) -> Value {
    let gaps = snippet.matches(GAP).count();
    let header_line = (gaps > 0 && snippet.starts_with('|')).then_some(3);
    json!({
        "path": "doc/v1/source.md", "source": source, "snippet": snippet,
        "page": 4, "line": 20, "gaps": gaps, "header_line": header_line,
    })
}

#[track_caller]
fn check(snippet: &str, question: &str, expected: &[&str]) {
    let hits = [serde_json::from_value(hit("raw/kestrel.md", snippet)).unwrap()];
    let quotes = rank::choose(&Question::parse(question), &hits);
    assert_eq!(quotes.iter().map(|quote| quote.excerpt.text.as_str()).collect::<Vec<_>>(), expected);
}

const FAQ: &str = "# Kestrel\n\n## Pricing\n\nKestrel is $12 per seat. Invoices are sent by post.\n\n\
    ## Leave\n\nStaff get 20 days of annual leave.\n\n## Warranty\n";

#[test]
fn a_covered_question_gets_its_sentence() {
    check(FAQ, "What does Kestrel cost?", &["Kestrel is $12 per seat."]);
    check(FAQ, "how much is kestrel", &["Kestrel is $12 per seat."]);
    check(FAQ, "How do you send an invoice?", &["Invoices are sent by post."]);
    check(FAQ, "How many days of leave do employees get?", &["Staff get 20 days of annual leave."]);
}

#[test]
fn an_uncovered_question_gets_nothing() {
    check(FAQ, "Who is the CEO of Kestrel?", &[]);
    check(FAQ, "Who makes Kestrel?", &[]);
    check(FAQ, "How wide is Kestrel?", &[]);
    check(FAQ, "What does Falcon cost?", &[]);
    check(FAQ, "Is there parental leave?", &[]);
    check(FAQ, "How many invoices are sent?", &[]);
    check(FAQ, "What is the warranty?", &[]);
}

#[test]
fn the_sentence_worded_as_the_answer_wins() {
    let text = "Riders keep 3 horses.\n\nThe club has 80 riders at two stables.\n\nRiders meet each Monday.";
    check(text, "How many riders are there?", &["The club has 80 riders at two stables."]);
}

#[test]
fn a_short_question_needs_all_its_words_together() {
    let question = "What is the anthem of Peru?";
    check("The anthem of Peru dates from 1821.", question, &["The anthem of Peru dates from 1821."]);
    check("## Peru\n\nThe anthem dates from 1821.", question, &["The anthem dates from 1821."]);
    check("We ship to Peru. The staff choir sang an anthem.", question, &[]);
    check("Anthem Freight Holdings Limited, Peru.", question, &[]);
    check("Unit 4 Ltd  Chile\nAnthem Freight  Chile\nDepot 9 SA  Peru\nYard 2 SA  Peru", question, &[]);
    let far = "Sound advice is rare, and those who have run a small shop through a long winter with few buyers \
        know how fast stock spoils.";
    check(far, "What is the speed of sound?", &[]);
    check("## Chile\n\nNationalized mines are exempt.", "Who is a national of Chile?", &[]);
    let cancelling = "Cancellation is free until noon.";
    check(&format!("## Orders\n\n{cancelling}"), "Can I cancel an order?", &[cancelling]);
}

#[test]
fn a_title_alone_can_match() {
    check("# Kestrel\n\nA tool for counting birds.", "What is Kestrel?", &["A tool for counting birds."]);
}

#[test]
fn sentences_are_whole() {
    let wrapped =
        "Visitors sign in at the desk. Dr. Reyes of the U.S. Office keeps\r\nthe master key. Doors lock.";
    check(wrapped, "Who has the master key?", &["Dr. Reyes of the U.S. Office keeps the master key."]);
    check("**Can I park here?**\n\nYes. Use level B.", "Can I park?", &["Yes. Use level B."]);
    check(
        "Bring these items:\n\n- a torch\n- a map\n\nIt rains.",
        "What items to bring?",
        &["a torch", "a map"],
    );
    check("Owner: Facilities team\nReview date: 3 May", "When is the review?", &["Review date: 3 May"]);
    check("Doors lock at night. The alarm code is 41... [truncated]", "What is the alarm code?", &[]);
}

#[test]
fn a_header_supplies_a_rows_words() {
    let table = "| Model | Weight |\n|---|---|\n…\n| Wren | 2 kg |\n| Heron | 9 kg |";
    check(table, "What does the Heron weigh?", &["| Heron | 9 kg |"]);
    let printed = "(Thousands) 2031 2030\n…\nSales of land 14 9\nPurchases of land (71) (65)\nOther 3 2";
    check(printed, "What were Kestrel's land purchases in 2031?", &["Purchases of land (71) (65)"]);
    check(printed, "What were Kestrel's land purchases in 2024?", &[]);
}

/// `expected` has the locator of each citation that the question gets.
#[track_caller]
fn check_places(snippet: &str, question: &str, expected: Value) {
    let hits = [serde_json::from_value(hit("raw/kestrel.md", snippet)).unwrap()];
    let citations = citations(&rank::choose(&Question::parse(question), &hits));
    assert_eq!(citations.iter().map(|citation| citation["locator"].clone()).collect::<Value>(), expected);
}

#[test]
fn quotes_and_headers_are_cited_at_their_own_lines() {
    let at = |line: usize| json!({"page": 4, "line": line});
    let wrapped =
        "Visitors sign in at the desk before they go up, and\r\nwait there. Reyes keeps\r\nthe master key.";
    check_places(wrapped, "Who keeps the master key?", json!([at(21)]));

    let question = "What does the Heron weigh?";
    let header = "| Bird | Weight |\n|---|---|\n";
    let row = "| Heron weight | 9 kg |";
    check_places(&format!("{header}…\n{row}"), question, json!([at(20), {"line": 3}]));
    check_places(&format!("{header}\n{header}{row}"), question, json!([at(25), at(23)]));
    // These rows are of a table with no header, so the one before it is not theirs.
    check_places(&format!("{header}\n| | |\n|---|---|\n{row}"), question, json!([at(25)]));
    check_places(&format!("{header}\nIt ends.\n\n{row}"), question, json!([at(25)]));
    check_places(&format!("Birds\n{header}…\n{row}"), question, json!([at(20)]));
}

#[test]
fn other_scripts_and_languages() {
    let chinese = "图书馆每天九点开门。借书期限是三十天。";
    check(chinese, "借书期限是多久？", &["借书期限是三十天。"]);
    check(chinese, "图书馆的馆长叫什么名字？", &[]);
    check(
        "図書館は九時に開きます。貸出期間は二週間です。",
        "貸出期間はどのくらいですか？",
        &["貸出期間は二週間です。"],
    );
    let thai = "ห้องสมุดเปิดเวลาเก้าโมงเช้า\n\nสมาชิกยืมหนังสือได้ครั้งละห้าเล่ม";
    check(thai, "สมาชิกยืมหนังสือได้กี่เล่ม", &["สมาชิกยืมหนังสือได้ครั้งละห้าเล่ม"]);
    check(
        "Die Häuser wurden 1920 gebaut. Es regnet.",
        "Wann wurde das Haus gebaut?",
        &["Die Häuser wurden 1920 gebaut."],
    );
}

/// Runs a round in which every search and every citation gets the given result, and a notice follows each turn.
#[track_caller]
fn check_round(search: Value, citation: Value, turns_with_tools: usize, expected: &str) {
    let tools = [SEARCH_TOOL, CITE_TOOL].map(|name| ToolSpec::read_only("test", name, "", json!({})));
    let mut messages = vec![Message::User("What does Kestrel cost?".into())];
    for turn in 0..4 {
        let forbid_tools = turn >= turns_with_tools;
        let request = Request { messages: &messages, tools: &tools, forbid_tools, ..Request::default() };
        let turn = futures::executor::block_on(Offline { has_repos: false }.complete(request, &mut |_| {}))
            .unwrap()
            .turn;
        if turn.calls.is_empty() {
            return assert!(turn.text.contains(expected), "{}", turn.text);
        }
        assert!(!forbid_tools);
        messages.push(Message::Assistant(turn.clone()));
        for ToolCall { id, name, .. } in turn.calls {
            let result = if name == SEARCH_TOOL { search.clone() } else { citation.clone() };
            messages.push(Message::ToolResult {
                call_id: id,
                name,
                is_error: result["error"].is_string(),
                result,
            });
        }
        messages.push(Message::Notice("Keep going.".into()));
    }
    panic!("the round did not end");
}

#[test]
fn every_round_ends() {
    let found = || json!({"hits": [hit("raw/kestrel.md", FAQ)]});
    let accepted = || json!({"ok": true, "citation_id": "doc", "number": 7, "quote": ""});
    check_round(found(), accepted(), 9, "> Kestrel is $12 per seat. [7]");
    check_round(found(), accepted(), 2, "> Kestrel is $12 per seat. [7]");
    check_round(found(), accepted(), 1, NO_TURNS);
    check_round(found(), accepted(), 0, NO_TURNS);
    check_round(found(), json!({"ok": false, "error": "no"}), 9, NO_CITATION);
    check_round(json!({"hits": []}), accepted(), 9, NO_MATCH);
    check_round(json!("unexpected"), accepted(), 9, NO_MATCH);
    check_round(json!({"hits": [], "note": "empty"}), accepted(), 9, NO_LIBRARY);
    check_round(json!({"error": "denied by a hook"}), accepted(), 9, "denied by a hook");
}

#[test]
fn structured_output_needs_a_real_model() {
    let request = Request { output_schema: Some(&Value::Null), ..Request::default() };
    let result = futures::executor::block_on(Offline { has_repos: false }.complete(request, &mut |_| {}));
    assert!(matches!(result, Err(ModelError::Fatal(message)) if message.contains("real model")));
}
