//! The citations for what was found, and the answer that shows it.

use reigner_core::Object;
use reigner_core::search::Hit;
use serde_json::{Value, json};

use super::excerpt::Excerpt;
use super::lookup::FoundCell;
use super::prose;
use super::rank::Quote;

const QUOTES: &str = "No model is in use. These quotes from the documents match the question best:";
const CELL: &str = "No model is in use. This cell of a table matches the question best:";

/// What answers a question.
pub enum Answer<'a> {
    Cell(Box<FoundCell<'a>>),
    /// Best first.
    Quotes(Vec<Quote<'a>>),
}

/// A paragraph of the answer, and the arguments that cite it.
struct Paragraph {
    text: String,
    citation: Value,
}

impl Answer<'_> {
    /// The host numbers the citations in this order.
    pub fn citations(&self) -> Vec<Value> {
        let paragraphs = match self {
            Self::Cell(found) => vec![cell_paragraph(found)],
            Self::Quotes(quotes) => paragraphs(quotes),
        };
        let mut citations = Vec::new();
        for Paragraph { citation, .. } in paragraphs {
            if !citations.contains(&citation) {
                citations.push(citation);
            }
        }
        citations
    }

    /// `number_of` gives the number of each citation that the host accepted. `None` if nothing is left to show.
    pub fn text(&self, number_of: impl Fn(&Value) -> Option<u32>) -> Option<String> {
        let marked = |it: &Paragraph| Some(format!("\n\n{} [{}]", it.text, number_of(&it.citation)?));
        match self {
            Self::Cell(found) => {
                Some(format!("{CELL}{}\n\n{}", marked(&cell_paragraph(found))?, place_of(found)))
            }
            Self::Quotes(quotes) => {
                let is_accepted = |quote: &&Quote<'_>| number_of(&quote_paragraph(quote).citation).is_some();
                let accepted: Vec<Quote<'_>> = quotes.iter().filter(is_accepted).cloned().collect();
                let shown: String = paragraphs(&accepted).iter().filter_map(marked).collect();
                (!shown.is_empty()).then(|| format!("{QUOTES}{shown}"))
            }
        }
    }
}

/// In reading order: each quote, and after a table's last row the header that its rows are read by.
fn paragraphs(quotes: &[Quote<'_>]) -> Vec<Paragraph> {
    let mut paragraphs = Vec::new();
    for table in quotes.chunk_by(|one, next| one.hit.path == next.hit.path && one.header == next.header) {
        paragraphs.extend(table.iter().map(quote_paragraph));
        paragraphs.extend(table[0].header.iter().map(|row| Paragraph {
            text: format!("The table's columns are: {}", row.words()),
            citation: citation(table[0].hit, row, &row.in_force),
        }));
    }
    paragraphs
}

fn quote_paragraph(Quote { hit, excerpt, .. }: &Quote<'_>) -> Paragraph {
    let text = format!("> {}", excerpt.words());
    let citation = match prose::field_value(&excerpt.text).filter(|_| excerpt.words() == excerpt.text) {
        Some(value) => citation(hit, excerpt, &[value.to_owned()]),
        None => citation(hit, excerpt, &excerpt.in_force),
    };
    Paragraph { text, citation }
}

fn cell_paragraph(FoundCell { hit, row, cell, .. }: &FoundCell<'_>) -> Paragraph {
    let unit = cell.unit.as_deref().filter(|unit| !cell.text.contains(unit)).map(str::to_owned);
    let scale = cell.scale.map(|scale| scale.as_str()).filter(|_| !cell.text.contains(char::is_alphabetic));
    let measure = Vec::from_iter(unit.into_iter().chain(scale.map(|scale| format!("in {scale}")))).join(", ");
    let text = if measure.is_empty() { cell.text.clone() } else { format!("{} ({measure})", cell.text) };
    Paragraph { text, citation: citation(hit, row, std::slice::from_ref(&cell.text)) }
}

/// A sentence that names the cell's row, column, table and section.
fn place_of(FoundCell { cell, caption, headings, .. }: &FoundCell<'_>) -> String {
    let row =
        if cell.section.is_empty() { cell.row.clone() } else { format!("{} › {}", cell.section, cell.row) };
    let section = headings.iter().rfind(|heading| *heading != caption).map_or("", String::as_str);
    let places = [("row", &*row), ("column", &cell.column), ("table", caption), ("section", section)];
    // As code, so that the document's words stay text and a number among them is not taken for a claim.
    let named = places.into_iter().filter(|(_, name)| !name.is_empty());
    let named = named.map(|(place, name)| format!("{place} `{}`", name.replace('`', "'")));
    format!("It is in the {}.", Vec::from_iter(named).join(", "))
}

/// The arguments that cite `values` in `quote`. With its line, words that a document repeats are cited where they
/// were found.
fn citation(hit: &Hit, quote: &Excerpt, values: &[String]) -> Value {
    let mut locator = Object::new();
    locator.extend(hit.page.map(|page| ("page".to_owned(), page.into())));
    locator.extend(quote.line.map(|line| ("line".to_owned(), line.into())));
    let value = if let [only] = values { json!(only) } else { json!(values) };
    json!({"source": hit.path, "locator": locator, "value": value, "quote": quote.text})
}
