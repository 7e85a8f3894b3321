//! The `calculate` tool's expressions, and whether their operands are backed.

use std::iter::Peekable;
use std::vec::IntoIter;

use reigner_core::Failure;
use reigner_core::event::Calculation;
use serde_json::{Value, json};

use crate::backing::{magnitude, rounds_to, same};
use crate::figure::{Figure, Spacing, figures};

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
    pub operands: Vec<Figure>,
    pub expression: Expression,
}

#[derive(Clone)]
pub(crate) enum Expression {
    /// The operand at this index.
    Operand(usize),
    Negated(Box<Self>),
    Absolute(Box<Self>),
    /// One of `+ - * / ^`, and its two sides.
    Binary(char, Box<Self>, Box<Self>),
}

impl Expression {
    /// Whether the operand at index `at` stands where a constant would: as a factor, a divisor or an exponent, or as
    /// the 1 in `a / b - 1`.
    pub fn is_adjusted_by(&self, at: usize) -> bool {
        let is_it = |side: &Self| matches!(side, Self::Operand(own) if *own == at);
        let is_product = |side: &Self| matches!(side, Self::Binary('*' | '/' | '^', ..));
        match self {
            Self::Operand(_) => false,
            Self::Negated(inner) | Self::Absolute(inner) => inner.is_adjusted_by(at),
            Self::Binary(operator, left, right) => {
                let is_here = match operator {
                    '+' | '-' => is_it(left) && is_product(right) || is_it(right) && is_product(left),
                    '*' => is_it(left) || is_it(right),
                    _ => is_it(right),
                };
                is_here || left.is_adjusted_by(at) || right.is_adjusted_by(at)
            }
        }
    }

    fn value(&self, operands: &[Figure]) -> Result<f64, String> {
        let value = match self {
            Self::Operand(at) => formula_value(&operands[*at]),
            Self::Negated(inner) => -inner.value(operands)?,
            Self::Absolute(inner) => inner.value(operands)?.abs(),
            Self::Binary(operator, left, right) => {
                let left = left.value(operands)?;
                let right = right.value(operands)?;
                match operator {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    '/' if right == 0.0 => return Err("division by zero".to_owned()),
                    '/' => left / right,
                    _ => left.powf(right),
                }
            }
        };
        if value.is_finite() { Ok(value) } else { Err("the result is not a finite number".to_owned()) }
    }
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
        let tree = parser.sum(0)?;
        if parser.tokens.next().is_some() {
            return Err("an operator or an opening bracket is missing".to_owned());
        }
        let value = tree.value(&operands)?;
        // Fifteen digits are all that a float holds; the rest would show 0.1 + 0.2 as 0.30000000000000004.
        let tidy = format!("{value:.14e}").parse().ok().filter(|_| value.fract() != 0.0).unwrap_or(value);
        Ok(Self { calculation: Calculation::new(expression.to_owned(), tidy), operands, expression: tree })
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

    /// Whether a minus sign stands before an operand with these digits.
    pub fn subtracts(&self, figure: &Figure) -> bool {
        self.operands.iter().filter(|operand| same(operand.value, figure.value)).any(|operand| {
            self.calculation.expression[..operand.span.start]
                .trim_end_matches([' ', '('])
                .ends_with(['-', '−', '–'])
        })
    }

    /// The operands, as written, that are none of `known`, no earlier result and no constant.
    pub fn unbacked(&self, known: &[Figure], earlier: &[Calculation]) -> Vec<&str> {
        let is_backed = |operand: &Figure| is_constant(operand) || is_given(operand, known, earlier);
        let unbacked = self.operands.iter().filter(|operand| !is_backed(operand));
        unbacked.map(|operand| &self.calculation.expression[operand.span.clone()]).collect()
    }
}

pub(crate) fn is_constant(operand: &Figure) -> bool {
    CONSTANTS.contains(&formula_value(operand))
}

