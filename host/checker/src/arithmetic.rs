//! The `calculate` tool's expressions, and whether their operands are backed.

use std::iter::Peekable;
use std::vec::IntoIter;

use crate::figure::{Figure, Spacing, figures};
use reigner_core::Failure;
use reigner_core::event::Calculation;
use serde_json::{Value, json};

use crate::backing::{magnitude, rounds_to, same};

const MAX_LENGTH: usize = 1000;
const MAX_DEPTH: usize = 32;

/// Numbers that need no citation: small counts, the calendar, the clock, and changes of scale.
const CONSTANTS: [f64; 22] = [
    0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 12.0, 24.0, 30.0, 52.0, 60.0, 100.0, 360.0, 365.0, 1e3,
    1024.0, 1e6, 1e9, 1e12,
];

/// An expression that has been worked out.
#[derive(Clone)]
pub(crate) struct Evaluation {
    pub calculation: Calculation,
    operands: Vec<Figure>,
}

impl Evaluation {
    /// Works out the `expression` in the tool's arguments.
    pub fn of(args: &Value) -> Result<Self, Failure> {
        let expression = args["expression"].as_str().unwrap_or_default().trim();
        Self::parse(expression).map_err(|cause| Failure::InvalidInput(format!("cannot calculate: {cause}")))
    }

    fn parse(expression: &str) -> Result<Self, String> {
        if expression.is_empty() {
            return Err("give `expression` as a string, such as \"(1577 - 1373) / 1373\"".to_owned());
        }
        if expression.chars().count() > MAX_LENGTH {
            return Err(format!("the expression is over {MAX_LENGTH} characters; work it out in steps"));
        }
        let (tokens, operands) = tokenize(expression)?;
        let mut parser = Parser { tokens: tokens.into_iter().peekable() };
        let value = parser.sum(0)?;
        if parser.tokens.next().is_some() {
            return Err("an operator or an opening bracket is missing".to_owned());
        }
        // Fifteen digits are all that a float holds; the rest would show 0.1 + 0.2 as 0.30000000000000004.
        let tidy = format!("{value:.14e}").parse().ok().filter(|_| value.fract() != 0.0).unwrap_or(value);
        Ok(Self { calculation: Calculation::new(expression.to_owned(), tidy), operands })
    }

    /// The value, as an integer if it is one.
    pub fn to_json(&self) -> Value {
        let value = self.calculation.value;
        if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
    }

    /// Whether it does arithmetic on one of `known` or on an earlier result. A lone number would otherwise back
    /// itself, and constants alone can be made to give any figure.
    pub fn derives(&self, known: &[Figure], earlier: &[Calculation]) -> bool {
        self.operands.len() > 1 && self.operands.iter().any(|operand| is_given(operand, known, earlier))
    }

    /// The operands, as written, that are none of `known`, no earlier result and no constant.
    pub fn unbacked(&self, known: &[Figure], earlier: &[Calculation]) -> Vec<&str> {
        let is_backed =
            |operand: &Figure| CONSTANTS.contains(&worth(operand)) || is_given(operand, known, earlier);
        let unbacked = self.operands.iter().filter(|operand| !is_backed(operand));
        unbacked.map(|operand| &self.calculation.expression[operand.span.clone()]).collect()
    }
}

/// Whether `operand` is one of `known`, or an earlier result.
pub(crate) fn is_given(operand: &Figure, known: &[Figure], earlier: &[Calculation]) -> bool {
    let value = worth(operand);
    let is_known = |figure: &Figure| {
        let in_full = !figure.percent && (1..=4).any(|k| same(value, figure.value * 1000f64.powi(k)));
        let is_factor = figure.percent && ((value - 1.0).abs() - worth(figure)).abs() < 1e-12;
        same(operand.value, figure.value) || same(value, worth(figure)) || in_full || is_factor
    };
    known.iter().any(is_known) || earlier.iter().any(|result| is_result(operand, result))
}

/// Whether `operand` is the value of an `earlier` calculation, or its percentage, to as many places as it has.
pub(crate) fn is_result(operand: &Figure, earlier: &Calculation) -> bool {
    let places = operand.numeral.decimals as i32;
    operand.value != 0.0 && [1.0, 100.0].iter().any(|by| rounds_to(earlier.value.abs() * by, operand, places))
}

/// What a figure stands for in a formula: `5%` is 0.05.
fn worth(figure: &Figure) -> f64 {
    if figure.percent { magnitude(figure) / 100.0 } else { magnitude(figure) }
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Number(f64),
    Symbol(char),
    Abs,
}

