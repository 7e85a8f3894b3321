//! A knowledge file as entries, each kept exactly as it was written.

use std::fmt;
use std::ops::Range;

use chrono::NaiveDate;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

pub const OCCURRENCES: &str = "Occurrences";
pub const LAST_SEEN: &str = "Last seen";
pub const AGENT: &str = "Agent";
pub const SUCCESS_RATE: &str = "Success rate";

/// A whole file. Written out unchanged, it is the text that it was read from.
pub struct Document {
    preamble: String,
    pub parts: Vec<Entry>,
}

/// A level-2 heading, and what follows it.
#[derive(Clone)]
pub struct Entry(pub String);

impl Document {
    pub fn parse(text: &str) -> Self {
        let starts = Self::plain_starts(text).unwrap_or_else(|| Self::starts(text));
        let mut bounds: Vec<usize> = starts.into_iter().chain([text.len()]).collect();
        bounds.dedup();
        let parts = bounds.windows(2).map(|pair| Entry(text[pair[0]..pair[1]].to_owned())).collect();
        Self { preamble: text[..bounds[0]].to_owned(), parts }
    }

    /// A fast path for [`Self::starts`] that needs no Markdown parser. `None` if markup could hide a heading.
    pub fn plain_starts(text: &str) -> Option<Vec<usize>> {
        let mut starts = Vec::new();
        let mut at = 0;
        let mut in_comment = false;
        for line in text.split_inclusive('\n') {
            let is_comment = in_comment || line.starts_with("<!--");
            in_comment = is_comment && !line.contains("-->");
            match line.chars().next()? {
                // Markdown ends a line there too.
                _ if line.trim_end_matches(['\r', '\n']).contains('\r') => return None,
                _ if is_comment => {}
                '#' if line.starts_with("## ") => starts.push(at),
                '#' if line.starts_with("# ") => {}
                '#' | '`' | '~' | '<' | ' ' | '\t' | '\u{a0}' => return None,
                _ => {}
            }
            at += line.len();
        }
        Some(starts)
    }

    /// Where each entry's heading is.
    pub fn starts(text: &str) -> Vec<usize> {
        // A rule right under a line of text makes a heading too, but people mean it as a rule.
        // A word processor may leave a no-break space after `##`. Two spaces are as long, so offsets hold.
        let spaced = text.replace('\u{a0}', "  ");
        let starts = Parser::new(&spaced).into_offset_iter().filter_map(|(event, range)| {
            let line = spaced[..range.start].rfind('\n').map_or(0, |at| at + 1);
            let is_heading = matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }));
            (is_heading && text[line..].trim_start_matches(' ').starts_with("##")).then_some(line)
        });
        starts.collect()
    }

    pub fn preamble(&self) -> &str {
        &self.preamble
    }

    /// Reygent turns a file's title into a heading of the form `## # Title`, which is no entry.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.parts.iter().filter(|entry| !entry.title().starts_with("# "))
    }

    pub fn push(&mut self, entry: Entry) {
        let last = self.parts.last_mut().map_or(&mut self.preamble, |last| &mut last.0);
        while !last.is_empty() && !last.ends_with("\n\n") {
            last.push('\n');
        }
        self.parts.push(entry);
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.preamble)?;
        self.parts.iter().try_for_each(|entry| f.write_str(&entry.0))
    }
}

