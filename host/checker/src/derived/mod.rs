//! What a calculation's result is a figure of, going by the figures that it was made from.

mod unit;

use std::collections::BTreeSet;

use reigner_core::finding::FindingKind;

use self::unit::{Unit, unit};
use crate::arithmetic::{Evaluation, formula_value, is_constant, is_result, power_of_ten_between};
use crate::backing::{CitedFigure, magnitude};
use crate::claim::direction::{Direction, change};
use crate::contradiction::measure::{self, Match, scale_name};
use crate::contradiction::place::{self, Spot, keep_if_any};
use crate::contradiction::sign::{self, Signs};
use crate::contradiction::{Objection, Statement, describe, speaks_of_removal};
use crate::notation::Sign;
use crate::period::{Dating, Year, YearContext};
use crate::support::{SourceFigure, Support};
use crate::words::words;

/// A backed calculation, with the cited figures that it starts from.
#[derive(Clone)]
pub(crate) struct Derived<'a> {
    pub evaluation: &'a Evaluation,
    /// For each operand that is a cited figure, here or in an earlier step, every figure that it may be.
    inputs: Vec<Vec<Input<'a>>>,
    /// The indexes of the earlier calculations whose results it takes, directly or through one another.
    pub steps: BTreeSet<usize>,
    unit: Result<Unit, Objection>,
}

#[derive(Clone, Copy)]
struct Input<'a> {
    support: &'a Support<'a>,
    figure: &'a SourceFigure,
    /// The index of the calculation that has it as an operand.
    step: usize,
}

impl<'a> Input<'a> {
    fn spot(&self) -> Option<Spot<'a>> {
        Spot::of(self.support, self.figure)
    }
}

impl<'a> Derived<'a> {
    pub fn all(evaluations: &[&'a Evaluation], supports: &'a [Support<'a>]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for evaluation in evaluations {
            let mut derived =
                Self { evaluation, inputs: Vec::new(), steps: BTreeSet::new(), unit: Ok(Unit::default()) };
            let units: Result<Vec<Unit>, Objection> =
                (0..evaluation.operands.len()).map(|at| derived.take(at, supports, &all)).collect();
            derived.unit = units.and_then(|units| unit(&evaluation.expression, &units));
            all.push(derived);
        }
        all
    }

    /// Records what the operand at index `at` stands for, and returns its unit.
    fn take(&mut self, at: usize, supports: &'a [Support<'a>], earlier: &[Self]) -> Result<Unit, Objection> {
        let operand = &self.evaluation.operands[at];
        let mut inputs = Vec::new();
        let mut scales = Vec::new();
        for support in supports.iter().flat_map(Support::readings) {
            for figure in support.values().filter(|figure| !figure.cited.is_nominal) {
                let own = &figure.cited.figure;
                let Some(power) = power_of_ten_between(operand, own) else { continue };
                let is_known = !own.percent && (own.scale != 0 || figure.cited.is_unscaled);
                scales.push(is_known.then_some(own.scale - power));
                inputs.push(Input { support, figure, step: earlier.len() });
            }
        }
        // The 3 in `499 + 3` is no constant if a citation was made for it.
        let is_cited_alone =
            |input: &Input| input.support.values().all(|it| it.cited.has_digits_of(&input.figure.cited));
        let is_cited = inputs.iter().any(is_cited_alone) && !self.evaluation.expression.is_adjusted_by(at);
        if is_constant(operand) && !is_cited {
            let power = formula_value(operand).log10().round() as i32;
            let scale =
                if power % 3 == 0 && 10f64.powi(power) == formula_value(operand) { -power } else { 0 };
            // If it is cited too, there is no telling which is meant.
            return Ok(Unit {
                scale: inputs.is_empty().then_some(scale),
                is_constant: true,
                ..Unit::default()
            });
        }
        let Some(first) = inputs.first().copied() else {
            let step = earlier.iter().rposition(|step| is_result(operand, &step.evaluation.calculation));
            let Some(step) = step else { return Ok(Unit::default()) };
            // A step that is reached twice counts once. Otherwise a chain such as `balance + balance * rate` would double
            // its inputs at every step.
            let is_new = |inputs: &&Vec<Input>| !self.steps.contains(&inputs[0].step);
            self.inputs.extend(earlier[step].inputs.iter().filter(is_new).cloned());
            self.steps.extend(earlier[step].steps.iter().chain([&step]));
            return earlier[step].unit.clone();
        };
        let agree = |input: &Input| input.figure.currencies == first.figure.currencies;
        let currency = first
            .figure
            .currencies
            .first()
            .filter(|_| first.figure.currencies.len() == 1 && inputs.iter().all(agree));
        self.inputs.push(inputs.clone());
        Ok(Unit {
            scale: scales[0].filter(|_| scales.iter().all(|scale| *scale == scales[0])),
            currency: currency.copied(),
            origin: describe(first.support, first.figure),
            ..Unit::default()
        })
    }

