//! Reads a query that SQLite has accepted, to tell what its text puts into its result.
//!
//! A literal in a condition only chooses rows. One in a `SELECT` list becomes part of a value, which is then the
//! model's word and not the document's. This works on tokens, so it catches slips and not every contrivance; the
//! reader is always shown the query.

mod tokens;

use serde_json::Value;

use self::tokens::{Kind, Token};

/// The numbers that convert units or periods. Powers of ten do too.
const CONSTANTS: [f64; 10] = [0.0, 2.0, 4.0, 7.0, 12.0, 24.0, 52.0, 60.0, 360.0, 365.0];
/// Functions whose arguments after the first only say how to cut or show it.
const FORMATTERS: [&str; 9] =
    ["round", "substr", "substring", "instr", "nullif", "lag", "lead", "date", "datetime"];
/// Functions whose result has the scale and unit of their argument.
const KEEP_MEASURE: [&str; 9] = ["sum", "total", "avg", "min", "max", "abs", "round", "coalesce", "ifnull"];
/// Functions whose result comes from rows, though they name no column.
const COUNTERS: [&str; 4] = ["count", "row_number", "rank", "dense_rank"];
const COMPARISONS: [&str; 8] = ["=", "<", ">", "!", "like", "glob", "between", "is"];
/// The keywords that end a `SELECT` list or a `FROM` clause, and start a condition.
const CONDITIONS: [&str; 7] = ["where", "on", "having", "group", "order", "limit", "window"];
const COMPOUNDS: [&str; 3] = ["union", "intersect", "except"];
/// The other keywords of an expression.
const KEYWORDS: [&str; 20] = [
    "all",
    "and",
    "as",
    "between",
    "case",
    "collate",
    "current_date",
    "current_time",
    "current_timestamp",
    "distinct",
    "else",
    "end",
    "false",
    "in",
    "is",
    "like",
    "not",
    "null",
    "or",
    "true",
];

#[derive(Default)]
pub struct Statement {
    /// A query that counts the rows which this one covers, if it has a single plain `FROM`.
    pub count_of_rows: Option<String>,
    /// The outermost `SELECT` lists. A compound query has several.
    lists: Vec<Vec<Item>>,
    /// A table that the query makes for itself has an invented figure, which any result may then rest on.
    has_invented_table: bool,
    /// The literals that become values.
    numbers: Vec<f64>,
    labels: Vec<String>,
}

/// One expression of a `SELECT` list.
#[derive(Default)]
struct Item {
    columns: Vec<String>,
    reads_rows: bool,
    /// Literals and calls.
    terms: usize,
    has_invented_figure: bool,
    changes_measure: bool,
    is_star: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Clause {
    /// `WITH` or `FROM`.
    #[default]
    Tables,
    Values,
    Condition,
}

/// The query itself, or what one pair of brackets holds.
#[derive(Default)]
struct Frame {
    clause: Clause,
    /// Nothing in it becomes a value.
    is_condition: bool,
    /// How many `WHEN`s await their `THEN`.
    open_whens: usize,
    is_formatter: bool,
    /// Those of its own `SELECT` list, if it has one.
    items: Vec<Item>,
}

impl Frame {
    fn makes_values(&self) -> bool {
        !self.is_condition && self.clause != Clause::Condition && self.open_whens == 0
    }
}

impl Statement {
    pub fn parse(sql: &str) -> Self {
        let tokens = tokens::split(sql);
        let mut statement = Self { count_of_rows: count_of_rows(sql, &tokens), ..Self::default() };
        let mut frames = vec![Frame::default()];
        for at in 0..tokens.len() {
            statement.take(&tokens, at, &mut frames);
        }
        statement.end_list(&mut frames);
        statement
    }

    /// Whether the query's text, and not only the table, gives the `values` of column `at` out of `width`.
    pub fn supplies(&self, at: usize, width: usize, values: &[&Value]) -> bool {
        let is_invented = |item: &Item| item.has_invented_figure || !item.reads_rows;
        let in_list = |list: &Vec<Item>| {
            if list.len() == width { is_invented(&list[at]) } else { list.iter().any(is_invented) }
        };
        let has_label = |value: &&Value| {
            value.as_str().is_some_and(|text| self.labels.iter().any(|label| text.contains(label)))
        };
        let is_literal =
            |value: &&Value| value.as_f64().is_some_and(|it| it > 1.0 && self.numbers.contains(&it));
        self.has_invented_table
            || self.lists.iter().any(in_list)
            || values.iter().any(has_label)
            || (!values.is_empty() && values.iter().all(is_literal))
    }

    /// The columns whose scale and unit column `at` out of `width` keeps. `None` if a `*` hides which item it is.
    pub fn sources(&self, at: usize, width: usize) -> Option<&[String]> {
        let item = &self.lists.first().filter(|list| list.len() == width)?[at];
        (!item.is_star).then(|| if item.changes_measure { &[][..] } else { &item.columns })
    }

