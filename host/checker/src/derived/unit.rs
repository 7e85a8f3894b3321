//! The scale and the currency of a formula's result.

use reigner_core::finding::FindingKind;
use reigner_core::table::may_be_same_currency;

use crate::arithmetic::Expression;
use crate::contradiction::Objection;

/// A product's origin names both of its factors only up to this many bytes, since repeated squaring would double it.
const MAX_ORIGIN: usize = 2000;

/// What a value in a formula is counted in.
#[derive(Clone, Debug, Default)]
pub(super) struct Unit {
    /// The power of ten that it must be multiplied by, if that is known.
    pub scale: Option<i32>,
    pub currency: Option<&'static str>,
    /// It is a constant. If that is a thousand or the like, `scale` is the change of scale that it makes.
    pub is_constant: bool,
    /// It is a ratio of figures in different scales.
    pub is_skewed: bool,
    /// The figure that it was taken from, for a reason to name.
    pub origin: String,
}

/// The unit of a formula, given those of its operands.
pub(super) fn unit(expression: &Expression, operands: &[Unit]) -> Result<Unit, Objection> {
    let (operator, left, right) = match expression {
        Expression::Operand(at) => return Ok(operands[*at].clone()),
        Expression::Negated(inner) | Expression::Absolute(inner) => return unit(inner, operands),
        Expression::Binary(operator, left, right) => {
            (*operator, unit(left, operands)?, unit(right, operands)?)
        }
    };
    let both = format!("{} and {}", left.origin, right.origin);
    let scales = left.scale.zip(right.scale);
    let is_constant = left.is_constant && right.is_constant;
    let is_skewed = left.is_skewed || right.is_skewed;
    let main = if left.is_constant { right.clone() } else { left.clone() };
    let has_constant = left.is_constant || right.is_constant;
    match operator {
        '+' | '-' if has_constant => {
            Ok(Unit { is_constant, scale: if is_constant { scales.map(|_| 0) } else { main.scale }, ..main })
        }
        '+' | '-' if scales.is_some_and(|(left, right)| left != right) => Err(Objection::new(
            FindingKind::Scale,
            format!("the calculation adds or subtracts figures of different scales: {both}"),
        )),
        '+' | '-'
            if left
                .currency
                .zip(right.currency)
                .is_some_and(|(left, right)| !may_be_same_currency(left, right)) =>
        {
            Err(Objection::new(
                FindingKind::Currency,
                format!("the calculation adds or subtracts different currencies: {both}"),
            ))
        }
        '+' | '-' => Ok(Unit {
            scale: scales.map(|(left, _)| left),
            currency: left.currency.or(right.currency),
            is_skewed,
            ..main
        }),
        '*' | '/' => {
            let scale = scales.and_then(|(left, right)| {
                if operator == '*' { left.checked_add(right) } else { left.checked_sub(right) }
            });
            let divides_scales = operator == '/'
                && !has_constant
                && scales.is_some_and(|(left, right)| left != 0 && right != 0);
            Ok(Unit {
                scale,
                // A product of two figures may be a change of currency.
                currency: main.currency.filter(|_| has_constant),
                is_constant,
                is_skewed: (is_skewed || divides_scales) && scale.is_some_and(|scale| scale != 0),
                origin: if has_constant || both.len() > MAX_ORIGIN { main.origin } else { both },
            })
        }
        _ => Ok(Unit::default()),
    }
}
