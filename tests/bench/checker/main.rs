//! How many planted errors the citation checker catches, and how many true answers it flags.
//!
//! Run `cargo bench --bench checker -- FOLDER`. `docs/performance.md` has the method.
#![allow(clippy::print_stdout, reason = "the figures are the output")]

mod answer;
mod chat;
mod citing;
mod corpus;
mod decimal;
mod errors;
mod figure;
mod passage;
mod truths;

use std::ops::Add;
use std::path::PathBuf;
use std::thread::available_parallelism;

use anyhow::Result;
use clap::Parser;
use fastrand::Rng;
use futures::{StreamExt, stream};

use crate::answer::Answer;
use crate::chat::Chat;
use crate::corpus::{Corpus, Fact};
use crate::truths::Writer;

/// How many facts are drawn for each case wanted, before a kind is given up as not in the documents.
const DRAWS: usize = 500;

/// A name, and how to write a case of that kind about a fact.
type Kind = (&'static str, fn(&mut Writer, Fact) -> Option<Answer>);

/// Measures the citation checker on a folder of documents
#[derive(Parser)]
struct Flags {
    /// The documents to draw claims from
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../recipes/sample/library/raw"))]
    folder: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases of each kind
    #[arg(long, default_value_t = 200)]
    cases: usize,
    /// Print each false alarm and each miss
    #[arg(long)]
    show: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    True,
    Planted,
    Unseen,
}

#[tokio::main]
async fn main() -> Result<()> {
    let flags = Flags::parse();
    // Cargo starts a benchmark in its package's folder, but leaves the shell's `PWD` as it was.
    let folder = PathBuf::from(std::env::var_os("PWD").unwrap_or_default()).join(&flags.folder);
    let corpus = Corpus::ingest(&folder).await?;
    let rows = corpus.passages.iter().filter(|passage| passage.is_row).count();
    let (documents, sentences) = (corpus.documents.len(), corpus.passages.len() - rows);
    println!(
        "{documents} documents, with figures in {rows} rows and {sentences} sentences. Seed {}.",
        flags.seed
    );

    let mut seeds = Rng::with_seed(flags.seed);
    for (group, heading, kinds) in [
        (Group::True, "True answer | Cases | False alarms", &truths::KINDS[..]),
        (Group::Planted, "Planted error | Cases | Caught", &errors::KINDS),
        (Group::Unseen, "Error outside the check | Cases | Caught", &errors::UNSEEN),
    ] {
        println!("\n| {heading} |\n|---|---|---|");
        let (mut all, mut coincidences) = (Tally::default(), Tally::default());
        for (name, write) in kinds {
            let mut writer = Writer { corpus: &corpus, rng: seeds.fork() };
            let drawn = (0..flags.cases * DRAWS).filter_map(|_| {
                let fact = corpus.any_fact(&mut writer.rng);
                write(&mut writer, fact)
            });
            // Every case is written and sorted before any is checked, so no verdict can decide how it is counted.
            let (lucky, answers) = drawn.take(flags.cases).partition(|answer| answer.is_coincidence);
            let tally = Tally::of(&corpus, answers, group, flags.show).await?;
            tally.print(name);
            all = all + tally;
            coincidences = coincidences + Tally::of(&corpus, lucky, group, false).await?;
        }
        if group != Group::Unseen {
            all.print("**All**");
        }
        if group == Group::Planted {
            coincidences.print("Coincidences, counted apart");
            (all + coincidences).print("All, with the coincidences");
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Tally {
    cases: usize,
    flagged: usize,
}

impl Tally {
    async fn of(corpus: &Corpus, answers: Vec<Answer>, group: Group, show: bool) -> Result<Self> {
        let mut tally = Self { cases: answers.len(), flagged: 0 };
        let start = |answer| tokio::spawn(Chat::run(corpus.library.clone(), answer));
        let mut chats = stream::iter(answers).map(start).buffered(available_parallelism()?.get() * 2);
        while let Some(chat) = chats.next().await {
            let chat = chat??;
            let is_flagged =
                if group == Group::True { chat.raised_an_alarm() } else { chat.caught_the_error() };
            if show && matches!((group, is_flagged), (Group::True, true) | (Group::Planted, false)) {
                println!("\n{chat}");
            }
            tally.flagged += usize::from(is_flagged);
        }
        Ok(tally)
    }

    fn print(self, name: &str) {
        let Self { cases, flagged } = self;
        match cases {
            0 => println!("| {name} | 0 | |"),
            _ => println!("| {name} | {cases} | {flagged} ({:.1}%) |", 100.0 * flagged as f64 / cases as f64),
        }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { cases: self.cases + other.cases, flagged: self.flagged + other.flagged }
    }
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
