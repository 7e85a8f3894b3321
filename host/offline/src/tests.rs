//! What is quoted from a passage, and how a round ends when things go wrong.

use reigner_core::model::Message;
use reigner_core::search::{HitTable, Part};
use reigner_core::source_map::SourceMap;
use reigner_core::tool::{CUT_MARK, ToolSpec};

use super::*;

/// A hit that has all of `snippet`, from the artifact's line 20.
fn hit(source: &str, snippet: &str) -> Hit {
    let line_of = |byte: usize| 20 + snippet[..byte].matches('\n').count();
    let mut part = Part::default();
    part.line = 20;
    part.lines = snippet.split('\n').count() + usize::from(snippet.ends_with(CUT_MARK));
    let mut hit = Hit::default();
    hit.source = source.to_owned();
    hit.page = Some(4);
    hit.snippet = snippet.to_owned();
    hit.parts = vec![part];
    for table in SourceMap::new(snippet, Vec::new()).tables {
        let mut described = HitTable::default();
        described.line = line_of(table.start);
        described.last_line = line_of(table.end);
        described.header_rows = table.header_rows;
        described.caption = table.caption;
        described.measure = table.measure;
        hit.tables.push(described);
    }
    hit
}

/// The `field` of each citation that the question gets.
fn cited(snippet: &str, question: &str, field: &str) -> Value {
    let hits = [hit("raw/kestrel.md", snippet)];
    let citations = find(&Question::parse(question), &hits, &[]).map(|answer| answer.citations());
    citations.unwrap_or_default().iter().map(|citation| citation[field].clone()).collect()
}

#[track_caller]
fn check(snippet: &str, question: &str, expected: &[&str]) {
    assert_eq!(cited(snippet, question, "value"), json!(expected), "{question}");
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
    check("Owner: Facilities team\nReview date: 3 May", "When is the review?", &["3 May"]);
    let invoice = "Invoice number: INV-41\nCustomer: Tern Bakery\nTotal due: $84.50";
    let total = cited(invoice, "What is the total due on invoice INV-41?", "value");
    assert_ne!(total[0], "INV-41");
    check(invoice, "What is the total due?", &["$84.50"]);
    check("Doors lock at night. The alarm code is 41... [truncated]", "What is the alarm code?", &[]);
}

#[test]
fn a_printed_row_is_read_by_the_years_above_it() {
    let years = "(Thousands) 2031 2030";
    let printed = format!("{years}\nSales of land 14 9\nPurchases of land (71) (65)\nOther 3 2");
    check(&printed, "What were Kestrel's land purchases in 2031?", &["Purchases of land (71) (65)", years]);
    check(&printed, "What were Kestrel's land purchases in 2024?", &[]);
}

const ACCOUNTS: &str = "\
## Kestrel Boats Ltd

| | 2031 | 2030 |
|---|---|---|
| Revenue | 70 | 60 |
| Moorings | 8 | 7 |

## Results

| | 2031 | 2030 |
|---|---|---|
| Total revenue | 900 | 800 |
| Cost of revenue | (500) | ~~(400)~~ (450) |
| Other costs | 12 | ⟦hidden: 11⟧ |
| Receivables^(a) | 21 | 20 |
| Stock, net of losses of $4 | 33 | 30 |

## Retail segment

| | 2031 |
|---|---|
| Rent | 5 |

## Asia Pacific

| | 2031 |
|---|---|
| Fuel | 3 |

## Trade

Online orders were 40 in 2031. Sales tax was $3 in 2031. We had 12 shops in 2031.";

