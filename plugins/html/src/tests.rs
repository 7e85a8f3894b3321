//! Pages in, Markdown out.

use reigner_sdk::{Document, Loader, Result, Source};

use crate::Html;

fn load(html: impl AsRef<[u8]>) -> Result<Document> {
    Html::load(&Source { name: "page.html".to_owned(), ..Source::default() }, html.as_ref().to_vec())
}

#[track_caller]
fn check(html: impl AsRef<[u8]>, expected: &[&str]) {
    assert_eq!(load(html).unwrap().blocks.iter().map(|block| &block.text).collect::<Vec<_>>(), expected);
}

#[test]
fn text_is_what_a_reader_sees() {
    check(
        "<p>A <a href=/x>snake_case</a>\n <b>*na</b>me* [1] &amp;&nbsp;co&shy;op<img alt=icon>",
        &["A snake_case *name* [1] & coop"],
    );
    check("<p>1,577<sup>2</sup> on the 4<sup>th</sup>", &["1,577^2 on the 4th"]);
    check("one<br>two<br><br>three<div>four</div>five", &["one\ntwo", "three", "four", "five"]);
    check("<ol start=3><li><p>a<ul><li>b</ul><li>c</ol>d", &["3. a\n  - b\n4. c", "d"]);
    check("<pre>if a:\n  b ```</pre>", &["````\nif a:\n  b ```\n````"]);
}

#[test]
fn blocks_lie_under_their_headings() {
    let document = load("<title> The\nmill </title><h1>A</h1><h3>B</h3>x<h2>C</h2><h2></h2>y").unwrap();
    let paths: Vec<_> = document.blocks.iter().map(|block| block.headings.join(">")).collect();
    assert_eq!(paths, ["A", "A>B", "A>B", "A>C", "A>C"]);
    assert_eq!(document.title.as_deref(), Some("The mill"));
}

#[test]
fn furniture_goes_and_content_stays() {
    check(
        "<header><h1>Site</h1></header><nav>Home</nav><script>x()</script><aside>Ads</aside>\
         <article><header><h1>Post</h1></header><p hidden>no<p style='DISPLAY : none'>no</p>\
         <aside>Note</aside><footer>Byline</footer></article><footer>Legal</footer>",
        &["# Post", "Note", "Byline"],
    );
    check("<header><h1>Report</h1>March<nav>Home</nav></header>Text", &["# Report", "March", "Text"]);
    check("<div class=navbar><main>Unclosed</main>", &["Unclosed"]);
    check("<nav>Only links</nav>", &["Only links"]);
}

#[test]
fn values_stay_under_their_headings() {
    check(
        "<table><caption>Fares</caption><tr><th rowspan=2>Route<th colspan=2>Price<tr><th>Day<th>Night\
         <tr><td rowspan=2><p>North<p>loop<td>2|3<td><tr><td colspan=2>free</table>",
        &[
            "Fares",
            "| Route | Price | Price |\n| --- | --- | --- |\n| Route | Day | Night |\n\
             | North loop | 2｜3 |  |\n| North loop | free | free |",
        ],
    );
}

#[test]
fn a_statement_loses_its_spacing_cells() {
    check(
        "<table><tr><td><td><td><tr><td><td colspan=2>2021<td><td>&nbsp;<td colspan=2>2020<td>\
         <tr><td>Rent<td>$<td>(1,200<td>)<td><td>$<td>900<td>\
         <tr><td>Margin<td colspan=2>4<td>%<td><td><td>—<td></table>",
        &["|  | 2021 | 2020 |\n| --- | --- | --- |\n| Rent | $(1,200) | $900 |\n| Margin | 4% | — |"],
    );
    check(
        "<table><tr><td>Unit<td>Value<tr><td>$<td>5</table>",
        &["| Unit | Value |\n| --- | --- |\n| $ | 5 |"],
    );
}

#[test]
fn a_layout_table_is_running_text() {
    check("<table><tr><td><td>Hi,<tr><td>&nbsp;<td>Welcome.</table>", &["Hi,", "Welcome."]);
    check(
        "<table><tr><td>Open:<td>daily<tr><td>Side<td><h2>Rates</h2><table><tr><td>a<td>1<tr><td>b<td>2</table></table>",
        &["Open: daily", "Side", "## Rates", "| a | 1 |\n| --- | --- |\n| b | 2 |"],
    );
}

