//! Claims that contradict their source, and true ones in other words.

use reigner_core::evidence::Content;
use serde_json::json;

use super::{Session, assert_none, original};

const ACME: &str = "# Statements\n\n(Dollars in millions, except per share amounts)\n\n\
    | | 2024 | 2023 | Change |\n|---|---|---|---|\n\
    | Revenue | $8,140 | $7,215 | 13% |\n| Cost of revenue | 4,906 | 5,120 | (4)% |\n\
    | Net income (loss) | 611 | (253) | |\n| Purchases of property, plant and equipment | (1,685) | (1,420) | |\n\
    | Notes due 2031 | 750 | 745 | |\n| Notes due 2035 | 930 | 925 | |\n\
    | Earnings per share: | | | |\n| Basic | 2.45 | (1.02) | |\n| Average shares: | | | |\n| Basic | 249 | 247 | |";
const NOTES: &str = "Grants were $5.2 million in 2024 and $4.1 million in 2023. Freight fell 7%. We sell the 40 Series.\n\n\
    Invoices are due in ~~30~~ sixty days, and a refund takes two weeks.\n\n~~Pets are welcome.~~\n\n\
    (In thousands)\n\n| | January 28, 2023 | January 29, 2022 |\n|---|---|---|\n| Leases | €3,310 | €2,870 |\n\
    | Research and development expense | 96 | 85 |\n| Sales of services | 77 | 66 |";

/// Each case is the values to cite, the formulas to work out, an answer, and the kinds of its findings.
#[track_caller]
fn check(cases: &[(&[&str], &[&str], &str, &str)]) {
    assert_none(cases.iter().filter_map(|(values, formulas, answer, expected)| {
        let mut session = Session::over([
            ("acme", Content::Original(original(&[ACME, NOTES]))),
            ("birchco", Content::Original(original(&["| | 2024 |\n|---|---|\n| Revenue | 17 |"]))),
        ]);
        for value in *values {
            session.cite(json!({"source": "acme", "value": value})).unwrap();
        }
        formulas.iter().for_each(|formula| _ = session.calculate(formula));
        let findings = session.verdict(answer).findings;
        let kinds: Vec<&str> = findings.iter().map(|finding| finding.kind.as_str()).collect();
        (kinds.join(" ") != *expected).then(|| format!("{answer:?}: {findings:?}, not {expected:?}"))
    }));
}

#[test]
fn a_claim_must_not_name_another_period() {
    let both = &["7,215", "8,140"][..];
    check(&[
        (both, &[], "Revenue rose from $7,215 million in 2023 to $8,140 million in FY24 [1][2].", ""),
        (both, &[], "In 2024 revenue was $8.1 billion [2], up from $7.2 billion [1].", ""),
        (both, &[], "Against 2023, revenue rose to $8,140 million [2].", ""),
        (both, &[], "Revenue was 8,140 and 7,215 in 2024 and 2023, respectively [1][2].", ""),
        (both, &[], "The 2024 report gives $7,215 million for the prior year [1].", ""),
        (both, &[], "Revenue was 7,215 and 8,140 in 2024 and 2023, respectively [1][2].", "column column"),
        (both, &[], "It went from $8,140 million in 2023 to $7,215 million in 2024 [1][2].", "column column"),
        (both, &[], "Revenue in 2021 was $7,215 million [1].", "column"),
        (both, &[], "For 2024:\n- Revenue: $7,215 million [1]", "column"),
        (both, &[], "| | 2024 | 2023 |\n|---|---|---|\n| Revenue | 7,215 [1] | 7,215 [1] |", "column"),
        (&["8,140"], &[], "Revenue was 8,140 in 2024 and 7,215 in 2023 [1].", ""),
        (&["8,140"], &[], "Revenue was 7,215 in 2024 [1].", "unbacked"),
        (&["3,310"], &[], "Leases were €3.3 million in FY2022 [1].", ""),
        (&["3,310"], &[], "Leases were €3.3 million at January 29, 2022 [1].", "column"),
        (&["$4.1 million"], &[], "Grants came to $4.1 million in 2024 [1].", "column"),
    ]);
}

