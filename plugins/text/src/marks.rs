//! Writes what Markdown's reader sees struck out, or does not see, in the marks that the host knows.
//!
//! Every line stays where it is.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use reigner_blocks::{hidden_markdown, struck};

const STRIKING_TAGS: [&str; 3] = ["del", "s", "strike"];
/// The parser's tree can be tens of times the size of a block.
const MAX_BYTES: usize = 4 << 20;

/// Rewrites `<del>`, `<s>` and `<strike>`, a `~~` that spans lines, and HTML comments. Code is left alone.
pub fn rewrite(text: &mut String) {
    if text.len() > MAX_BYTES || !(text.contains('<') || text.contains("~~")) {
        return;
    }
    let edits = edits(text);
    if edits.is_empty() {
        return;
    }
    let mut rewritten = String::with_capacity(text.len());
    let mut done = 0;
    for (place, marked) in edits {
        if let Some(between) = text.get(done..place.start) {
            rewritten.extend([between, &marked]);
            done = place.end;
        }
    }
    *text = rewritten + &text[done..];
}

fn edits(text: &str) -> Vec<(Range<usize>, String)> {
    let mut edits = Vec::new();
    // The tag that has opened struck text.
    let mut open: Option<Range<usize>> = None;
    for (event, place) in Parser::new_ext(text, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        let source = &text[place.clone()];
        match event {
            Event::Start(Tag::Strikethrough) if source.starts_with("~~") && source.contains('\n') => {
                edits.push((place, struck(source)));
            }
            Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock) => {
                for tag in tags(source).map(|tag| place.start + tag.start..place.start + tag.end) {
                    let inside = &text[tag.start + 1..tag.end - 1];
                    let name = inside.split([' ', '\n']).next().unwrap_or_default().to_ascii_lowercase();
                    if let Some(words) = inside.strip_prefix("!--").and_then(|it| it.strip_suffix("--")) {
                        edits.push((tag, format!("<!--{}-->", hide(words))));
                    } else if STRIKING_TAGS.contains(&&*name) {
                        open.get_or_insert(tag);
                    } else if name.strip_prefix('/').is_some_and(|name| STRIKING_TAGS.contains(&name))
                        && let Some(start) = open.take()
                    {
                        edits.push((start.start..tag.end, struck(&text[start.end..tag.start])));
                    }
                }
            }
            Event::End(TagEnd::CodeBlock) => open = None,
            _ => {}
        }
    }
    edits.sort_by_key(|(place, _)| place.start);
    edits
}

fn hide(words: &str) -> String {
    hidden_markdown(words) + if words.ends_with('\n') { "\n" } else { "" }
}

/// Where each tag and comment of `html` is.
fn tags(html: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + html[from..].find('<')?;
        let close = if html[start..].starts_with("<!--") { "-->" } else { ">" };
        from = start + html[start..].find(close)? + close.len();
        Some(start..from)
    })
}