impl Entry {
    /// An entry in the guide's layout: `fields` on a line each, then `body`.
    pub fn new(title: &str, fields: &[(&str, String)], body: &str) -> Self {
        let fields: String = fields.iter().map(|(name, value)| format!("**{name}**: {value}\n")).collect();
        Self(format!("## {title}\n{fields}\n{}\n\n---\n\n", body.trim_end()))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn title(&self) -> &str {
        self.0.lines().next().unwrap_or_default().trim().trim_start_matches("##").trim()
    }

    /// Its title in lower case, with only its letters and digits, and `separator` between its words.
    pub fn normal_title(&self, separator: &str) -> String {
        let title =
            self.title().to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        title.split([' ', '-', '_']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(separator)
    }

    /// Where the value of the first `**Name**: value` line is, however it is emphasised.
    fn place(&self, name: &str) -> Option<Range<usize>> {
        let mut start = 0;
        self.0.split_inclusive('\n').find_map(|line| {
            start += line.len();
            let (key, value) = line.split_once(':')?;
            let value = value.trim_start_matches(['*', '_']).trim_start_matches([' ', '\t', '\u{a0}']);
            let key = key.trim_matches(['*', '_', '-', ' ', '\u{a0}']).chars();
            let key = key.map(|c| if c == '\u{a0}' { ' ' } else { c.to_ascii_lowercase() });
            let is_named = key.eq(name.chars().map(|c| c.to_ascii_lowercase()));
            is_named.then(|| start - value.len()..start - value.len() + value.trim_end().len())
        })
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        Some(&self.0[self.place(name)?])
    }

    /// Replaces the count, date or rate in a field, or adds the field under the heading. A note after it is kept.
    pub fn set(&mut self, name: &str, value: &str) {
        let Some(place) = self.place(name) else {
            let heading = self.0.find('\n').unwrap_or(self.0.len());
            return self.0.insert_str(heading, &format!("\n**{name}**: {value}"));
        };
        let old = &self.0[place.clone()];
        let note = old.trim_start_matches(|c: char| c.is_ascii_digit() || "-/.,%".contains(c));
        let note = note.strip_prefix(" runs").or(note.strip_prefix(" run")).unwrap_or(note);
        let is_apart = !note.trim_start().starts_with(char::is_alphanumeric);
        let new = if is_apart { format!("{value}{note}") } else { format!("{value} (was {old})") };
        self.0.replace_range(place, &new);
    }

    /// Adds a paragraph at its end, above any rule.
    pub fn append(&mut self, paragraph: &str) {
        let text = self.0.trim_end();
        self.0 =
            format!("{}\n\n{paragraph}\n\n---\n\n", text.strip_suffix("\n---").unwrap_or(text).trim_end());
    }

    fn number(&self, name: &str) -> Option<&str> {
        self.field(name)?
            .split(|c: char| !c.is_ascii_digit() && !".,".contains(c))
            .find(|part| !part.is_empty())
    }

    pub fn occurrences(&self) -> u64 {
        self.number(OCCURRENCES).and_then(|count| count.replace(['.', ','], "").parse().ok()).unwrap_or(1)
    }

    /// As a percentage.
    pub fn success_rate(&self) -> Option<f64> {
        self.number(SUCCESS_RATE)?.replace(',', ".").parse().ok()
    }

    /// `None` if it has no date, or one whose day cannot be told from its month.
    pub fn last_seen(&self) -> Option<NaiveDate> {
        const FORMS: [&str; 7] =
            ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%B %d, %Y", "%B %d %Y", "%d %B %Y", "%d-%b-%Y"];
        let written = self.field(LAST_SEEN)?;
        let read = |form: &&str| Some(NaiveDate::parse_and_remainder(written, form).ok()?.0);
        let slashed = || match ["%d/%m/%Y", "%m/%d/%Y"].each_ref().map(read) {
            [Some(a), Some(b)] => (a == b).then_some(a),
            [a, b] => a.or(b),
        };
        let is_recent_era = |date: &NaiveDate| chrono::Datelike::year(date) >= 1970;
        FORMS.iter().filter_map(read).find(is_recent_era).or_else(slashed)
    }

    /// In days. An entry with no date is taken to be current.
    pub fn age(&self, today: NaiveDate) -> i64 {
        self.last_seen().map_or(0, |seen| (today - seen).num_days().max(0))
    }

    /// An entry that names no agent is for all of them.
    pub fn is_for(&self, agent: &str) -> bool {
        let names =
            self.field(AGENT).unwrap_or_default().split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        let mut names = names.filter(|name| !name.is_empty()).peekable();
        names.peek().is_none()
            || names.any(|name| name.eq_ignore_ascii_case(agent) || name.eq_ignore_ascii_case("all"))
    }

    /// From 0 to 1: half for recency, which halves in 30 days, 0.3 for up to five occurrences, and 0.2 for its rate.
    pub fn score(&self, today: NaiveDate) -> f64 {
        let recency = 0.5f64.powf(self.age(today) as f64 / 30.0);
        let rate = self.success_rate().unwrap_or(0.0).min(100.0) / 100.0;
        0.5 * recency + 0.3 * self.occurrences().min(5) as f64 / 5.0 + 0.2 * rate
    }
}

/// `1 run`, `2 runs`.
pub fn runs(count: u64) -> String {
    format!("{count} run{}", if count == 1 { "" } else { "s" })
}

/// Comments are for people and for the host. What looks like one in code is kept.
pub fn without_comments(text: &str) -> String {
    let is_html = |event: &Event| matches!(event, Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_));
    let mut kept = String::new();
    let mut at = 0;
    for (_, html) in Parser::new(text).into_offset_iter().filter(|(event, _)| is_html(event)) {
        while let Some(start) = text
            .get(at.max(html.start)..html.end)
            .and_then(|rest| Some(html.end - rest.len() + rest.find("<!--")?))
            && let Some(length) = text[start..].find("-->")
        {
            kept += &text[at..start];
            at = start + length + "-->".len();
        }
    }
    kept + &text[at..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_real_headings_start_entries() {
        let text = "# Title\n<!--\n## Example\n-->\n## # Title\n## One\ntext\n---\n```\n## code\n```\n> ## quoted\n## Two";
        assert_eq!(Document::parse(text).entries().map(Entry::title).collect::<Vec<_>>(), ["One", "Two"]);
    }

    #[test]
    fn fields_are_read_as_people_type_them() {
        let may = NaiveDate::from_ymd_opt(2026, 5, 18);
        for (line, date) in [
            ("**Last seen**: 2026-05-18", may),
            ("- **LAST SEEN:** May 18, 2026", may),
            ("Last seen: 18 May 2026", may),
            ("**Last seen**: 18.05.2026", may),
            ("**Last seen**: 5/18/2026", may),
            ("**Last seen**: 2026-05-18T09:00:00Z", may),
            ("**Last seen**: 05/06/2026", None),
        ] {
            assert_eq!(Entry(format!("## A\n{line}\n")).last_seen(), date, "{line}");
        }
        let entry = Entry("## A\n**Agent**: devops, PR-Reviewer\n**Occurrences**: 1,200 runs\n".to_owned());
        assert_eq!(
            (entry.is_for("dev"), entry.is_for("pr-reviewer"), entry.occurrences()),
            (false, true, 1200)
        );
    }

    #[test]
    fn a_note_beside_a_counter_and_a_comment_in_code_are_kept() {
        let mut entry =
            Entry("## A\n**Occurrences**: 2 runs (ask first)\n<!-- x -->\nWrite `<!-- y -->`.".to_owned());
        entry.set(OCCURRENCES, "3 runs");
        assert_eq!(
            without_comments(entry.text()),
            "## A\n**Occurrences**: 3 runs (ask first)\n\nWrite `<!-- y -->`."
        );
    }

    #[test]
    fn the_score_is_the_guides() {
        let entry =
            Entry("## A\n**Last seen**: 2026-05-01\n**Occurrences**: 2\n**Success rate**: 90%".to_owned());
        let score = entry.score(NaiveDate::from_ymd_opt(2026, 5, 31).unwrap());
        assert!((score - (0.25 + 0.12 + 0.18)).abs() < 1e-9, "{score}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn reading_and_writing_loses_nothing(text in "(## |# |\n|\n\n|```|<!--|-->|---|é|\u{a0}|Agent:|\\*\\*| ){0,40}") {
            let mut document = Document::parse(&text);
            prop_assert!(Document::plain_starts(&text).is_none_or(|starts| starts == Document::starts(&text)));
            prop_assert_eq!(document.to_string(), text);
            for entry in &mut document.parts {
                entry.set(OCCURRENCES, "7 runs");
                prop_assert_eq!(entry.occurrences(), 7);
                prop_assert!(without_comments(entry.text()).len() <= entry.text().len());
            }
        }
    }
}