#[test]
fn a_claim_must_not_name_another_row_or_document() {
    check(&[
        (&["1,685"], &[], "Capex was $1,685 million [1].", ""),
        (&["1,685"], &[], "Although revenue rose, capex was only $1,685 million [1].", ""),
        (&["4,906"], &[], "COGS was $4,906 million [1].", ""),
        (&["4,906"], &[], "Revenue was $4,906 million [1].", "row"),
        (&["8,140"], &[], "Cost of revenue was $8,140 million [1].", "row"),
        (&["3,310"], &[], "Rents, well ahead of service sales, reached €3,310 thousand [1].", ""),
        (&["3,310"], &[], "That is ahead of service sales at €3,310 thousand [1].", "row"),
        (&["3,310"], &[], "That is ahead of service sales, which were €3,310 thousand [1].", "row"),
        (&["3,310"], &[], "Still, that is ahead of service sales, at €3,310 thousand [1].", "row"),
        (&["3,310"], &[], "R&D was €3,310 thousand [1].", "row"),
        (&["3,310"], &[], "Service sales totaled €3,310 thousand [1].", "row"),
        (&["750"], &[], "The notes due 2035 stood at $750 million in 2024 [1].", "row"),
        (&["2.45"], &[], "Basic EPS was $2.45 [1].", ""),
        (&["249"], &[], "Basic earnings per share were 249 [1].", "row"),
        (&["8,140"], &[], "Acme's revenue, unlike Birchco's, was $8,140 million [1].", ""),
        (&["8,140"], &[], "Birchco had revenue of $8,140 million [1].", "document"),
    ]);
}

#[test]
fn a_claim_must_keep_the_sign_scale_and_unit() {
    check(&[
        (&["253"], &[], "It made a loss of $253 million [1], or -$0.25 billion [1].", ""),
        (&["253"], &[], "It made a profit of $253 million [1].", "sign"),
        (&["253"], &[], "Net income was $253 million [1].", "sign"),
        (&["611"], &[], "Net income ($611 million) recovered [1].", ""),
        (&["611"], &[], "Net income was ($611 million) [1].", "sign"),
        (&["(4)%"], &[], "Cost of revenue rose 4% [1].", "sign"),
        (&["7%"], &[], "Freight rose by 7% [1].", "sign"),
        (&["5.2"], &[], "Grants were $5.2 billion [1].", "scale"),
        (&["8,140"], &[], "Revenue was $8,140 thousand [1], or $8,140,000 [1].", "scale scale"),
        (&["8,140"], &[], "| | $ billions |\n|---|---|\n| Revenue | 8,140 [1] |", "scale"),
        (&["2.45"], &[], "Basic EPS was $2.45 million [1].", "scale"),
        (&["4,906"], &[], "Cost of revenue was 4,906 million euros [1].", "currency"),
        (&["611"], &[], "Net income was 611% [1].", "percent"),
        (&["13%"], &[], "Revenue grew $13 million [1].", "percent"),
    ]);
}

#[test]
fn a_result_is_held_to_its_operands() {
    let both = &["8,140", "7,215"][..];
    let change = &["8140 - 7215"][..];
    let costs = &["4,906", "8,140"][..];
    check(&[
        (both, change, "Revenue rose by $925 million from 2023 to 2024 [1][2].", ""),
        (both, &["(8140 + 7215) / 2"], "The mean is (8,140 + 7,215) / 2 = $7,677.5 million [1][2].", ""),
        (costs, &["4906 / 8140"], "It spent 60 cents for each dollar [1][2].", ""),
        (costs, &["4906 / 8140"], "It spent 66 cents for each dollar [1][2].", "unbacked"),
        (costs, &["4906 / 8140"], "It spent $0.60 for every $1 it took [1][2].", ""),
        (costs, &["4906 / 8140"], "It spent $0.60 for every $10 it took [1][2].", "unbacked"),
        (
            &["611", "253"],
            &["611 - 253"],
            "| | 2024 | 2023 |\n|---|---|---|\n| Profit [1][2] | 611 | (253) |",
            "",
        ),
        (&["249", "8,140"], &["8140 / 249"], "Basic: 32.7 [1][2].", ""),
        (both, change, "Revenue fell by $925 million [1][2].", "sign"),
        (both, change, "Revenue rose by $925 billion [1][2].", "scale"),
        (both, change, "Cost of revenue rose by $925 million [1][2].", "row"),
        (both, &["(8140 + 7215) / 2"], "Average net income was $7,677.5 million [1][2].", "row"),
        (&["8,140", "two weeks"], &["8140 + 2"], "Together, $8,142 million [1][2].", "scale"),
        (&["4,906", "7,215"], &["4906 / 7215"], "Costs took 68% in 2024 [1][2].", "column"),
        (&["611", "253"], &["611 - 253"], "Net income rose by $358 million [1][2].", "sign"),
        (&["750", "$5.2 million"], &["750 + 5.2"], "Together, $755.2 million [1][2].", ""),
        (&["750", "3,310"], &["750 + 3310"], "Together, 4,060 million [1][2].", "scale"),
    ]);
}

