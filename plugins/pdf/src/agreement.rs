//! A benchmark: do this crate's interpreter and hayro's draw the same glyphs in the same places?
//!
//! ```text
//! cd plugins
//! PDFS=FOLDER cargo test --release -p reigner-plugin-pdf --features agreement agreement -- --nocapture
//! ```
//!
//! `EVERY=N` takes only every Nth page. For each file it lists the glyphs that differ, as hayro's reading and ours,
//! with how many there are and the first page that has one. Ligatures, symbol fonts and `/ActualText` are read
//! otherwise on purpose.

#![allow(clippy::print_stdout, reason = "the figures are its result")]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hayro_cmap::BfString;
use hayro_font::kurbo::{Affine, BezPath, Point, Rect};
use hayro_interpret::font::GlyphRun;
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, interpret_page,
};
use reigner_layout::Glyph;

use crate::collections::Collections;
use crate::content::draw;
use crate::fonts::Fonts;
use crate::layers::Layers;

/// In points.
const TOLERANCE: f64 = 0.1;

/// Where each glyph's baseline starts, and its character if it has exactly one.
#[derive(Default)]
struct Recorder(Vec<(Point, Option<char>)>);

impl Device<'_> for Recorder {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let ch = glyph
                .as_unicode()
                .and_then(|text| if let BfString::Char(ch) = text { Some(ch) } else { None });
            self.0.push((props.transform * glyph.transform() * Point::ZERO, ch));
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}

/// What one interpreter has at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    NoGlyph,
    NotOneCharacter,
    Is(char),
}

impl From<Option<char>> for Reading {
    fn from(ch: Option<char>) -> Self {
        ch.map_or(Self::NotOneCharacter, Self::Is)
    }
}

#[derive(Debug, Default)]
struct Tally {
    same: usize,
    read_otherwise: usize,
    only_hayro: usize,
    only_ours: usize,
    /// By hayro's reading and ours: the first page, and the count.
    differences: BTreeMap<(Reading, Reading), (usize, usize)>,
}

impl Tally {
    fn note(&mut self, theirs: Reading, ours: Reading, page: usize) {
        self.differences.entry((theirs, ours)).or_insert((page, 0)).1 += 1;
    }

    fn add(&mut self, page: usize, mut theirs: Vec<(Point, Option<char>)>, glyphs: &[Glyph]) {
        let origin = |glyph: &Glyph| {
            Affine::rotate(f64::from(glyph.angle).to_radians()) * Point::new(glyph.x.into(), glyph.y.into())
        };
        let mut ours: Vec<_> = glyphs.iter().map(|glyph| (origin(glyph), Some(glyph.ch))).collect();
        for list in [&mut ours, &mut theirs] {
            list.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        }
        let is_inked = |(_, ch): &&(Point, Option<char>)| !ch.is_some_and(char::is_whitespace);
        for (place, ch) in theirs.iter().filter(is_inked) {
            if near(&ours, *place, TOLERANCE).any(|own| own == *ch) {
                self.same += 1;
            } else if let Some(own) = near(&ours, *place, TOLERANCE).next() {
                self.read_otherwise += 1;
                self.note((*ch).into(), own.into(), page);
            } else {
                self.only_hayro += 1;
                self.note((*ch).into(), Reading::NoGlyph, page);
            }
        }
        // The later letters of a ligature have no glyph of their own.
        let is_in_ligature =
            |place: Point| near(&theirs, place, 12.0).any(|ch| ch.is_none_or(|ch| ch >= '\u{fb00}'));
        let is_extra = |(place, _): &&(Point, _)| {
            near(&theirs, *place, TOLERANCE).next().is_none() && !is_in_ligature(*place)
        };
        for (_, ch) in ours.iter().filter(is_inked).filter(is_extra) {
            self.only_ours += 1;
            self.note(Reading::NoGlyph, (*ch).into(), page);
        }
    }
}

/// The characters of `glyphs`, which are in order of `x`, that are within `reach` of `place`.
fn near(glyphs: &[(Point, Option<char>)], place: Point, reach: f64) -> impl Iterator<Item = Option<char>> {
    let from = glyphs.partition_point(|(at, _)| at.x < place.x - reach);
    let beside = glyphs[from..].iter().take_while(move |(at, _)| at.x <= place.x + reach);
    beside.filter(move |(at, _)| (at.y - place.y).abs() <= reach).map(|(_, ch)| *ch)
}

fn pdfs(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { pdfs(&path) } else { vec![path] });
    files
        .filter(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pdf")))
        .collect()
}

#[test]
fn both_interpreters_draw_the_same_glyphs() {
    let folder = std::env::var("PDFS").expect("PDFS names a folder");
    let every = std::env::var("EVERY").map_or(1, |every| every.parse().unwrap());
    let mut total = Tally::default();
    for path in pdfs(folder.as_ref()) {
        let Ok(pdf) = crate::read::open(std::fs::read(&path).unwrap()) else {
            println!("{}: does not open", path.display());
            continue;
        };
        let mut collections = Collections::default();
        let mut fonts = Fonts::new(&mut collections);
        let layers = Layers::of(pdf.xref());
        let cache = InterpreterCache::new();
        for (index, page) in pdf.pages().iter().enumerate().step_by(every) {
            let (width, height) = page.render_dimensions();
            let to_page = Affine::new(page.initial_transform(true).as_coeffs());
            let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
            let mut context =
                Context::new(to_page, bounds, &cache, pdf.xref(), InterpreterSettings::default());
            let mut recorder = Recorder::default();
            interpret_page(page, &mut context, &mut recorder);
            total.add(index + 1, recorder.0, &draw(page, &mut fonts, &layers).glyphs);
        }
        for ((theirs, ours), (page, count)) in std::mem::take(&mut total.differences) {
            println!("{}: {theirs:?} against {ours:?}: {count}, from page {page}", path.display());
        }
    }
    println!("{total:?}");
    assert!(1_000 * (total.only_hayro + total.only_ours) < total.same, "more than 0.1% of the glyphs differ");
}
