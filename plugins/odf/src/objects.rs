//! Charts, equations and other documents that are embedded, each as a folder in the file.

use reigner_blocks::one_line;
use reigner_package::Element;
use reigner_package::numbers::Format as NumberFormat;
use reigner_prose::Item;
use reigner_sdk::Result;

use crate::body::Reader;
use crate::styles::{Format, Styles};

impl Reader<'_> {
    pub fn object(&mut self, object: &Element) -> Result<Vec<Item>> {
        let Some(content) = self.embedded(object)? else { return Ok(Vec::new()) };
        if content.name() == "math" {
            return Ok(vec![Item::Text(one_line(&equation(&content)))]);
        }
        let styles = Styles::new(&content, &content);
        let mut reader = Reader::new(&styles, &content, None);
        reader.table_cells = self.table_cells;
        let mut items = chart_titles(&content);
        let Some(body) = content.at("body") else { return Ok(items) };
        items.extend(reader.items(body, Format::default())?);
        self.table_cells = reader.table_cells;
        if content.find("axis").iter().any(|axis| axis.attr("axis-type") == Some("date")) {
            items.iter_mut().for_each(show_dates);
        }
        Ok(items)
    }

    /// `None` for a file of another program.
    pub fn embedded(&mut self, object: &Element) -> Result<Option<Element>> {
        let folder = object.attr("href").unwrap_or_default().trim_start_matches("./").trim_end_matches('/');
        let part = format!("{folder}/content.xml");
        let package = self.package.as_mut().filter(|package| !folder.is_empty() && package.has(&part));
        self.unread.objects |= package.is_none();
        package.map(|package| package.xml(&part)).transpose()
    }
}

/// The titles of a chart and of its axes.
pub fn chart_titles(content: &Element) -> Vec<Item> {
    let titles = content.at("body/chart").map(|chart| chart.find("title")).unwrap_or_default();
    let text = |line: &Element| line.all("span").fold(line.text.clone(), |text, span| text + &span.text);
    titles
        .into_iter()
        .flat_map(|title| title.all("p"))
        .map(|line| Item::Text(one_line(&text(line))))
        .collect()
}

/// A chart's table has the days of a time axis as numbers.
fn show_dates(item: &mut Item) {
    let Item::Table { rows, .. } = item else { return };
    let format = NumberFormat::new(None, Some("yyyy-mm-dd"));
    for cell in rows.iter_mut().filter_map(|row| row.first_mut()) {
        if let Ok(day) = cell.text.parse() {
            cell.text = format.show(day, false);
        }
    }
}

/// MathML on one line, as in `x=(a+b)/2`.
fn equation(element: &Element) -> String {
    let term = |index: usize| {
        let text = element.children.get(index).map(equation).unwrap_or_default();
        let is_simple = text.chars().count() < 2 || text.chars().all(|ch| ch.is_ascii_digit());
        if is_simple { text } else { format!("({text})") }
    };
    let joined = |separator| element.children.iter().map(equation).collect::<Vec<_>>().join(separator);
    match element.name() {
        "annotation" | "annotation-xml" => String::new(),
        "mfrac" => format!("{}/{}", term(0), term(1)),
        "msup" | "mover" => format!("{}^{}", term(0), term(1)),
        "msub" | "munder" => format!("{}_{}", term(0), term(1)),
        "msubsup" | "munderover" => format!("{}_{}^{} ", term(0), term(1), term(2)),
        "msqrt" => format!("√({})", joined("")),
        "mroot" => format!("^{}√{}", term(1), term(0)),
        "mtable" => joined("; "),
        "mtr" => joined(", "),
        _ => element.text.trim().to_owned() + &joined(""),
    }
}