#[test]
fn a_look_up_gets_its_cell_or_nothing() {
    for (question, expected) in [
        ("What was Kestrel's revenue in 2031?", &["900"][..]),
        ("kestrel revenue FY30", &["800"]),
        ("What was Kestrel's revenue?", &["900"]),
        ("What was the revenue of Kestrel Boats in 2030?", &["60"]),
        ("What was the cost of revenue in 2030?", &["(450)"]),
        ("What were Kestrel's receivables in 2031?", &["21"]),
        ("What were stock options in 2031?", &[]),
        ("How much stock was there in 2031?", &["33"]),
        ("What was the Retail segment's rent in 2031?", &["5"]),
        ("What was Kestrel's revenue in 2029?", &[]),
        ("What was Falcon's revenue in 2031?", &[]),
        ("What were Kestrel's moorings in 2031?", &[]),
        ("What was Kestrel's rent in 2031?", &[]),
        ("What was Kestrel's fuel in 2031?", &[]),
        ("What was Kestrel's fuel in Asia in 2031?", &["3"]),
        ("What were costs in 2031?", &[]),
        ("What were other costs in 2030?", &[]),
        ("What were orders in 2031?", &[]),
        ("What were Kestrel's sales in 2031?", &[]),
        ("How many shops were there in 2031?", &["We had 12 shops in 2031."]),
    ] {
        check(ACCOUNTS, question, expected);
    }
    let fees =
        "Membership costs $48.\n\n| | 2031 | 2030 |\n|---|---|---|\n| Membership fees | 9,100 | 8,700 |";
    check(fees, "How much does membership cost?", &["Membership costs $48."]);
    let birds = "| No. | Model | Weight | Colour |\n|---|---|---|---|\n| 1 | Wren | 2 kg | Red |\n| 2 | Heron | 9 kg | Grey |";
    check(birds, "What does the Heron weigh?", &["9 kg"]);
    let plan = "| | 2031 | 2031 |\n|---|---|---|\n| | Budget | Actual |\n| Rent | 5 | 6 |";
    check(plan, "What was actual rent in 2031?", &["6"]);
    check(plan, "What was rent in 2031?", &[]);
}

#[test]
fn struck_and_hidden_words_are_not_in_force() {
    check("~~Pets are allowed. Bikes are allowed.~~", "Are bikes allowed?", &[]);
    check("⟦hidden: The alarm code is 41.⟧", "What is the alarm code?", &[]);
    let values = cited("The deposit is ~~400~~ 650 euros.", "What is the deposit?", "value");
    assert_eq!(values, json!([["The deposit is", "650 euros."]]));
}

#[test]
fn a_clause_is_found_by_its_number() {
    let terms = "7.1 We send:\n(a) parcels; and\n(b) letters.\n7.2 We refuse:\n(a) fuel; and\n(b) food that is:\n(i) raw.";
    check(terms, "What does clause 7.1(b) say?", &["letters."]);
    check(terms, "What is in section 7.2 (b)?", &["food that is:", "raw."]);
    check(terms, "What does clause 7.3 say?", &[]);
}

#[test]
fn a_phrase_is_found_without_the_askers_verb_and_a_name_by_its_signs() {
    let rule = "Business class needs the approval of a director.";
    check(rule, "Can I fly business class?", &[rule]);
    check("Orders ship on Mondays.", "Can I cancel an order?", &[]);
    check("The till is written in C#.", "What is written in C++?", &[]);
    check("The Wi-Fi code is on the door.", "Where is the wifi code?", &["The Wi-Fi code is on the door."]);
}

#[test]
fn quotes_and_headers_are_cited_at_their_own_lines() {
    let at = |line: usize| json!({"page": 4, "line": line});
    let wrapped =
        "Visitors sign in at the desk before they go up, and\r\nwait there. Reyes keeps\r\nthe master key.";
    assert_eq!(cited(wrapped, "Who keeps the master key?", "locator"), json!([at(21)]));
    let header = "| Bird | Weight | Span |\n|---|---|---|\n";
    let tables = format!("{header}\n{header}| Heron | 9 kg | 2 m |");
    assert_eq!(cited(&tables, "What about the heron?", "locator"), json!([at(25), at(23)]));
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
    check_round(json!({"hits": [], "note": "It is empty."}), accepted(), 9, "not found. It is empty.");
    check_round(json!({"error": "denied by a hook"}), accepted(), 9, "denied by a hook");
}

#[test]
fn structured_output_needs_a_real_model() {
    let request = Request { output_schema: Some(&Value::Null), ..Request::default() };
    let result = futures::executor::block_on(Offline { has_repos: false }.complete(request, &mut |_| {}));
    assert!(matches!(result, Err(ModelError::Fatal(message)) if message.contains("real model")));
}
