//! What ranking needs to know of a passage, in one number, and the sums that a commit records.
//!
//! An entity's passages are neighbours in one segment, in order of leaf, so a passage finds the first of its leaf and of
//! its entity by subtraction. Opening an index therefore reads nothing that grows with it.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use tantivy::fieldnorm::FieldNormReader;

use crate::entry::Entry;
use crate::language::Language;

/// The first bit and the width of each part.
const BACK: (u32, u32) = (0, 8);
const LEAF_WORDS: (u32, u32) = (8, 8);
const LANGUAGE: (u32, u32) = (16, 5);
const PAGED: (u32, u32) = (21, 1);
const SECONDARY: (u32, u32) = (22, 1);
const ALONE: (u32, u32) = (23, 1);
const NUMBERS: (u32, u32) = (24, 4);
const LEAVES: (u32, u32) = (28, 8);
const PLACE: (u32, u32) = (36, 28);

#[derive(Clone, Copy)]
pub struct Row(pub u64);

impl Row {
    /// One for each of an entity's entries.
    pub fn of(entries: &[Entry], language: Language) -> Vec<Self> {
        let length = |count: u32| u64::from(FieldNormReader::fieldnorm_to_id(count));
        let own = leaves(entries).filter(|leaf| !leaf[0].secondary).count() as u32;
        let mut rows = Vec::with_capacity(entries.len());
        for leaf in leaves(entries) {
            let words: u32 = leaf.iter().map(|entry| entry.words.count).sum();
            let numbers =
                leaf.iter().map(|entry| entry.numbers as u64).sum::<u64>() * 15 / u64::from(words.max(1));
            for (back, entry) in (0..).zip(leaf) {
                let parts = [
                    (BACK, back),
                    (LEAF_WORDS, length(words)),
                    (LANGUAGE, language.0.into()),
                    (PAGED, entry.passage.page.is_some().into()),
                    (SECONDARY, entry.secondary.into()),
                    (ALONE, (leaf.len() == 1).into()),
                    (NUMBERS, numbers),
                    (LEAVES, length(own)),
                    (PLACE, rows.len() as u64),
                ];
                rows.push(Self(parts.iter().map(|((shift, _), value)| value << shift).sum()));
            }
        }
        rows
    }

    fn get(self, (shift, width): (u32, u32)) -> u32 {
        (self.0 >> shift) as u32 & ((1 << width) - 1)
    }

    /// How many passages of its leaf come before it.
    pub fn back(self) -> u32 {
        self.get(BACK)
    }

    /// How many passages of its entity come before it.
    pub fn place(self) -> u32 {
        self.get(PLACE)
    }

    /// How many words its leaf has, as one of tantivy's ids for a length.
    pub fn leaf_length(self) -> u8 {
        self.get(LEAF_WORDS) as u8
    }

    /// About how many leaves the document's own words make.
    pub fn leaves(self) -> u32 {
        FieldNormReader::id_to_fieldnorm(self.get(LEAVES) as u8)
    }

    pub fn language(self) -> Language {
        Language(self.get(LANGUAGE) as u8)
    }

    /// The share of its leaf's words that are numbers.
    pub fn numbers(self) -> f32 {
        self.get(NUMBERS) as f32 / 15.0
    }

    pub fn is_paged(self) -> bool {
        self.get(PAGED) == 1
    }

    pub fn is_secondary(self) -> bool {
        self.get(SECONDARY) == 1
    }

    /// Whether it is all of its leaf.
    pub fn is_alone(self) -> bool {
        self.get(ALONE) == 1
    }
}

/// A page of more passages than [`BACK`] can count is several leaves.
pub fn leaves(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.leaf == b.leaf).flat_map(|leaf| leaf.chunks(1 << BACK.1))
}

/// How many terms a field has, and in how many passages and leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Lengths {
    pub terms: u64,
    pub passages: u64,
    pub leaves: u64,
}

/// Of the live entities, so that an updated index ranks exactly as a rebuilt one does.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Totals {
    pub entities: u64,
    pub leaves: u64,
    /// Those of the documents' own words.
    pub own_leaves: u64,
    pub words: Lengths,
    pub headings: Lengths,
    pub section_words: Lengths,
    /// The [`Language::bit`] of each.
    pub languages: u32,
}

impl Totals {
    pub fn of(entries: &[Entry], language: Language) -> Self {
        let lengths = |count: fn(&Entry) -> u32| Lengths {
            terms: entries.iter().map(|entry| u64::from(count(entry))).sum(),
            passages: entries.iter().filter(|entry| count(entry) > 0).count() as u64,
            leaves: leaves(entries).filter(|leaf| leaf.iter().any(|entry| count(entry) > 0)).count() as u64,
        };
        Self {
            entities: 1,
            leaves: leaves(entries).count() as u64,
            own_leaves: leaves(entries).filter(|leaf| !leaf[0].secondary).count() as u64,
            words: lengths(|entry| entry.words.count),
            headings: lengths(|entry| entry.headings.count),
            section_words: lengths(|entry| entry.section_words.count),
            languages: language.bit(),
        }
    }

    /// An entity's own, as its first passage stores them.
    pub fn to_numbers(&self) -> impl Iterator<Item = u64> {
        let lengths =
            [self.words, self.headings, self.section_words].map(|it| [it.terms, it.passages, it.leaves]);
        [self.leaves, self.own_leaves, self.languages.into()].into_iter().chain(lengths.into_iter().flatten())
    }

    pub fn from_numbers(mut numbers: impl Iterator<Item = u64>) -> Option<Self> {
        let (leaves, own_leaves, languages) = (numbers.next()?, numbers.next()?, numbers.next()? as u32);
        let mut lengths =
            || Some(Lengths { terms: numbers.next()?, passages: numbers.next()?, leaves: numbers.next()? });
        Some(Self {
            entities: 1,
            leaves,
            own_leaves,
            words: lengths()?,
            headings: lengths()?,
            section_words: lengths()?,
            languages,
        })
    }
}

impl AddAssign<&Self> for Totals {
    fn add_assign(&mut self, other: &Self) {
        (self.entities, self.leaves) = (self.entities + other.entities, self.leaves + other.leaves);
        self.own_leaves += other.own_leaves;
        self.languages |= other.languages;
        let fields = [&mut self.words, &mut self.headings, &mut self.section_words];
        for (sum, more) in fields.into_iter().zip([other.words, other.headings, other.section_words]) {
            *sum = Lengths {
                terms: sum.terms + more.terms,
                passages: sum.passages + more.passages,
                leaves: sum.leaves + more.leaves,
            };
        }
    }
}
