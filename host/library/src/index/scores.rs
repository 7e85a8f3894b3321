//! Sums what a query's terms add to each passage.
//!
//! A new process pays for each page of memory that it touches, so there is a sum only for a passage that has a match.

use super::matches::Match;

/// Lists of matches, each with the weights of its `own` and `leaf` parts.
#[derive(Default)]
pub struct Evidence(Vec<(Vec<Match>, f32, f32)>);

pub struct Scores {
    /// For each 64 passages: a bit for each that has a sum, and how many sums come before them.
    blocks: Vec<(u64, u32)>,
    sums: Vec<Sum>,
}

#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub own: f32,
    /// On a leaf's first passage, the leaf's.
    pub leaf: f32,
}

impl Evidence {
    pub fn add(&mut self, found: Vec<Match>, own: f32, leaf: f32) {
        self.0.push((found, own, leaf));
    }

    /// `size` is more than the number of any passage.
    pub fn sum(self, size: u32) -> Scores {
        let mut blocks = vec![(0_u64, 0); size.div_ceil(64) as usize];
        for Match { passage, .. } in self.0.iter().flat_map(|(found, ..)| found) {
            blocks[*passage as usize / 64].0 |= 1 << (passage % 64);
        }
        let mut count = 0;
        for (bits, before) in &mut blocks {
            (*before, count) = (count, count + bits.count_ones());
        }
        let mut scores = Scores { blocks, sums: vec![Sum::default(); count as usize] };
        for (found, own, leaf) in self.0 {
            for found in found {
                let place = scores.place(found.passage);
                let sum = &mut scores.sums[place];
                *sum = Sum { own: sum.own + own * found.own, leaf: sum.leaf + leaf * found.leaf };
            }
        }
        scores
    }
}

impl Scores {
    fn place(&self, passage: u32) -> usize {
        let (bits, before) = self.blocks[passage as usize / 64];
        (before + (bits & ((1 << (passage % 64)) - 1)).count_ones()) as usize
    }

    pub fn len(&self) -> usize {
        self.sums.len()
    }

    pub fn of(&self, passage: u32) -> Sum {
        let has_one = self.blocks[passage as usize / 64].0 >> (passage % 64) & 1 == 1;
        if has_one { self.sums[self.place(passage)] } else { Sum::default() }
    }

    /// The passages that have a sum, in order.
    pub fn iter(&self) -> impl Iterator<Item = (u32, Sum)> {
        let passages = (0..).zip(&self.blocks).flat_map(|(block, (bits, _)): (u32, _)| {
            let rest = std::iter::successors(Some(*bits), |bits| Some(bits & bits.wrapping_sub(1)));
            rest.take_while(|bits| *bits != 0).map(move |bits| block * 64 + bits.trailing_zeros())
        });
        passages.zip(self.sums.iter().copied())
    }
}