#[test]
fn the_encoding_is_the_marked_or_declared_one() {
    check(b"<meta charset=windows-1252>caf\xe9", &["café"]);
    check(b"<meta http-equiv=Content-Type content='text/html; Charset=ISO-8859-1'>caf\xe9", &["café"]);
    check("\u{feff}<meta charset=windows-1252>café", &["café"]);
    check(
        b"<?xml version='1.0' encoding='latin1'?><head><script src='a'/></head>caf\xe9<br/>x",
        &["café\nx"],
    );
    check(b"caf\xe9 au lait", &["café au lait"]);
    check(b"<meta charset=utf-8>caf\xc3\xa9 \x92", &["café \u{fffd}"]);
}

#[test]
fn extremes_are_read_or_refused_by_cause() {
    check("<span>".repeat(4_000) + "deep", &["deep"]);
    assert!(load("<span>".repeat(100_000)).unwrap_err().to_string().contains("nested"));
    let wide = format!("<table><tr><td><tr>{}", "<td colspan=999999999>x".repeat(20));
    assert!(load(wide).unwrap_err().to_string().contains("columns"));
}

#[test]
fn a_block_has_a_line_only_where_it_is_right() {
    let page = "<title>T</title>\n<h1>A</h1>\n<p>\n  b\n  <b>c</b></p>\n<ul>\n<li>d\n<li>e</ul>\n<ul><li>f<li>g</ul>\n\nh";
    for page in [page.to_owned(), page.replace('\n', "\r\n")] {
        let blocks = load(page).unwrap().blocks;
        let lines: Vec<_> = blocks.iter().map(|block| block.locator.get("line")?.as_u64()).collect();
        assert_eq!(lines, [Some(2), Some(4), Some(7), None, Some(11)]);
    }
}

#[test]
fn skip_links_and_edit_links_are_furniture() {
    check(
        "<a href=#top>Zum Inhalt</a><h2>Mühle</h2><span>[<a href='?do=edit'>ändern</a>]</span><p><a href=#x>Rad</a>",
        &["## Mühle", "Rad"],
    );
}

#[test]
fn marks_come_from_tags_and_from_css() {
    check(
        "<style>/* } */ .old td, .was {text-decoration: line-through} @media print {p {display: none}}\
         .up {vertical-align: super} .gone {display: none}</style>\
         <p>In <del>30\ndays</del> or <i class=was>45</i>, 6<b class=up>1</b> at 2 <font face=Symbol>m</font>g\
         <p class=gone>Draft<p><input type=checkbox checked>Yes<select><option>a<option selected>b</select>\
         <table><tr><th>a<th>b<tr class=old><td>c<td>d</table>",
        &[
            "In ~~30 days~~ or ~~45~~, 6^1 at 2 μg",
            "⟦hidden: Draft⟧",
            "☒ Yes b",
            "| a | b |\n| --- | --- |\n| ~~c~~ | ~~d~~ |",
        ],
    );
}

#[test]
fn content_that_a_click_opens_is_read() {
    check(
        "<style>.body {display: none} .open .body {display: block}</style><p class=body>a</p><p hidden>no</p>\
         <p id=x hidden>b</p><i aria-controls=x></i><h2><button>Why?</button></h2><p style=display:none>c",
        &["a", "b", "## Why?", "c"],
    );
}

#[test]
fn a_list_counts_as_it_is_shown() {
    check(
        "<ol type=a><li>x<ol style='list-style: upper-roman' start=4><li>y</ol><li>z</ol><ol reversed><li>p<li>q",
        &["a. x\n  IV. y\nb. z", "2. p\n1. q"],
    );
}

#[test]
fn a_links_address_follows_its_paragraph() {
    check(
        "<p>The <a href=https://mill.example/f>form</a>, or <a href=mailto:a@mill.example>a@mill.example</a>.",
        &["The form, or a@mill.example.", "[form]: https://mill.example/f"],
    );
}

#[test]
fn a_table_states_its_header_and_caption() {
    let page = "<table><caption>Fares</caption><thead><tr><td>a<td>b<tr><td>c<td>d</thead><tr><th>e<td>f";
    let stated = &load(page).unwrap().blocks[1].locator["table"];
    assert_eq!(*stated, reigner_sdk::json!({"header_rows": 2, "caption": "Fares"}));
}
