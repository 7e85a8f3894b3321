//! What the check of an answer flags, and what it lets be.

use reigner_core::evidence::Content;
use reigner_core::finding::FindingKind;
use serde_json::json;

use super::{Session, assert_none, original};

/// Each case is the cited values, an answer, and what is unsupported in it.
#[track_caller]
fn check(cases: &[(&[&str], &str, &[&str])]) {
    assert_none(cases.iter().filter_map(|(cited, answer, expected)| {
        let found = Session::citing(cited).unsupported(answer);
        (found != *expected).then(|| format!("{answer:?} citing {cited:?}: {found:?}, not {expected:?}"))
    }));
}

/// Each case is a cited value, the figures that it backs, and those that it does not.
#[track_caller]
fn check_backing(cases: &[(&str, &[&str], &[&str])]) {
    assert_none(cases.iter().flat_map(|(cited, backed, unbacked)| {
        let session = Session::citing(&[cited]);
        let passes = move |figure: &str| session.unsupported(&format!("It was {figure} [1].")).is_empty();
        let all =
            backed.iter().map(|figure| (figure, true)).chain(unbacked.iter().map(|figure| (figure, false)));
        all.filter(move |(figure, expected)| passes(figure) != *expected)
            .map(move |(figure, expected)| format!("{cited:?} backs {figure:?} should be {expected}"))
    }));
}

#[test]
fn figures_match_rounded_and_at_any_scale() {
    check_backing(&[
        (
            "52,640",
            &[
                "52640",
                "$52,640 million",
                "$52.64B",
                "$52.6 billion",
                "$53bn",
                "52,640,000",
                "52,600",
                "about 50,000",
                "52,6 Mrd.",
                "52 640 euros",
                "526.4亿",
            ],
            &[
                "52,641",
                "640",
                "52",
                "52.640",
                "526,400",
                "5,264",
                "$52.7 billion",
                "$5.26 billion",
                "50,000",
                "52.6%",
                "$0.1 trillion",
            ],
        ),
        (
            "(1,685)",
            &[
                "-1,685",
                "$(1,685)",
                "$1.685 billion",
                "$1.7 billion",
                "١٬٦٨٥",
                "about ($1,690)",
                "nearly $2 billion",
            ],
            &["1.685", "16,850", "1,690", "$2 billion", "١٬٦٨٦"],
        ),
        ("1.685", &["1.69", "1.7"], &["1,685"]),
        ("197.48", &["197,480"], &["197,490"]),
        ("1.234,56", &["1,234.56", "1234,6", "1,235"], &["1.234", "123,456"]),
        (
            "$5 million",
            &["$5M", "5 mn", "$5,000,000", "5,000 thousand", "500万", "50 lakh"],
            &["$5 billion", "$5B", "5bn", "5k", "5%"],
        ),
        ("1950", &["$1,950", "$1.95 billion"], &["$1,951"]),
        ("28", &["28.0", "roughly 30"], &["30", "28.4"]),
        ("0.4", &["0.40"], &["0"]),
        (
            "$0.625",
            &["62.5 cents", "63¢", "sixty-three cents"],
            &["63", "6 cents", "64 cents", "0.625 cents", "63 centres"],
        ),
        ("35 cents", &["35 cents", "$0.35"], &["$3.50", "$0.36", "$35"]),
        ("12345678901234567890", &["12345678901234567890"], &["12345678901234567891"]),
    ]);
}

#[test]
fn a_percentage_matches_a_percentage_or_a_fraction() {
    check_backing(&[
        ("0.125", &["12.5%", "13 percent"], &["1.25%", "125%"]),
        ("12.5%", &["0.125", "12,5 %", "1,250 basis points"], &["12.6%", "$12.5 million", "12,500"]),
        ("5,000", &[], &["5%"]),
        ("5%", &[], &["5,000", "500%"]),
        ("2.4%", &["2%"], &["3%"]),
    ]);
}