    /// The citations of the figures that it starts from.
    pub fn supports(&self) -> impl Iterator<Item = &'a Support<'a>> {
        self.inputs.iter().flatten().map(|input| input.support)
    }

    /// For each figure that it starts from, the citation that most likely gives it.
    pub fn likeliest_supports(&self) -> impl Iterator<Item = &'a Support<'a>> {
        self.inputs.iter().map(|inputs| inputs[0].support)
    }

    /// The same, as a claim means it. An operand that may be in several rows is in the one that the claim names, or
    /// else in the one that has the other operands too.
    pub fn as_meant_by(&self, statement: &Statement) -> Self {
        let mut meant = self.clone();
        for inputs in meant.inputs.iter_mut().filter(|inputs| inputs.len() > 1) {
            let has_all_operands = |spot: Spot| {
                self.inputs
                    .iter()
                    .all(|all| all.iter().filter_map(Input::spot).any(|it| it.is_in_row_of(spot)))
            };
            if !keep_if_any(inputs, |input| input.spot().is_some_and(|spot| spot.is_named_by(statement))) {
                keep_if_any(inputs, |input| input.spot().is_some_and(has_all_operands));
            }
            inputs.sort_by_cached_key(|input| {
                !input.spot().is_some_and(|spot| place::is_dated_as(statement, spot))
            });
        }
        meant
    }

    /// `None` if the result is not the claim's figure. Otherwise, whether anything speaks against the claim.
    pub fn judge(&self, statement: &Statement) -> Option<Result<(), Objection>> {
        let value = self.evaluation.calculation.value;
        let unit = self.unit.clone().unwrap_or_default();
        let scale = unit.scale.unwrap_or(0);
        let mut cited =
            CitedFigure::of_result(if unit.is_skewed { value * 10f64.powi(scale) } else { value })?;
        cited.figure.scale = if unit.is_skewed { 0 } else { scale };
        cited.is_unscaled = unit.scale == Some(0);
        let result = SourceFigure::bare(cited);
        let described = match scale_name(scale).filter(|_| !unit.is_skewed) {
            Some(name) => format!("{value} in {name}"),
            None => value.to_string(),
        };
        let objection = match measure::compare(statement, &result) {
            Match::Backs => self.unit.clone().err().or_else(|| self.against(statement, &unit, &described)),
            Match::Differs(kind) => Some(Objection::new(kind, format!("the calculation gives {described}"))),
            Match::Unrelated if unit.is_skewed && CitedFigure::of_result(value)?.backs(statement.claim) => {
                Some(Objection::new(
                    FindingKind::Scale,
                    format!("the calculation divides figures of different scales: {}", unit.origin),
                ))
            }
            Match::Unrelated => return None,
        };
        Some(objection.map_or(Ok(()), Err))
    }

