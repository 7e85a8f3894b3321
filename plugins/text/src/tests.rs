//! Files in, located blocks out.

use reigner_sdk::{Document, Loader, Result, Source, json};

use crate::Text;

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Document> {
    Text::load(&Source { name: name.to_owned(), ..Source::default() }, bytes.as_ref().to_vec())
}

/// Each block is its line, its headings and its text. However the file is saved, the result is the same.
#[track_caller]
fn check(name: &str, text: &str, expected: &[(u64, &str, &str)]) -> Document {
    let document = load(name, text).unwrap();
    let blocks =
        document.blocks.iter().map(|b| (b.locator["line"].as_u64().unwrap(), b.headings.join(">"), &*b.text));
    let expected = expected.iter().map(|(line, headings, text)| (*line, headings.to_string(), *text));
    assert_eq!(blocks.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        [text.replace('\n', "\r\n").into(), text.replace('\n', "\r").into(), marked.into_bytes(), utf16]
    {
        assert_eq!(load(name, saved).unwrap(), document);
    }
    document
}

#[test]
fn headings_nest_and_lines_are_the_files_own() {
    let document = check(
        "a.MD",
        "\n# The *mill* #\nRye  \nand oats\n \n\nGears\n---\n  ### `Cog`\n## Café\nend",
        &[
            (2, "The mill", "# The *mill* #"),
            (3, "The mill", "Rye  \nand oats"),
            (7, "The mill>Gears", "Gears\n---"),
            (9, "The mill>Gears>Cog", "  ### `Cog`"),
            (10, "The mill>Café", "## Café"),
            (11, "The mill>Café", "end"),
        ],
    );
    assert_eq!(document.title.as_deref(), Some("The mill"));
}

#[test]
fn code_quotations_and_plain_text_open_no_section() {
    check(
        "a.md",
        "```\n# a\n\nb\n```\n> # c\n\n    # d\n\n[e]: /f",
        &[(1, "", "```\n# a\n\nb\n```"), (6, "", "> # c"), (8, "", "    # d"), (10, "", "[e]: /f")],
    );
    check("a.txt", "# a\nb\n\nc\n", &[(1, "", "# a\nb"), (4, "", "c")]);
    check("a.md", " \n", &[]);
}

#[test]
fn front_matter_is_meta_and_text() {
    let front = "---\ntitle: Mill\n# note\ncountry: no\n---";
    let document = check("a.md", &format!("{front}\n# Wheel"), &[(1, "", front), (6, "Wheel", "# Wheel")]);
    assert_eq!(json!(document.meta), json!({"title": "Mill", "country": "no"}));
    assert_eq!(document.title.as_deref(), Some("Mill"));
}

#[test]
fn broken_front_matter_is_only_text() {
    let text = "---\ntitle: [Mill\n---\nRye";
    let document = check("a.md", text, &[(1, "", text)]);
    assert_eq!((document.title, document.meta.len()), (None, 0));
}

#[test]
fn only_binary_data_is_refused() {
    assert_eq!(load("a.txt", b"caf\xe9 au lait").unwrap().blocks[0].text, "café au lait");
    assert!(load("a.txt", b"\x89PNG\0\0").unwrap_err().to_string().contains("binary"));
}

#[test]
fn any_space_may_follow_a_headings_marks() {
    check(
        "a.md",
        "#\u{a0}Mill\n##\u{3000}水車\n#tag",
        &[(1, "Mill", "#\u{a0}Mill"), (2, "Mill>水車", "##\u{3000}水車"), (3, "Mill>水車", "#tag")],
    );
}

#[test]
fn a_large_file_is_few_blocks_with_every_line_in_its_place() {
    let text = format!("{0}# Mill\n\n{0}", "Rye and oats \n\n\n```\nbarley\n```\n\n".repeat(20_000));
    let lines: Vec<&str> = text.lines().collect();
    for (name, last_headings) in [("a.txt", ""), ("a.md", "Mill")] {
        let blocks = load(name, &text).unwrap().blocks;
        assert!(blocks.len() < 400, "{}", blocks.len());
        assert_eq!(blocks.last().unwrap().headings.concat(), last_headings);
        for block in &blocks {
            let first = block.locator["line"].as_u64().unwrap() as usize - 1;
            assert!(block.text.lines().zip(&lines[first..]).all(|(line, raw)| line == *raw));
        }
        assert!(blocks.iter().flat_map(|block| block.text.split_whitespace()).eq(text.split_whitespace()));
    }
}

#[test]
fn struck_text_and_comments_are_marked_on_their_own_lines() {
    check(
        "a.md",
        "<del>30</del> `<s>a</s>` ~~b\nc~~\n\n<!--\nDraft\n\n-->",
        &[(1, "", "~~30~~ `<s>a</s>` ~~b~~\n~~c~~"), (4, "", "<!--\n⟦hidden: Draft⟧\n\n-->")],
    );
}
