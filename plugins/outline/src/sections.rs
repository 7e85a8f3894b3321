//! Decides what each declared section gets.

use std::collections::HashSet;

use reigner_sdk::{Artifact, Block, Document};

use crate::excerpt::lead;
use crate::headings::{self, Heading};
use crate::schema::{Schema, Section, slug};

const SUMMARIES: [&str; 6] =
    ["abstract", "document_summary", "overview", "summary", "synopsis", "topic_summary"];
const OUTLINES: [&str; 3] = ["outline", "table_of_contents", "toc"];
const PARTS: &str = "sections/";

// The whole text is in `source.md`, so a section is a way into it, not a second copy.
const LEAD_CHARS: usize = 1_200;
const NAMED_CHARS: usize = 4_000;
const OUTLINE_CHARS: usize = 20_000;
const MAX_PARTS: usize = 200;
const MAX_SLUG_BYTES: usize = 80;

pub fn write(schema: &Schema, document: &Document) -> Vec<Artifact<String>> {
    let headings = headings::all(&document.blocks);
    let named = schema.sections.iter().filter(|section| section.glob_prefix().is_none());
    let named = named.filter_map(|section| {
        Some(Artifact { name: section.name.clone(), content: declared(section, document, &headings)? })
    });
    named.chain(parts(schema, &headings)).collect()
}

fn declared(section: &Section, document: &Document, headings: &[Heading]) -> Option<String> {
    let name = base_slug(&section.name);
    let found = if OUTLINES.contains(&&*name) {
        Some(outline(headings, section.limit(OUTLINE_CHARS)))
    } else {
        let matching = headings.iter().find(|heading| !heading.body().is_empty() && is_named(heading, &name));
        matching.map(|heading| lead(heading.body(), section.limit(NAMED_CHARS)))
    };
    found.filter(|text| !text.is_empty()).or_else(|| {
        let opening = lead(after_front_matter(document), section.limit(LEAD_CHARS));
        (section.required || (SUMMARIES.contains(&&*name) && !opening.is_empty())).then_some(opening)
    })
}

/// The slug of the last part of a section's name.
fn base_slug(name: &str) -> String {
    let base = name.rsplit('/').next().unwrap_or(name);
    slug(base.strip_suffix(".md").or(base.strip_suffix(".txt")).unwrap_or(base))
}

/// Whether the heading is `name`, perhaps after a number, as in "2.1 Risks" or "Item 1A. Risks".
fn is_named(heading: &Heading, name: &str) -> bool {
    let is_number =
        |label: &str| label.rsplit('_').next().is_some_and(|word| word.starts_with(char::is_numeric));
    let is_label = |label: &str| label.strip_suffix('_').is_some_and(is_number);
    !name.is_empty()
        && slug(heading.title).strip_suffix(name).is_some_and(|label| label.is_empty() || is_label(label))
}

fn after_front_matter(document: &Document) -> &[Block] {
    match &document.blocks[..] {
        [first, rest @ ..]
            if !rest.is_empty() && !document.meta.is_empty() && first.text.starts_with("---") =>
        {
            rest
        }
        all => all,
    }
}

/// The heading tree as a list. To fit, it loses its deepest levels first, and then its end.
fn outline(headings: &[Heading], limit: usize) -> String {
    let line = |heading: &Heading| {
        let page = heading.blocks[0].page.map(|page| format!(" (page {page})")).unwrap_or_default();
        format!("{}- {}{page}", "  ".repeat(heading.depth), heading.title)
    };
    let mut lines: Vec<(usize, String)> =
        headings.iter().map(|heading| (heading.depth, line(heading))).collect();
    let size = |line: &str| line.chars().count() + 1;
    let top = headings::top_level(headings).next().map_or(0, |heading| heading.depth);
    while lines.iter().map(|(_, line)| size(line)).sum::<usize>() > limit + 1
        && let Some(deepest) = lines.iter().map(|(depth, _)| *depth).max().filter(|deepest| *deepest > top)
    {
        lines.retain(|(depth, _)| *depth < deepest);
    }
    let mut used = 0;
    let fitting = lines.into_iter().map(|(_, line)| line).take_while(|line| {
        used += size(line);
        used <= limit + 1
    });
    fitting.collect::<Vec<_>>().join("\n")
}

/// One section for each main part, if the schema declares `sections/*`.
fn parts(schema: &Schema, headings: &[Heading]) -> Vec<Artifact<String>> {
    let json = schema.json_artifacts.iter().map(|artifact| &artifact.name);
    let declared: Vec<String> = schema
        .sections
        .iter()
        .map(|section| &section.name)
        .chain(json)
        .map(|name| name.to_lowercase())
        .collect();
    // A file named `sections` leaves no room for the folder.
    if !schema.sections.iter().any(|section| section.glob_prefix() == Some(PARTS))
        || declared.iter().any(|name| name == "sections")
    {
        return Vec::new();
    }
    let mut taken: HashSet<String> = declared
        .iter()
        .filter_map(|name| name.strip_prefix(PARTS)?.split('/').next())
        .map(str::to_owned)
        .collect();
    let part = |heading: &Heading| {
        let stem = file_stem(heading.title);
        if declared.contains(&format!("{PARTS}{stem}")) {
            return None;
        }
        let mut names = (1..).map(|n| if n == 1 { stem.clone() } else { format!("{stem}_{n}") });
        let name = format!("{PARTS}{}", names.find(|name| taken.insert(name.clone()))?);
        let covers =
            |section: &&Section| section.glob_prefix().is_some_and(|prefix| name.starts_with(prefix));
        let content = lead(heading.blocks, schema.sections.iter().find(covers)?.limit(LEAD_CHARS));
        (!content.is_empty()).then_some(Artifact { name, content })
    };
    headings::top_level(headings)
        .filter(|heading| !heading.body().is_empty())
        .take(MAX_PARTS)
        .filter_map(part)
        .collect()
}

fn file_stem(title: &str) -> String {
    let slug = slug(title);
    let stem = slug[..slug.floor_char_boundary(MAX_SLUG_BYTES)].trim_end_matches('_');
    // Windows keeps these names for devices.
    let is_device = matches!(stem, "aux" | "con" | "nul" | "prn")
        || (stem.len() == 4 && matches!(stem.trim_end_matches(char::is_numeric), "com" | "lpt"));
    match stem {
        "" => "section".to_owned(),
        _ if is_device => format!("{stem}_section"),
        _ => stem.to_owned(),
    }
}
