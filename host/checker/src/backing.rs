//! When one figure backs another: the rules of scale and rounding.

use crate::claim::{Claim, claims};
use crate::figure::{Figure, Spacing, figures, figures_in_either_spacing};
use crate::nominal::{Nominal, Nominals};
use crate::spelled;
use crate::text::ByteSet;

/// A figure that a citation or a calculation vouches for.
#[derive(Clone)]
pub(crate) struct CitedFigure {
    pub figure: Figure,
    /// It is a year or part of a name, so it backs only the same number, and no rounding or multiple of it.
    pub is_nominal: bool,
    /// It is known to have no scale. Otherwise a figure with none may be in thousands or millions.
    pub is_unscaled: bool,
}

impl CitedFigure {
    pub fn has_digits_of(&self, other: &Self) -> bool {
        self.figure.numeral.canonical == other.figure.numeral.canonical
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let kind = |it: &Self| (it.figure.scale, it.figure.percent, it.is_nominal);
        self.has_digits_of(other) && kind(self) == kind(other)
    }

    /// The figures in a cited value. Days of the month, times and footnote marks back nothing.
    pub fn all_in(text: &str) -> Vec<Self> {
        let nominals = Nominals::of(text);
        let written = figures_in_either_spacing(text).into_iter().filter_map(|figure| {
            let span = &figure.span;
            let is_footnote =
                span.start > 1 && text[..span.start].ends_with('[') && text[span.end..].starts_with(']');
            let nominal = nominals.kind_of(&figure);
            // A value that is only a number was cited as a quantity, even if it looks like a year.
            let is_nominal = nominal.is_some() && span.len() < text.len();
            (!is_footnote && nominal != Some(Nominal::Date)).then_some(Self {
                figure,
                is_nominal,
                is_unscaled: false,
            })
        });
        let in_words = |figure| Self { figure, is_nominal: false, is_unscaled: true };
        written.chain(spelled::figures(text).into_iter().map(in_words)).collect()
    }

    pub fn of_result(value: f64) -> Option<Self> {
        let figure = figures(&value.abs().to_string(), Spacing::Tight).pop()?;
        Some(Self { figure, is_nominal: false, is_unscaled: false })
    }

    pub fn backs(&self, claim: &Claim) -> bool {
        let cited = &self.figure;
        let stated = &claim.figure;
        let same_digits = cited.numeral.canonical == stated.numeral.canonical;
        // A float cannot tell two long account numbers apart.
        if self.is_nominal || (stated.numeral.decimals == 0 && stated.numeral.canonical.len() > 15) {
            return same_digits && (stated.scale == cited.scale || cited.value >= 1000.0);
        }
        self.shifts(claim)
            .into_iter()
            .any(|shift| claim.is_rounding_of(cited.value * 10f64.powi(shift), shift))
    }

    /// The powers of ten by which the cited digits may be moved to give the claim's.
    fn shifts(&self, claim: &Claim) -> Vec<i32> {
        const TABLE_UNITS: [i32; 5] = [0, 3, 6, 9, 12];
        let cited = &self.figure;
        let stated = &claim.figure;
        match (cited.percent, stated.percent) {
            (true, true) => return vec![cited.scale - stated.scale],
            (false, true) if cited.scale == 0 => return vec![0, -stated.scale, 2 - stated.scale],
            (true, false) if stated.scale == 0 && !stated.currency => return vec![0, cited.scale - 2],
            (false, false) => {}
            _ => return Vec::new(),
        }
        // A cited number with no scale word may come from a table in thousands or millions.
        let shifts_at = |scale: i32| match cited.scale {
            0 if !self.is_unscaled => TABLE_UNITS.iter().map(|unit| unit - scale).chain([0]).collect(),
            known => vec![known - scale],
        };
        if stated.scale != 0 {
            return shifts_at(stated.scale);
        }
        let mut shifts = vec![0, cited.scale];
        match (cited.is_in_cents, stated.is_in_cents) {
            (false, true) if cited.scale == 0 && cited.currency => return vec![2],
            // A bare number may be a ratio, or stand in a column of cents.
            (false, true) if cited.scale == 0 => shifts.push(2),
            (true, false) if stated.currency => return vec![-2],
            _ => {}
        }
        // Only a number written out in full may be a multiple: 1,577,000 of 1,577, but not 1,577 of 1.577.
        if stated.numeral.canonical.ends_with(if cited.numeral.decimals > 0 { "0" } else { "000" }) {
            shifts.extend(shifts_at(0));
        }
        shifts.extend(claim.implied_scales.iter().flat_map(|scale| shifts_at(*scale)));
        shifts
    }
}

impl Claim {
    /// Whether `exact`, a cited number moved by `shift` places, rounds to this.
    fn is_rounding_of(&self, exact: f64, shift: i32) -> bool {
        let Figure { value, numeral, percent, .. } = &self.figure;
        let digits = &numeral.canonical;
        let significant = digits.trim_matches(['0', '.']).len();
        let zeros = if numeral.decimals == 0 { digits.len() - digits.trim_end_matches('0').len() } else { 0 };
        // 1,600 is plainly rounded; 250 and 30 are exact unless the answer says otherwise.
        let is_round = self.hedged || (zeros >= 2 && significant >= 2);
        let places = if is_round && zeros > 0 { -(zeros as i32) } else { numeral.decimals as i32 };
        // Nearly any number rounds to 1 or 2 at some scale, so a one-digit claim must keep the cited scale.
        let stays_put = (shift == 0 || *percent) && places >= 0 && (exact >= 1.0 || places > 0);
        // Unless the answer shows that it is rounding: by a hedge, or by a column's heading that gives the scale.
        let is_admitted = self.hedged || (self.figure.scale == 0 && !self.implied_scales.is_empty());
        // Whether the claim has enough digits for a match to be more than chance.
        let is_telling = significant >= 2
            || (significant == 1 && (stays_put || is_admitted))
            || (exact - value).abs() <= exact / 10.0;
        is_telling && rounds_to(exact, &self.figure, places)
    }
}

/// Whether `exact` rounds to `figure` at so many decimal places. A half may go either way.
pub(crate) fn rounds_to(exact: f64, figure: &Figure, places: i32) -> bool {
    same(exact, figure.value) || (exact - figure.value).abs() <= 0.5 * 10f64.powi(-places) * (1.0 + 1e-9)
}

/// Equality, but for the error of floating point.
pub(crate) fn same(a: f64, b: f64) -> bool {
    a.is_finite() && (a - b).abs() <= a.abs() * 1e-15
}

/// A figure's value with its scale.
pub(crate) fn magnitude(figure: &Figure) -> f64 {
    figure.value * 10f64.powi(figure.scale)
}

/// Whether some figure in `text` is `exact`, or `exact` rounded or at another scale.
pub fn rounds_to_any(exact: &str, text: &str) -> bool {
    let cited = CitedFigure::all_in(exact);
    let stated = [Spacing::Tight, Spacing::Loose].map(|spacing| claims(text, spacing, &ByteSet::default()));
    stated.iter().flatten().any(|claim| cited.iter().any(|cited| cited.backs(claim)))
}
