//! Arithmetic on lengths.

/// As `f32::max`, which is a slow function call in WebAssembly because it must handle NaN. No length here is NaN.
pub fn larger(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// As `f32::min`, for the same reason.
pub fn smaller(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

pub fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f32::total_cmp).1)
}