#[test]
fn words_are_checked_too() {
    check(&[
        (&["sixty days"], &[], "Invoices are due in 60 days [1], that is sixty days [1].", ""),
        (&["sixty days"], &[], "The 40 Series has a ratio below 1.0 [1].", ""),
        (&["sixty days"], &[], "For the 40, invoices are due in 60 days [1].", ""),
        (&["sixty days"], &[], "- **40:** due in 60 days [1]", ""),
        (&["sixty days"], &[], "For the 41 and 40, invoices are due in 60 days [1].", "unbacked"),
        (&["sixty days"], &[], "Invoices are due within the 40 days [1], or in 40 [1].", "unbacked unbacked"),
        (&["sixty days"], &[], "Invoices are due in ninety days [1].", "unbacked"),
        (&["two weeks"], &[], "One of the terms is that a refund takes three weeks [1].", "unbacked"),
        (&["two weeks"], &[], "It says “a refund takes … weeks” [1].", ""),
        (&["two weeks"], &[], "It says \"refunds are prompt\" [1].", "quotation"),
        (&["30"], &[], "Invoices are due in 30 days [1].", "not_in_force"),
        (&["30"], &[], "The term of 30 days was struck out [1].", ""),
        (&["Pets are welcome"], &[], "You may bring a dog [1].", "not_in_force"),
    ]);
}

#[test]
fn a_number_cited_by_its_page_means_the_cell_that_the_claim_names() {
    let page =
        "| | 2024 | 2023 |\n|---|---|---|\n| Loans | 98 | 75 |\n| Deposits | 75 | 61 |\n| Cash | 14 | 19 |";
    let mut session = Session::over([("bank", Content::Original(original(&[page])))]);
    session.cite(json!({"source": "bank", "locator": {"page": 1}, "value": "75"})).unwrap();
    let verdict = session.verdict("Deposits were 75 in 2024 [1].");
    assert_eq!(verdict.unsupported(), [""; 0]);
    assert_eq!(verdict.sources[0].quote, "| Deposits | 75 | 61 |");
    assert_eq!(verdict.sources[0].cell.as_ref().unwrap().with_text(), "Deposits · 2024: 75");
    for wrong in ["Loans were 75 in 2024 [1].", "Cash was 75 in 2024 [1]."] {
        assert_eq!(session.unsupported(wrong), ["75"], "{wrong}");
    }
}

#[test]
fn a_table_with_no_scale_takes_it_from_its_document() {
    let table = "| | 2024 |\n|---|---|\n| Loans | $3,604 |\n| Deposits | 725 |";
    let scaled = "(In millions)\n\n| | 2023 |\n|---|---|\n| Cash | 19 |";
    let restated = [table, "Loans reached $3.6 billion, and deposits $725 million."];
    let cases: [(&[&str], &[&str]); 3] = [
        (&[table], &[]),
        (&restated, &["$3,604 billion"]),
        (&[scaled, scaled, scaled, scaled, "Loans", table], &["$3,604 billion"]),
    ];
    for (pages, flagged) in cases {
        let mut session = Session::over([("bank", Content::Original(original(pages)))]);
        session.cite(json!({"source": "bank", "value": "3,604"})).unwrap();
        let answer = "Loans were $3,604 [1], $3.6 billion [1] or $3,604 billion [1].";
        assert_eq!(session.unsupported(answer), flagged, "{pages:?}");
    }
}

#[test]
fn a_record_is_known_by_any_of_its_cells_of_words() {
    let page = "| Name | Dept | Salary |\n|---|---|---|\n| Alice Quoll | Sales | 5100 |\n\
        | Bob Numbat | Sales | 4200 |\n| Cy Bilby | Legal | 3900 |\n| ~~Di Emu~~ | Legal | 500 |";
    let cases = [
        ("5100", "Alice earns 5100 [1], more than Bob.", ""),
        ("5100", "The top salary in Sales is 5100 [1].", ""),
        ("5100", "Bob Numbat's colleague Alice earns 5100 [1].", ""),
        ("5100", "Bob Numbat's salary is 5100 [1].", "row"),
        ("5100", "Bob Numbat in Sales has a salary of 5100 [1].", "row"),
        ("5100", "Bob earns 5100 [1].", "row"),
        ("5100", "The salary of Cy Bilby (Legal) is 5100 [1].", "row"),
        ("500", "Di Emu earns 500 [1].", "not_in_force"),
    ];
    for (value, answer, expected) in cases {
        let mut session = Session::over([("staff", Content::Original(original(&[page])))]);
        session.cite(json!({"source": "staff", "value": value})).unwrap();
        let findings = session.verdict(answer).findings;
        assert_eq!(String::from_iter(findings.iter().map(|it| it.kind.as_str())), expected, "{answer}");
    }
}