    fn take(&mut self, tokens: &[Token], at: usize, frames: &mut Vec<Frame>) {
        let token = &tokens[at];
        let before = at.checked_sub(1).map(|at| &tokens[at]);
        let follows = |words: &[&str]| before.is_some_and(|before| before.is_any(words));
        let depth = frames.len() - 1;
        let frame = &mut frames[depth];
        match token.keyword() {
            "(" => {
                let is_condition = !frame.makes_values() || follows(&["in", "over", "filter", "exists"]);
                let is_formatter = follows(&FORMATTERS);
                frames.push(Frame { clause: Clause::Values, is_condition, is_formatter, ..Frame::default() });
            }
            ")" if depth > 0 => {
                self.end_list(frames);
                frames.pop();
            }
            "select" | "values" => {
                self.end_list(frames);
                frames[depth].clause = Clause::Values;
                frames[depth].items.push(Item::default());
            }
            "from" | "join" | "with" if !follows(&["distinct"]) => frame.clause = Clause::Tables,
            word if CONDITIONS.contains(&word) || COMPOUNDS.contains(&word) => {
                frame.clause = Clause::Condition
            }
            "when" => frame.open_whens += 1,
            "then" => frame.open_whens = frame.open_whens.saturating_sub(1),
            "," if frame.is_formatter => frame.clause = Clause::Condition,
            "," if frame.clause == Clause::Values && !frame.items.is_empty() => {
                frame.items.push(Item::default())
            }
            _ => self.take_term(tokens, at, frames),
        }
    }

    fn take_term(&mut self, tokens: &[Token], at: usize, frames: &mut [Frame]) {
        let token = &tokens[at];
        let is_near = |distance: isize, words: &[&str]| {
            at.checked_add_signed(distance).and_then(|at| tokens.get(at)).is_some_and(|it| it.is_any(words))
        };
        let makes_value =
            frames.last().is_some_and(|frame| frame.makes_values() && frame.clause == Clause::Values);
        let mut term = Item::default();
        match token.kind {
            Kind::Word if is_near(1, &["("]) && !token.is_any(&KEYWORDS) => {
                term.terms = 1;
                term.reads_rows = token.is_any(&COUNTERS);
                term.changes_measure =
                    makes_value && !token.is_any(&KEEP_MEASURE) && !token.is_any(&["filter", "over"]);
            }
            Kind::Word | Kind::Name if !token.is_any(&KEYWORDS) && !is_alias(tokens, at) => {
                term.reads_rows = true;
                term.columns.extend(makes_value.then(|| token.text.clone()));
            }
            Kind::Symbol if token.text == "*" && is_near(-1, &["select", "distinct", "all", ",", "."]) => {
                term.reads_rows = true;
                term.is_star = true;
            }
            Kind::Symbol => {
                term.changes_measure = makes_value && !token.is_any(&["+", "-", ".", ",", ";"]);
            }
            Kind::Number | Kind::Text if makes_value && !is_near(-1, &["as"]) => {
                let back = if is_near(-1, &["-"]) { -2 } else { -1 };
                let is_compared =
                    is_near(back, &COMPARISONS) || is_near(1, &COMPARISONS) || is_near(-3, &["between"]);
                if !is_compared {
                    term.terms = 1;
                    term.has_invented_figure = self.take_literal(token);
                }
            }
            _ => {}
        }
        let open = frames.iter_mut().filter(|frame| frame.clause == Clause::Values);
        open.filter_map(|frame| frame.items.last_mut()).for_each(|item| item.absorb(&term));
    }

    /// Says whether it is a figure of the model's own.
    fn take_literal(&mut self, token: &Token) -> bool {
        match token.text.trim().parse::<f64>() {
            Ok(number) => {
                self.numbers.push(number);
                !CONSTANTS.contains(&number) && number.log10().fract() != 0.0
            }
            Err(_) => {
                self.labels.extend(token.text.contains(char::is_alphanumeric).then(|| token.text.clone()));
                token.kind == Kind::Number
            }
        }
    }

    /// Closes the `SELECT` list of the innermost frame.
    fn end_list(&mut self, frames: &mut [Frame]) {
        let Some((frame, outer)) = frames.split_last_mut() else { return };
        let items = std::mem::take(&mut frame.items);
        if outer.is_empty() {
            self.lists.extend((!items.is_empty()).then_some(items));
        } else if !frame.is_condition && outer.iter().any(|frame| frame.clause == Clause::Tables) {
            let is_invented = |item: &Item| item.has_invented_figure || (!item.reads_rows && item.terms > 1);
            self.has_invented_table |= items.iter().any(is_invented);
        }
    }
}

impl Item {
    fn absorb(&mut self, term: &Self) {
        self.columns.extend_from_slice(&term.columns);
        self.reads_rows |= term.reads_rows;
        self.terms += term.terms;
        self.has_invented_figure |= term.has_invented_figure;
        self.changes_measure |= term.changes_measure;
        self.is_star |= term.is_star;
    }
}

/// Whether the word at `at` names what comes before it, with or without `AS`.
fn is_alias(tokens: &[Token], at: usize) -> bool {
    at.checked_sub(1).map(|at| &tokens[at]).is_some_and(|before| {
        before.is_any(&["as", ")", "end", "null"]) || matches!(before.kind, Kind::Number | Kind::Text)
    })
}

fn count_of_rows(sql: &str, tokens: &[Token]) -> Option<String> {
    let mut depth = 0;
    let is_outer = |token: &&Token| {
        depth += i32::from(token.is_any(&["("])) - i32::from(token.is_any(&[")"]));
        depth == 0
    };
    let outer: Vec<&Token> = tokens.iter().filter(is_outer).collect();
    if !outer.first()?.is_any(&["select"]) || outer.iter().any(|token| token.is_any(&COMPOUNDS)) {
        return None;
    }
    let from = &outer[outer.iter().position(|token| token.is_any(&["from"]))?..];
    let is_end = |token: &&&Token| token.is_any(&["group", "having", "order", "limit", "window", ";"]);
    let end = from.iter().find(is_end).map_or(sql.len(), |token| token.start);
    let mut tables = from.iter().take_while(|token| token.start < end && !token.is_any(&["where"]));
    let is_plain = tables.all(|token| !token.is_any(&["join", ",", ")"]));
    is_plain.then(|| format!("SELECT count(*) {}", &sql[from[0].start..end]))
}