/// Whether `operand` is one of `known`, or an earlier result.
fn is_given(operand: &Figure, known: &[Figure], earlier: &[Calculation]) -> bool {
    known.iter().any(|figure| power_of_ten_between(operand, figure).is_some())
        || earlier.iter().any(|result| is_result(operand, result))
}

/// If `operand` stands for `figure`, by how many places it has moved the figure's digits: 3 for 5200 and `5.2 billion`.
pub(crate) fn power_of_ten_between(operand: &Figure, figure: &Figure) -> Option<i32> {
    let value = formula_value(operand);
    if figure.percent {
        let is_factor = ((value - 1.0).abs() - formula_value(figure)).abs() < 1e-12;
        return (same(operand.value, figure.value) || same(value, formula_value(figure)) || is_factor)
            .then_some(0);
    }
    if same(operand.value, figure.value) {
        return Some(operand.scale);
    }
    // Only an operand with decimals can have been moved down: 1.577 for 1,577.
    let mut powers =
        [figure.scale, 3, 6, 9, 12].into_iter().chain((operand.numeral.decimals > 0).then_some(-3));
    powers.find(|power| same(value, figure.value * 10f64.powi(*power)))
}

/// Whether `operand` is the value of an `earlier` calculation, or its percentage, to as many places as it has.
pub(crate) fn is_result(operand: &Figure, earlier: &Calculation) -> bool {
    let places = operand.numeral.decimals as i32;
    operand.value != 0.0 && [1.0, 100.0].iter().any(|by| rounds_to(earlier.value.abs() * by, operand, places))
}

/// What a figure stands for in a formula: `5%` is 0.05.
pub(crate) fn formula_value(figure: &Figure) -> f64 {
    if figure.percent { magnitude(figure) / 100.0 } else { magnitude(figure) }
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// The operand at this index.
    Number(usize),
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
            tokens.push(Token::Number(operands.len()));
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

type Term = fn(&mut Parser, usize) -> Result<Expression, String>;

struct Parser {
    tokens: Peekable<IntoIter<Token>>,
}

impl Parser {
    fn eat(&mut self, symbol: char) -> bool {
        self.tokens.next_if_eq(&Token::Symbol(symbol)).is_some()
    }

    fn sum(&mut self, depth: usize) -> Result<Expression, String> {
        self.chain(['+', '-'], Self::product, depth)
    }

    fn product(&mut self, depth: usize) -> Result<Expression, String> {
        self.chain(['*', '/'], Self::power, depth)
    }

    /// One or more of what `term` reads, with `operators` between them.
    fn chain(&mut self, operators: [char; 2], term: Term, depth: usize) -> Result<Expression, String> {
        let mut left = term(self, depth)?;
        while let Some(operator) = operators.into_iter().find(|operator| self.eat(*operator)) {
            left = Expression::Binary(operator, left.into(), term(self, depth)?.into());
        }
        Ok(left)
    }

    /// As in mathematics, `-2^2` is −4 and `2^3^2` is 512.
    fn power(&mut self, depth: usize) -> Result<Expression, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the expression nests more than {MAX_DEPTH} deep; work it out in steps"));
        }
        if self.eat('-') {
            return Ok(Expression::Negated(self.power(depth + 1)?.into()));
        }
        if self.eat('+') {
            return self.power(depth + 1);
        }
        let base = match self.tokens.next() {
            Some(Token::Number(at)) => Expression::Operand(at),
            Some(Token::Symbol('(')) => self.bracketed(depth)?,
            Some(Token::Abs) if self.eat('(') => Expression::Absolute(self.bracketed(depth)?.into()),
            _ => return Err("a number or an opening bracket is missing".to_owned()),
        };
        Ok(if self.eat('^') {
            Expression::Binary('^', base.into(), self.power(depth + 1)?.into())
        } else {
            base
        })
    }

    fn bracketed(&mut self, depth: usize) -> Result<Expression, String> {
        let inner = self.sum(depth + 1)?;
        if self.eat(')') { Ok(inner) } else { Err("an operator or a closing bracket is missing".to_owned()) }
    }
}