    fn against(&self, statement: &Statement, unit: &Unit, described: &str) -> Option<Objection> {
        if let Some(input) = self.inputs.iter().find(|it| it.iter().all(|input| input.figure.mark.is_some()))
        {
            let Input { figure, .. } = input[0];
            let reason =
                format!("it is calculated from {}, which is {} in the source", figure.written, figure.mark?);
            let is_said = statement.clause.everything().any(speaks_of_removal);
            return (!is_said).then(|| Objection::new(FindingKind::NotInForce, reason));
        }
        let against_sign = || {
            let remark = sign::contradicts(statement, &self.signs())?;
            Some(Objection::new(
                FindingKind::Sign,
                format!("the figures give {described}, which is {remark}"),
            ))
        };
        (!statement.clause.is_operand)
            .then(|| self.against_years(statement).or_else(|| self.against_rows(statement)))
            .flatten()
            .or_else(|| measure::against_currency(statement, unit.currency.as_slice(), described))
            .or_else(|| self.against_lost_sign(statement))
            .or_else(against_sign)
    }

    /// The cell of each input, with every other cell that it may be. `None` if one of them is in no table.
    fn spots(&self) -> Option<Vec<Vec<Spot<'a>>>> {
        self.inputs.iter().map(|inputs| inputs.iter().map(Input::spot).collect()).collect()
    }

    fn inputs_in_words(&self) -> String {
        let mut all: Vec<String> =
            self.inputs.iter().map(|it| describe(it[0].support, it[0].figure)).collect();
        all.dedup();
        all.join(" and ")
    }

    fn against_years(&self, statement: &Statement) -> Option<Objection> {
        let spots = self.spots()?;
        let of_inputs: Vec<Vec<Year>> =
            spots.iter().map(|it| it.iter().flat_map(|spot| spot.years()).collect()).collect();
        let dating = Dating::of(&statement.clause, &self.inputs_in_words());
        if of_inputs.iter().any(Vec::is_empty) || statement.clause.list_length > 1 && dating.years.len() > 1 {
            return None;
        }
        let used = of_inputs.concat();
        let is_interim = place::is_interim(statement);
        let fits = |own: &Year, said: &Year| own.fits(*said, YearContext { is_interim, is_taken: true });
        let first = used.iter().map(|year| year.number).min()?;
        let last = used.iter().map(|year| year.number).max()?;
        let is_used = |said: &Year| used.iter().any(|own| fits(own, said));
        let in_tables: Vec<Year> =
            spots.iter().flatten().flat_map(|spot| spot.neighbours()).flat_map(Spot::years).collect();
        let is_other = |said: &&Year| !is_used(said) && in_tables.iter().any(|it| it.number == said.number);
        let said =
            if dating.tail.is_empty() || statement.clause.is_alone { &dating.years } else { &dating.tail };
        let named: Vec<&Year> = said.iter().filter(|year| !year.is_aside).collect();
        let is_one_row = spots.iter().all(|it| it[0].is_in_row_of(spots[0][0]));
        let has_row_twice = spots
            .iter()
            .enumerate()
            .any(|(at, it)| spots[..at].iter().any(|other| other[0].is_in_row_of(it[0])));
        // A 0 in a formula stands for a cell with a dash, whose year is not known.
        let has_blank = self.evaluation.operands.iter().any(|operand| operand.value == 0.0);
        let wrong = match named[..] {
            _ if !said.iter().any(is_used) => named.iter().copied().find(is_other),
            // A change is named for the later of its years, and a ratio of two rows is of one year.
            [only] if said.len() == 1 && first < last && !dating.is_inherited => {
                let is_mixed =
                    !has_row_twice && !of_inputs.iter().all(|years| years.iter().any(|own| fits(own, only)));
                let is_earlier = is_one_row && !used.iter().any(|own| own.number == last && fits(own, only));
                (is_mixed || is_earlier && spots.iter().all(|it| it.len() == 1)).then_some(only)
            }
            _ if first < last && is_one_row && !has_blank && !dating.is_inherited && said.len() == 2 => {
                said.iter().find(is_other)
            }
            _ => None,
        }?;
        let reason =
            format!("the claim names {}, and it is calculated from {}", wrong.number, self.inputs_in_words());
        Some(Objection::new(FindingKind::Column, reason))
    }

    fn against_rows(&self, statement: &Statement) -> Option<Objection> {
        let spots = self.spots()?;
        let all = spots.concat();
        let is_one_row = all.iter().all(|spot| spot.is_in_row_of(all[0]));
        // A sum of several rows may well be called by the name of another, such as their total.
        let is_ratio_of_two = spots.len() == 2 && self.evaluation.calculation.expression.contains('/');
        if !is_one_row && !is_ratio_of_two {
            return None;
        }
        let other_rows = self.inputs.iter().zip(&spots).map(|(inputs, spots)| {
            let each = inputs
                .iter()
                .zip(spots)
                .map(|(input, spot)| place::other_row(statement, input.support, *spot, &all));
            each.collect::<Option<Vec<String>>>()?.pop()
        });
        let instead = other_rows.flatten().next()?;
        Some(Objection::new(
            FindingKind::Row,
            format!("it is calculated from {}; {instead}", self.inputs_in_words()),
        ))
    }

    /// The earlier and the later figure, if it is made from one row's figures for two years.
    fn movement(&self) -> Option<[&'a SourceFigure; 2]> {
        let spots = self.spots()?;
        let mut dated = Vec::new();
        for (inputs, own) in self.inputs.iter().zip(&spots) {
            let [input] = inputs[..] else { return None };
            let [spot] = own[..] else { return None };
            let [year] = spot.years()[..] else { return None };
            dated.push((year.number, input.figure));
            if !spot.is_in_row_of(spots[0][0]) {
                return None;
            }
        }
        dated.sort_by_key(|(year, _)| *year);
        dated.dedup_by_key(|(year, _)| *year);
        let [(_, earlier), (_, later)] = dated[..] else { return None };
        Some([earlier, later])
    }

    /// A change from `(50)` to 100 is 150, and not 50.
    fn against_lost_sign(&self, statement: &Statement) -> Option<Objection> {
        let [earlier, later] = self.movement()?;
        let gap = (earlier.cited.figure.value - later.cited.figure.value).abs();
        let is_change = change(&statement.clause).is_some()
            || words(statement.clause.lead).iter().any(|word| word.is_in("change"));
        let is_lost = (earlier.sign == Sign::Minus) != (later.sign == Sign::Minus)
            && (self.evaluation.calculation.value.abs() - gap).abs() <= gap * 1e-9;
        (is_change && is_lost).then(|| {
            Objection::new(
                FindingKind::Sign,
                format!("the calculation drops a minus sign: it is made from {}", self.inputs_in_words()),
            )
        })
    }

    fn signs(&self) -> Signs {
        let value = self.evaluation.calculation.value;
        // Where a source brackets its figures, the claim may speak of their size or of their signed value.
        let has_negative = self.inputs.iter().flatten().any(|input| input.figure.sign != Sign::Unwritten);
        let is_difference =
            self.evaluation.calculation.expression.contains(['-', '−', '–']) || !self.steps.is_empty();
        let moved = self.movement().filter(|_| !has_negative && is_difference).map(|[earlier, later]| {
            Direction::of_sign(magnitude(&later.cited.figure) < magnitude(&earlier.cited.figure))
        });
        let is_negative = value < 0.0 && !has_negative && moved != Some(Direction::Up);
        Signs {
            is_positive: value > 0.0 && !has_negative && moved != Some(Direction::Down),
            is_negative,
            outcome: (is_negative && moved.is_none()).then_some(Direction::Down),
            change: moved.or(is_negative.then_some(Direction::Down)),
        }
    }
}
