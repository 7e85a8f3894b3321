//! The steps between BERT's matrix products, done in place and in forms that the compiler vectorises.
//!
//! candle's own call `erf` and `exp` for each number, which takes as long as the products.

use candle_core::{CpuStorage, InplaceOp1, Layout, Result, Tensor, bail};

struct EachRow<F>(F);

impl<F: Fn(&mut [f32])> InplaceOp1 for EachRow<F> {
    fn name(&self) -> &'static str {
        "each-row"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
        let (CpuStorage::F32(values), Some((start, end)), Some(width @ 1..)) =
            (storage, layout.contiguous_offsets(), layout.dims().last())
        else {
            bail!("expected rows of f32, one after another")
        };
        values[start..end].chunks_exact_mut(*width).for_each(&self.0);
        Ok(())
    }
}

/// Changes each row of a tensor that nothing else refers to.
pub fn each_row(tensor: Tensor, change: impl Fn(&mut [f32])) -> Result<Tensor> {
    tensor.inplace_op1(&EachRow(change))?;
    Ok(tensor)
}

/// `x` times the normal distribution up to `x`, by formula 7.1.28 of Abramowitz and Stegun.
pub fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 6] =
        [4.306_38e-5, 2.765_672e-4, 1.520_143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2];
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let base = 1.0 + TERMS.iter().fold(0.0, |sum, term| (sum + term) * z);
    let erf = 1.0 - 1.0 / (0..4).fold(base, |power, _| power * power);
    0.5 * (x + x.abs() * erf)
}

/// Replaces `row` with the softmax of `row` times `scale`, which must be positive.
pub fn softmax(row: &mut [f32], scale: f32) {
    let greatest = reduce(row, f32::MIN, |a, b| if a > b { a } else { b });
    row.iter_mut().for_each(|x| *x = exp((*x - greatest) * scale));
    let share = 1.0 / reduce(row, 0.0, |a, b| a + b);
    row.iter_mut().for_each(|x| *x *= share);
}

fn reduce(row: &[f32], start: f32, join: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    let (chunks, rest) = row.as_chunks::<8>();
    let lanes =
        chunks.iter().fold([start; 8], |lanes, chunk| std::array::from_fn(|at| join(lanes[at], chunk[at])));
    lanes.iter().chain(rest).copied().fold(start, join)
}

/// For `x` up to 0: a power of two made from its bits, times a Taylor series for what is left.
fn exp(x: f32) -> f32 {
    /// Adding this leaves the nearest whole number in a float's last bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x < -60.0 { -60.0 } else { x };
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (shifted - ROUNDER) * std::f32::consts::LN_2;
    let series =
        [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0].iter().fold(1.0 / 120.0, |sum, term| sum * rest + term);
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn they_agree_with_candles_own() -> Result<()> {
        let mut row: Vec<f32> = (-200..=200).map(|step| step as f32 / 8.0).collect();
        let tensor = Tensor::new(&row[..], &Device::Cpu)?;
        for (x, exact) in row.iter().zip(tensor.gelu_erf()?.to_vec1::<f32>()?) {
            assert!((gelu(*x) - exact).abs() < 1e-5, "{x}");
        }
        softmax(&mut row, 1.0);
        for (ours, exact) in row.iter().zip(candle_nn::ops::softmax_last_dim(&tensor)?.to_vec1::<f32>()?) {
            assert!((ours - exact).abs() <= exact * 1e-4, "{ours} {exact}");
        }
        Ok(())
    }
}
