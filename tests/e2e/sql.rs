//! `query_table`: typing, limits, masks, the cache, and citations of its results.

use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, call, say};
use crate::project::Project;

const ORDERS: &str = "Region,Amount,Tax id\nNorth,\"1,200.50\",123-45-6789\nSouth,80,987-65-4321\nNorth,(50),\nTotal,\"1,230.50\",\n";

/// Makes all of `calls` in one run, since a process for each would be slow.
fn results(project: &Project, calls: impl IntoIterator<Item = (&'static str, Value)>) -> Vec<Value> {
    let calls = calls.into_iter().map(|(name, args)| (name.to_owned(), args)).collect();
    let model =
        ScriptedModel::start([Step::Call(calls), call("stop", json!({ "reason": "No." })), say("No.")]);
    project.use_model(&model);
    project.chat("Well?").events_of("tool_result").into_iter().map(|event| event["result"].clone()).collect()
}

fn query(path: &str, sql: &str) -> (&'static str, Value) {
    ("query_table", json!({ "path": path, "sql": sql }))
}

fn cite(value: &str) -> (&'static str, Value) {
    ("register_citation", json!({ "source": "query_table", "value": value }))
}

#[test]
fn tables_are_read_as_people_write_them() {
    // A table with `;` between its cells and ` / ` between its rows, a query, its rows, and a part of the result.
    let cases = [
        ("a;b / x;1,234.50 / y;(52) / z;$3 / v;−1* / w;n/a", "sum(b), count(b)", json!([[1184.5, 4]]), ""),
        ("a;b;c / x;1.234,56 €;1.000 / y;2.000;7", "sum(b), sum(c)", json!([[3234.56, 1007]]), "€"),
        ("a;b / x;１，２００ / y;（５） / z;7", "sum(b)", json!([[1202]]), ""),
        ("a;b / x;12% / y;0.5 %", "sum(b)", json!([[12.5]]), "%"),
        ("a;b / x;$1.2m / y;$300k", "sum(b)", json!([[1_500_000]]), ""),
        ("a;b / x;1.234 / y;2.000", "sum(b)", json!([[3.234]]), "ambiguous"),
        ("id;n / 007;7 / 12;2", "min(id), max(n) / min(n)", json!([["007", 3.5]]), ""),
        ("a;b / x;4 / y;pending / z;8", "avg(b), max(b_text)", json!([[6, "pending"]]), "`pending`"),
        (
            "d;n / 3/4/2024;1 / 25/12/23;2 / Mar 5, 2024;5",
            "min(d), max(d)",
            json!([["2023-12-25", "2024-04-03"]]),
            "",
        ),
        (
            "d;n / 1st Sept 2024;1 / 02.01.2024 14:30;2",
            "min(d), max(d)",
            json!([["2024-01-02 14:30:00", "2024-09-01"]]),
            "",
        ),
        ("d;n / 3/4/2024;1 / 5/6/2024;2", "min(d)", json!([["3/4/2024"]]), "day or the month"),
        ("a;b / x;9 / y;#DIV/0! / z;10", "max(b)", json!([[10]]), "#DIV/0!"),
        ("a;year;b / x;2020; / y;2021;5", "count(year)", json!([[2]]), ""),
        ("a;b;c / ;USD;kg / x;2000;1999 / y;2010;2001", "count(*), sum(\"b USD\")", json!([[2, 4010]]), ""),
        ("a;b / s;m/s / 1;5 / 2;7", "count(*), max(\"b m/s\")", json!([[2, 7]]), ""),
        ("a;b;c / -;(USD);[kg] / x;5;2", "count(*), min(a)", json!([[1, "x"]]), ""),
        ("a;b / ND;trace / 5;2 / 3;4", "count(*), sum(a)", json!([[3, 8]]), "`ND`"),
        ("a;+;- / x;5;2", "\"-\"", json!([[2]]), ""),
        ("a;b;c / x;late;lost / y;5;2", "count(*), sum(b)", json!([[2, 5]]), "`late`"),
        (";n;N / x;1;2", "column_1, n, n_2", json!([["x", 1, 2]]), ""),
        (";Plan;Plan / Site;2024;2025 / Ely;31;37", "\"Plan 2025\"", json!([[37]]), ""),
        (
            "a;b / ~~x~~;~~5~~ / y;~~30~~ 60 / ⟦hidden: z⟧;⟦hidden: 9⟧",
            "sum(b), count(*)",
            json!([[60, 1]]),
            "struck",
        ),
        (
            "a;b / x;1 / y;4 / North total;5 / z;3 / Subtotal;3 / **Total**;8",
            "sum(b)",
            json!([[8]]),
            "`North total`",
        ),
        ("a;b / x;1 / y;4 / ;5", "sum(b), (SELECT b FROM totals)", json!([[5, 5]]), "no label"),
        ("a;b / x;10 / Total Energies;7 / y;1", "sum(b)", json!([[18]]), "may be totals"),
        ("a;b / x;10 / y;20 / z;30", "sum(b)", json!([[60]]), "may be totals"),
    ];
    let project = Project::new();
    for (at, (table, ..)) in cases.iter().enumerate() {
        let mut rows: Vec<String> =
            table.split(" / ").map(|row| format!("| {} |", row.replace(';', " | "))).collect();
        rows.insert(1, "|---".repeat(rows[0].matches('|').count() - 1) + "|");
        project.write(&format!("library/raw/{at}.md"), rows.join("\n"));
    }
    project.write(
        "library/raw/gaps.csv",
        "Stock list\n\nItem,Count\nbolt,1\n\nnut,2\n\n\n\nItem,Count\npin,4\n",
    );
    project.run(&["ingest"]).ok();
    let calls = cases
        .iter()
        .enumerate()
        .map(|(at, case)| query(&format!("{at}.md"), &format!("SELECT {} FROM t", case.1)));
    let results = results(&project, calls.chain([query("gaps.csv", "SELECT sum(count) FROM t")]));
    for ((table, _, rows, part), result) in cases.iter().zip(&results) {
        assert!(result["rows"] == *rows && result.to_string().contains(part), "{table}: {result}");
    }
    assert_eq!(results[cases.len()]["rows"], json!([[7]]), "{}", results[cases.len()]);
}

#[test]
fn a_query_can_only_read_and_its_errors_teach() {
    let two = "# Rents\n\n| Site | Rent |\n|---|---|\n| Ely | 5 |\n\n# Staff\n\n| Name | Age |\n|---|---|\n| Ann | 41 |\n";
    let project = Project::with_documents(&[("orders.csv", ORDERS), ("two.md", two)]);
    let numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    let cases = [
        (query("orders.csv", "SELECT sum(\"Amont\") FROM t"), r#"\"Amount\" (number), \"Tax id\" (text)"#),
        (query("orders.csv", "DELETE FROM t"), "only one SELECT"),
        (query("orders.csv", "SELECT 1; DROP TABLE t"), "only one SELECT"),
        (query("orders.csv", "ATTACH 'made.db' AS other"), "only one SELECT"),
        (query("orders.csv", "VACUUM INTO 'made.db'"), "only one SELECT"),
        (query("orders.csv", "PRAGMA query_only = OFF"), "only one SELECT"),
        (query("orders.csv", "SELECT load_extension('made')"), "not authorized"),
        (
            query(
                "orders.csv",
                &format!("{numbers} SELECT group_concat(i) FROM (SELECT i FROM n LIMIT 30000)"),
            ),
            "size limit",
        ),
        (query("orders.csv", &format!("{numbers} SELECT i FROM n")), "rows fit"),
        (query("two.md", "SELECT * FROM t"), r#"2 `Staff`, 1 rows: \"Name\", \"Age\""#),
        (
            ("query_table", json!({ "path": "two.md", "sql": "SELECT age FROM t", "table": "staff" })),
            "[[41]]",
        ),
        (("query_table", json!({ "path": "two.md", "sql": "SELECT rent FROM t", "table": 1 })), "[[5]]"),
    ];
    for ((call, expected), result) in
        cases.iter().zip(results(&project, cases.iter().map(|case| case.0.clone())))
    {
        assert!(result.to_string().contains(expected), "{call:?}: {result}");
    }
    assert!(!project.path("made.db").exists());
}

#[test]
fn only_what_comes_from_the_table_can_be_cited() {
    let project = Project::with_documents(&[("orders.csv", ORDERS)]);
    let cases = [
        ("SELECT 42", "42", false),
        ("SELECT 100 + 12 AS n FROM t LIMIT 1", "112", false),
        ("SELECT sum(amount) * 0 + 43 FROM t", "43", false),
        ("WITH v(x) AS (VALUES ('44')) SELECT x + 0 FROM v, t LIMIT 1", "44", false),
        ("SELECT CASE WHEN amount > 0 THEN 365 END FROM t LIMIT 1", "365", false),
        ("SELECT coalesce(NULL, 'Atlantis', region) FROM t LIMIT 1", "Atlantis", false),
        ("SELECT count(*) FROM t WHERE amount > 2 LIMIT 2", "2", true),
        ("SELECT round(100.0 * sum(amount > 500) / count(*), 1) FROM t", "33.3", true),
        ("SELECT 'all', sum(CASE WHEN amount < 90 THEN amount ELSE 0 END) FROM t", "30", true),
    ];
    let calls = cases.iter().flat_map(|(sql, value, _)| [query("orders.csv", sql), cite(value)]);
    for ((sql, _, holds), pair) in cases.iter().zip(results(&project, calls).chunks(2)) {
        assert!(pair[0]["rows"].is_array() && pair[1]["ok"] == *holds, "{sql}: {pair:?}");
    }
}

#[test]
fn a_cited_result_shows_its_query_and_is_run_again_by_verify() {
    let project = Project::with_documents(&[("orders.csv", ORDERS)]);
    let sql = "SELECT sum(amount) FROM t WHERE region = 'north'";
    let steps = [query("orders.csv", sql), cite("1,150.50")].map(|(name, args)| call(name, args));
    let model = ScriptedModel::start(steps.into_iter().chain([say("The North has 1,150.50 [1].")]));
    project.use_model(&model);
    let run = project
        .run(&["chat", "-p", "North?"])
        .ok()
        .says("orders.csv")
        .says(&format!("2 of 3 rows of table 1: {sql}"));
    assert!(!run.stderr.contains("warning"), "{run:?}");
    let id = project.run(&["session", "list", "--json"]).json()[0]["session_id"].as_str().unwrap().to_owned();
    for (from, to, code) in [("South,80", "South,81", 0), ("(50)", "(51)", 1)] {
        project.edit("library/raw/orders.csv", from, to);
        project.run(&["ingest"]).ok();
        project.run(&["session", "verify", &id]).exits(code);
    }
}

#[test]
fn a_query_sees_only_what_the_hooks_leave() {
    let project = Project::with_documents(&[("orders.csv", ORDERS)]);
    project.configure(r"plugins: [{ use: pii_redact, config: { patterns: ['\d{3}-\d{2}-\d{4}'] } }]");
    let sql = "SELECT substr(\"Tax id\", 1, 5), \"Tax id\" LIKE '123%', amount FROM t LIMIT 1";
    assert_eq!(results(&project, [query("orders.csv", sql)])[0]["rows"], json!([["[REDA", 0, 1200.5]]));
}

#[test]
fn a_cached_table_is_never_stale_and_is_forgotten() {
    // The cache is for documents of a megabyte.
    let ledger = |word: &str, amount: u32| {
        format!("Note,Amount\n{}", format!("{},{amount}\n", word.repeat(2000)).repeat(100))
    };
    let project = Project::with_documents(&[("ledger.csv", &ledger("quince", 2))]);
    let (name, args) = query("ledger.csv", "SELECT sum(amount) FROM t");
    let sum = || project.tool(name, args.clone()).ok().json();
    let cache =
        project.path("library/artifacts").join(sum()["path"].as_str().unwrap()).with_file_name(".cache");
    assert_eq!(cache.read_dir().unwrap().count(), 2);
    assert_eq!(sum()["rows"], json!([[200]]));
    project.write("library/raw/ledger.csv", ledger("quince", 3));
    project.run(&["ingest"]).ok();
    assert_eq!(sum()["rows"], json!([[300]]));
    project.run(&["forget", "library/raw/ledger.csv", "--yes"]).ok();
    assert!(!cache.exists());
}