#[test]
fn a_phrase_backs_its_quantities_and_not_its_dates() {
    check_backing(&[
        ("On March 31, 2019 the fee rose to $75", &["$75"], &["31", "$31", "$2 billion"]),
        ("one claim in twelve weeks", &["12 weeks"], &["13 weeks", "$1 billion"]),
        ("The fee is 75.[4]", &["75"], &["4"]),
    ]);
}

#[test]
fn a_figure_is_seen_however_it_is_written() {
    check(&[
        (&[], "$8/month, $2,000, $2019, 3x, 500mg", &["$8", "$2,000", "$2019", "3x", "500"]),
        (&["8"], "$999[1]", &["$999"]),
        (&[], "Rent is $64/sq.ft a year.", &["$64"]),
        (&["10"], "10-20 days, or a **45**-day term", &["20", "45"]),
        (&[], "It has 2000 employees who work per week 40 hours.", &["2000", "40"]),
        (&[], "价格是450元，増加は１２％です", &["450", "１２％"]),
        (&[], "USD500, _75_ and [1,685]", &["USD500", "75", "1,685"]),
        (&[], "Backups run every 1 hour, and tickets are each $1.", &["1", "$1"]),
        (&[], "42", &["42"]),
        (&["8"], "42. [1]", &["42"]),
        (&[], "In May 5% left, and 6 may follow.", &["5%", "6"]),
        (&[], "1. Page 28 gives 77.", &["77"]),
        (&[], "On page 60, 1,685 is given.", &["1,685"]),
        (&[], "| Plan | Seats |\n|---|---|\n| Team | 25 |", &["25"]),
        (&[], "```\n1\n```\nThen 77.", &["77"]),
        (&[], "Fees:\n\n    Adults 77\n\nA ` here,\n88 and a ` there.", &["77", "88"]),
    ]);
}

#[test]
fn labels_are_not_claims() {
    let honest = [
        "September 28, 2024; 28 Sept. 2024; the 28th of September; Sep 28-30; 28. März 2024; 28-Sep-24",
        "2024-09-28, 2024/9/28, 9/28/24, 28.09.2024, 09/2024, 2024年9月28日, 2024-09-28T10:15:00Z",
        "In 2018, 2022-23, 2019–2021, the 1990s, FY2024, FY 24 and Q3 '24. In 2018 employees left.",
        "At 9:30, 17:45:10, 5pm or 9-11 a.m., and 24/7.",
        "1. First\n2) Second\n  - **3.** Third\n## 4. Fourth\n### 4.1 Fifth\nEither: (1) this, or (2) that.",
        "The 3rd 10-K, Form 8-K, Item 1A, 4Q18, COVID-19, GPT-4, 5G, a 401(k), ISO 27001 and ticket #4471.",
        "Version 2.1, v3.4, 1.2.3, Python 3.12 and commit 3fa9c1d.",
        "See page 60, pages 12-14 and 18, p. 7, section 4.2, § 12, Note 15 and line 88.",
        "Set `retries = 5` or `items[7]`:\n```yaml\nport: 8080\n```",
        "At https://example.com/a/123?b=45, [the list](docs/77), acme/2018/part-2.md:14 or desk42@example.com.",
        "| # | Name |\n|---|---|\n| 1 | Oak |\n| 2 | Elm |",
    ];
    check(&honest.map(|answer| (&[][..], answer, &[][..])));
}

#[test]
fn a_marked_figure_needs_the_citation_that_it_is_marked_with() {
    let cited = &["$8", "$15", "40"][..];
    check(&[
        (cited, "It costs $8. [1]", &[]),
        (cited, "It costs $8. [2]", &["$8"]),
        (cited, "It costs $8.[2] Seats: 40.", &["$8"]),
        (cited, "It costs $8 in the U.S. market [2].", &["$8"]),
        (cited, "It costs $8. [1] Teams pay $15. [2]", &[]),
        (cited, "It costs $8 [2] or $15 [1].", &["$15"]),
        (cited, "It costs $8. Teams pay $15 [2].", &[]),
        (cited, "$8 or $15 [1][2]; $8 or $15 [1, 2]. $8, $15, 40 [1-3].", &[]),
        (cited, "- Solo: $8\n- Team: $15 [2]", &[]),
        (cited, "| Solo | $8. Yearly. | [2] |\n| Team | $15 | [2] |", &["$8"]),
        (cited, "料金は$8です。[2]", &["$8"]),
        (cited, "It costs $8 [7], or $9 [1, 9] [0].", &["[7]", "$9", "[9]", "[0]"]),
    ]);
}