fn tokenize(expression: &str) -> Result<(Vec<Token>, Vec<Figure>), String> {
    let mut figures = figures(expression, Spacing::Tight).into_iter().peekable();
    let mut tokens = Vec::new();
    let mut operands = Vec::new();
    let mut at = 0;
    while let Some(c) = expression[at..].chars().next() {
        let rest = &expression[at..];
        if let Some(mut figure) = figures.next_if(|figure| figure.span.start == at) {
            if let Some((length, exponent)) = exponent(&expression[figure.span.end..]) {
                figure.span.end += length;
                figure.value *= 10f64.powi(exponent);
                while figures.next_if(|next| next.span.start < figure.span.end).is_some() {}
            }
            at = figure.span.end;
            tokens.push(Token::Number(worth(&figure)));
            operands.push(figure);
            continue;
        }
        let (length, token) = match c {
            _ if c.is_whitespace() => (c.len_utf8(), None),
            _ if rest.starts_with("**") => (2, Some(Token::Symbol('^'))),
            _ if rest.get(..3).is_some_and(|word| word.eq_ignore_ascii_case("abs")) => (3, Some(Token::Abs)),
            '+' | '-' | '*' | '/' | '^' | '(' | ')' => (1, Some(Token::Symbol(c))),
            '[' => (1, Some(Token::Symbol('('))),
            ']' => (1, Some(Token::Symbol(')'))),
            '−' | '–' => (c.len_utf8(), Some(Token::Symbol('-'))),
            '×' => (c.len_utf8(), Some(Token::Symbol('*'))),
            '÷' => (c.len_utf8(), Some(Token::Symbol('/'))),
            _ => {
                let word: String = rest.chars().take_while(|c| !c.is_whitespace()).take(20).collect();
                return Err(format!(
                    "`{word}` is not understood; use numbers, + - * / ^, brackets and abs()"
                ));
            }
        };
        tokens.extend(token);
        at += length;
    }
    Ok((tokens, operands))
}

/// The length and value of the `e-3` that opens `rest`.
fn exponent(rest: &str) -> Option<(usize, i32)> {
    let signed = rest.strip_prefix(['e', 'E'])?;
    let after = signed.trim_start_matches(['+', '-']).trim_start_matches(|c: char| c.is_ascii_digit());
    Some((rest.len() - after.len(), signed[..signed.len() - after.len()].parse().ok()?))
}

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
}

impl Parser {
    fn eat(&mut self, symbol: char) -> bool {
        self.tokens.next_if_eq(&Token::Symbol(symbol)).is_some()
    }

    fn sum(&mut self, depth: usize) -> Result<f64, String> {
        let mut value = self.product(depth)?;
        loop {
            if self.eat('+') {
                value += self.product(depth)?;
            } else if self.eat('-') {
                value -= self.product(depth)?;
            } else {
                return finite(value);
            }
        }
    }

    fn product(&mut self, depth: usize) -> Result<f64, String> {
        let mut value = self.power(depth)?;
        loop {
            if self.eat('*') {
                value *= self.power(depth)?;
            } else if self.eat('/') {
                let divisor = self.power(depth)?;
                if divisor == 0.0 {
                    return Err("division by zero".to_owned());
                }
                value /= divisor;
            } else {
                return finite(value);
            }
        }
    }

    /// As in mathematics, `-2^2` is −4 and `2^3^2` is 512.
    fn power(&mut self, depth: usize) -> Result<f64, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the expression nests more than {MAX_DEPTH} deep; work it out in steps"));
        }
        if self.eat('-') {
            return Ok(-self.power(depth + 1)?);
        }
        if self.eat('+') {
            return self.power(depth + 1);
        }
        let base = match self.tokens.next() {
            Some(Token::Number(value)) => finite(value)?,
            Some(Token::Symbol('(')) => self.bracketed(depth)?,
            Some(Token::Abs) if self.eat('(') => self.bracketed(depth)?.abs(),
            _ => return Err("a number or an opening bracket is missing".to_owned()),
        };
        if self.eat('^') { finite(base.powf(self.power(depth + 1)?)) } else { Ok(base) }
    }

    fn bracketed(&mut self, depth: usize) -> Result<f64, String> {
        let value = self.sum(depth + 1)?;
        if self.eat(')') { Ok(value) } else { Err("an operator or a closing bracket is missing".to_owned()) }
    }
}

fn finite(value: f64) -> Result<f64, String> {
    if value.is_finite() { Ok(value) } else { Err("the result is not a finite number".to_owned()) }
}
