//! A figure, and the ways in which answers write one.

use std::fmt;

use fastrand::Rng;

use crate::decimal::Decimal;
use crate::pick;

/// Each power of ten, with its word and its abbreviation.
pub const SCALES: [(i32, &str, &str); 4] =
    [(3, "thousand", "K"), (6, "million", "M"), (9, "billion", "B"), (12, "trillion", "T")];

#[derive(Clone, Debug)]
pub struct Figure {
    /// What is written before the digits, such as `about $(`.
    pub before: String,
    pub number: Decimal,
    pub grouped: bool,
    pub after: String,
    /// The power of ten that it is counted in, whether a word or its table's heading says so.
    pub scale: i32,
    pub negative: bool,
    pub percent: bool,
    pub currency: Option<char>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Verbatim,
    Rounded,
    Rescaled,
}

impl Figure {
    pub fn digits(&self) -> String {
        if self.grouped { self.number.grouped() } else { self.number.plain() }
    }

    pub fn signed(&self) -> f64 {
        if self.negative { -self.number.to_f64() } else { self.number.to_f64() }
    }

    /// Whether it says what `exact` says, to the precision that it shows. The sign is left aside.
    pub fn is_true_of(&self, exact: &Self) -> bool {
        let stated = self.number.without_final_zeros().times_ten_to(self.scale);
        self.percent == exact.percent && stated.is_rounding_of(exact.number.times_ten_to(exact.scale))
    }

    /// As an answer might write it, or `None` if it has no such form.
    pub fn restated(&self, form: Form, rng: &mut Rng) -> Option<Self> {
        let (mut number, mut scale) = (self.number, self.scale);
        match form {
            Form::Verbatim => {}
            Form::Rounded if number.decimals() > 0 => number = number.rounded(-rng.i32(0..number.decimals())),
            Form::Rounded if number.order() >= 2 => number = number.rounded(number.order() - rng.i32(1..=2)),
            Form::Rescaled if !self.percent => (number, scale) = self.rescaled(rng)?,
            Form::Rounded | Form::Rescaled => return None,
        }
        let bare = Self { number, scale, grouped: rng.u8(..20) > 0, ..self.clone() };
        (!number.is_zero()).then(|| bare.dressed(rng).hedged(self, rng))
    }

    /// In the largest unit that it reaches, or now and then as `0.4 billion`, in the unit below, or in full.
    fn rescaled(&self, rng: &mut Rng) -> Option<(Decimal, i32)> {
        let full = self.number.times_ten_to(self.scale);
        let scale = match rng.u8(..10) {
            0 => 0,
            1 => self.scale - 3,
            2 => (full.order() + 1) / 3 * 3,
            _ => full.order() / 3 * 3,
        };
        let number = full.times_ten_to(-scale).rounded(-pick(rng, &[0, 1, 1, 1, 1, 2, 2, 3]));
        (scale != self.scale && (0..=12).contains(&scale)).then_some((number, scale))
    }

    /// With its currency, sign, and scale or percent sign.
    pub fn dressed(self, rng: &mut Rng) -> Self {
        let scale = SCALES.iter().find(|(power, ..)| *power == self.scale);
        let unit = match (scale, rng.u8(..5)) {
            (_, 0) if self.percent => " percent".to_owned(),
            _ if self.percent => "%".to_owned(),
            (Some((_, _, short)), 0) if self.currency.is_some() => (*short).to_owned(),
            (Some((_, word, _)), _) => format!(" {word}"),
            (None, _) => String::new(),
        };
        let currency = match self.currency {
            Some('$') if rng.u8(..20) == 0 => "USD ".to_owned(),
            sign => sign.map(String::from).unwrap_or_default(),
        };
        let (before, after) = match self.negative.then(|| rng.u8(..5)) {
            None => (currency, unit),
            Some(0) => (format!("{currency}("), format!("){unit}")),
            Some(1) => (format!("({currency}"), format!("{unit})")),
            Some(2) => (format!("-{currency}"), unit),
            Some(3) => (format!("−{currency}"), unit),
            Some(_) => (format!("negative {currency}"), unit),
        };
        Self { before, after, ..self }
    }

    /// A rounding always says that it is one if it could be taken for an exact whole number: `1,580`, `2 billion`.
    fn hedged(mut self, exact: &Self, rng: &mut Rng) -> Self {
        let full = |figure: &Self| figure.number.times_ten_to(figure.scale).to_f64();
        let is_rounded = (full(&self) / full(exact) - 1.0).abs() > 1e-12;
        let digits = self.number.plain();
        let looks_exact = self.number.decimals() == 0 && (digits.ends_with('0') || digits.len() == 1);
        if is_rounded && (looks_exact || rng.bool()) {
            let side = if full(&self) > full(exact) { "nearly " } else { "just over " };
            let hedges = ["about ", "approximately ", "roughly ", "around ", "~", side];
            self.before.insert_str(0, pick(rng, &hedges));
        }
        self
    }

    /// As a cell under a heading that gives this scale.
    pub fn in_column_of(&self, scale: i32, decimals: i32) -> Option<Self> {
        let number = self.number.times_ten_to(self.scale - scale).rounded(-decimals);
        let (before, after) = if self.negative { ("(", ")") } else { ("", "") };
        let (before, after) = (before.to_owned(), after.to_owned());
        (!number.is_zero()).then(|| Self { before, number, grouped: true, after, scale, ..self.clone() })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.before, self.digits(), self.after)
    }
}