#[test]
fn a_scale_carries_over_from_a_heading_or_along_a_range() {
    check(&[
        (&["52,640"], "| Sales ($ billions) |\n|---|\n| 52.6 [1] |", &[]),
        (&["52,640"], "| Sales |\n|---|\n| 52.6 [1] |", &["52.6"]),
        (&["1,500", "1,600"], "Expect $1.5 to $1.6 billion [1][2].", &[]),
    ]);
}

#[test]
fn a_quote_repeated_word_for_word_passes() {
    let cited = &["Rain fell for 40 days.[12] It stopped [3] at 7,5 m.", "| 14 | (2) | [9] |"][..];
    check(&[
        (cited, &format!("> {} [1]\n\n> {} [2]", cited[0], cited[1]), &[]),
        (cited, &format!("> {} [1]", cited[1]), &["14", "2", "9"]),
        (cited, "> Rain fell for 41 days.[12] It stopped. [1]", &["41", "[12]"]),
    ]);
}

#[test]
fn the_users_figures_and_the_sources_names_need_no_citation() {
    let mut session = Session::citing(&["$8"]);
    session.ask("Did 3M pay over $4,000 on May 9?");
    assert_eq!(session.unsupported("3M's fee was under 4000, as was 7K's."), [""; 0]);
    assert_eq!(session.unsupported("It paid $3 million to 9 firms, not 4M."), ["$3 million", "9", "4M"]);
}

#[test]
fn the_sources_are_the_marked_citations_or_else_this_rounds() {
    let mut session = Session::citing(&["$8", "$15"]);
    let numbers = |session: &Session, answer| -> Vec<u32> {
        session.verdict(answer).sources.iter().map(|source| source.number).collect()
    };
    assert_eq!(numbers(&session, "$15 [2]"), [2]);
    assert_eq!(numbers(&session, "$15"), [1, 2]);
    session.ask("And then?");
    assert_eq!(numbers(&session, "$15"), [2]);
    assert_eq!(numbers(&session, "No more."), [0; 0]);
}

#[test]
fn a_citation_that_no_longer_holds_backs_nothing_and_keeps_its_number() {
    let mut session = Session::citing(&["$8"]);
    session.ledger.retain_citations(|_| false);
    let findings = session.verdict("$8 [1][2]").findings;
    let kinds: Vec<_> = findings.iter().map(|finding| finding.kind).collect();
    assert_eq!(kinds, [FindingKind::Unbacked, FindingKind::StaleMarker, FindingKind::UnknownMarker]);
    assert_eq!(session.cite(json!({"source": "doc", "value": "$8"})).unwrap().number, 2);
}

#[test]
fn another_figure_of_the_line_passes_only_among_the_same_words() {
    let row = "Due after 5 years 1,577 1,373";
    let mut session = Session::over([("doc", Content::Original(original(&[row])))]);
    session.cite(json!({"source": "doc", "value": "1,577"})).unwrap();
    assert_eq!(session.unsupported("The amount due after 5 years was 1,577 [1]."), [""; 0]);
    assert_eq!(session.unsupported("It has 5 lenders, and owed 1,373 [1]."), ["5", "1,373"]);
    assert_eq!(session.unsupported("The amount due after 6 years was 1,577 [1]."), ["6"]);
    session.cite(json!({"source": "doc", "value": "1,373"})).unwrap();
    assert_eq!(session.unsupported("Due after 5 years 1,577 [2]."), ["1,577"]);
    session.ledger.mark_hooked([(1, None), (2, None)].into());
    assert_eq!(session.unsupported("The amount due after 5 years was 1,577 [1]."), ["5"]);
}
