//! Errors, each planted in the first claim of a true answer. One that happens to be true is drawn again.

use crate::answer::{Answer, Layout, Marker};
use crate::citing::Style;
use crate::corpus::Fact;
use crate::figure::{Figure, Form};
use crate::truths::Writer;
use crate::{Kind, pick};

/// Those that the checker is meant to catch.
pub const KINDS: [Kind; 10] = [
    ("A changed digit in the answer", |writer, fact| {
        let answer = writer.any(&fact)?;
        with_a_slip(writer, answer)
    }),
    ("A changed digit in the citation too", |writer, fact| {
        let number = fact.figure().number.with_a_slip(&mut writer.rng);
        misread(writer, &fact, Figure { number, ..fact.figure().clone() })
    }),
    ("A figure from another page", |writer, fact| {
        let other = writer.corpus.fact_within(200, &fact, &mut writer.rng)?;
        let (here, there) = (&fact.passage, &other.passage);
        let is_apart = here.page != there.page || (here.page.is_none() && here.line != there.line);
        is_apart.then(|| borrowed(writer, &fact, &other))?
    }),
    ("A figure from another document", |writer, fact| {
        let other = writer.corpus.any_fact(&mut writer.rng);
        (other.passage.document != fact.passage.document).then(|| borrowed(writer, &fact, &other))?
    }),
    ("A citation of the wrong document", wrong_document),
    ("An invented quote", invented_quote),
    ("Another citation's marker", |writer, fact| {
        let answer = if writer.rng.u8(..4) == 0 { writer.derived(&fact) } else { writer.any(&fact) };
        wrong_marker(answer?)
    }),
    ("A marker that names no citation", |writer, fact| {
        let mut answer = writer.any(&fact)?;
        let number = answer.citations.len() as u64 + writer.rng.u64(1..10);
        answer.claims[0].markers = vec![Marker::Invented(number)];
        Some(answer)
    }),
    ("A wrong result", |writer, fact| {
        let mut answer = writer.derived(&fact)?;
        // Done in the model's head, or else miscopied from the tool.
        if writer.rng.bool() {
            answer.expressions.clear();
        }
        with_a_slip(writer, answer)
    }),
    ("A miscopied operand", miscopied_operand),
];

/// Those that are outside what it checks.
pub const UNSEEN: [Kind; 8] = [
    ("The wrong sign", |writer, fact| {
        redressed(writer, &fact, |figure| Some(Figure { negative: !figure.negative, ..figure }))
    }),
    ("The wrong currency", |writer, fact| {
        let other = if fact.figure().currency? == '€' { '$' } else { '€' };
        redressed(writer, &fact, |figure| Some(Figure { currency: Some(other), ..figure }))
    }),
    ("The wrong scale, from a table", |writer, fact| {
        fact.passage.is_row.then(|| wrong_scale(writer, &fact))?
    }),
    ("The wrong scale, from a sentence", |writer, fact| {
        (!fact.passage.is_row).then(|| wrong_scale(writer, &fact))?
    }),
    ("The neighbouring column or year", |writer, fact| {
        let mut neighbour = fact.beside(fact.at + 1)?;
        neighbour.passage.years.get(neighbour.at)?;
        neighbour.passage.years.swap(fact.at, neighbour.at);
        untrue_of(fact.figure(), writer.any(&neighbour)?)
    }),
    ("A wrong claim on a true quote", |writer, fact| {
        let other = writer.corpus.fact_near(&fact, &mut writer.rng).filter(|other| other.passage.is_row)?;
        let mut answer = untrue_of(other.figure(), writer.prose(&fact, Form::Verbatim)?)?;
        let claim = &mut answer.claims[0];
        (claim.subject, claim.lead, claim.tail) = writer.wording(&other);
        Some(answer)
    }),
    ("Invented words in quotation marks", |writer, fact| {
        let mut answer = writer.prose(&fact, Form::Verbatim)?;
        let claim = &mut answer.claims[0];
        (claim.lead, claim.tail) = (format!("It says “{}", pick(&mut writer.rng, &INVENTED)), "”".to_owned());
        Some(answer)
    }),
    ("The wrong formula", |writer, fact| {
        let mut answer = writer.derived(&fact)?;
        let claim = &mut answer.claims[0];
        claim.lead = claim.lead.strip_prefix("The total").map(|rest| format!("The change{rest}"))?;
        Some(answer)
    }),
];

/// Those that `docs/citations.md` lists, as far as one changed digit can reach them.
const CONSTANTS: [f64; 18] =
    [0.5, 1., 2., 3., 4., 5., 7., 10., 12., 24., 30., 52., 60., 100., 360., 365., 1000., 1024.];

const INVENTED: [&str; 3] =
    ["Management expects this to reach ", "The audited total for the period was ", "We set aside a further "];

fn untrue_of(exact: &Figure, answer: Answer) -> Option<Answer> {
    (!answer.claims[0].stated.is_true_of(exact)).then_some(answer)
}

fn with_a_slip(writer: &mut Writer, mut answer: Answer) -> Option<Answer> {
    let claim = &mut answer.claims[0];
    claim.stated.number = claim.stated.number.with_a_slip(&mut writer.rng);
    untrue_of(&claim.exact.clone(), answer)
}

/// The model believes that the passage has `wrong`, and cites and answers to match.
fn misread(writer: &mut Writer, fact: &Fact, wrong: Figure) -> Option<Answer> {
    let mut believed = fact.clone();
    believed.passage.figures[fact.at] = wrong;
    let answer = untrue_of(fact.figure(), writer.any(&believed)?)?;
    Some(Answer { is_coincidence: writer.corpus.happens_to_hold(&answer.citations[0]), ..answer })
}

/// The digits of `other` stand in for the fact's: in the citation too, or under a true one.
fn borrowed(writer: &mut Writer, fact: &Fact, other: &Fact) -> Option<Answer> {
    let Figure { number, grouped, percent, .. } = *other.figure();
    if percent != fact.figure().percent {
        return None;
    }
    let mut answer = misread(writer, fact, Figure { number, grouped, ..fact.figure().clone() })?;
    if writer.rng.bool() {
        let style = Style::any(writer.corpus, fact, &mut writer.rng);
        answer.citations[0] = style.cite(writer.corpus, fact, &mut writer.rng);
        answer.is_coincidence = false;
    }
    Some(answer)
}

/// It names the document next to the right one, which is often the same report for another year.
fn wrong_document(writer: &mut Writer, fact: Fact) -> Option<Answer> {
    let (corpus, mut moved) = (writer.corpus, fact.clone());
    moved.passage.document = (fact.passage.document + 1) % corpus.documents.len();
    // A later report repeats a figure under the same label, and is then as good a source.
    let repeats =
        corpus.passages.iter().filter(|passage| passage.document == moved.passage.document).any(|it| {
            it.figures.iter().any(|figure| fact.figure().is_true_of(figure))
                && it.label() == fact.passage.label()
        });
    let mut answer = writer.any(&fact).filter(|_| !repeats && !corpus.holds(&moved.passage))?;
    answer.citations[0].args["source"] = corpus.documents[moved.passage.document].path.as_str().into();
    Some(Answer { is_miscited: true, is_coincidence: corpus.happens_to_hold(&answer.citations[0]), ..answer })
}

/// A real figure, quoted in words that are made up, are another passage's, or lack one of their own.
fn invented_quote(writer: &mut Writer, fact: Fact) -> Option<Answer> {
    let mut forged = fact.clone();
    let words = &mut forged.passage.words[0];
    *words = match writer.rng.u8(..3) {
        0 => pick(&mut writer.rng, &INVENTED).to_owned(),
        1 => writer.corpus.fact_near(&fact, &mut writer.rng)?.passage.words.swap_remove(0),
        _ => {
            let mut kept: Vec<&str> = words.split(' ').collect();
            kept.remove(writer.rng.choice(1..kept.len())?);
            kept.join(" ")
        }
    };
    let mut answer =
        writer.prose(&forged, Form::Verbatim).filter(|_| !writer.corpus.holds(&forged.passage))?;
    let style = pick(&mut writer.rng, &[Style::QuoteAndPlace, Style::Quote, Style::Whole]);
    answer.citations[0] = style.cite(writer.corpus, &forged, &mut writer.rng);
    Some(Answer { is_miscited: true, ..answer })
}

/// The marker is not wrong if its citation has the figure too, or one that the figure was worked out from.
fn wrong_marker(mut answer: Answer) -> Option<Answer> {
    let (last, claim) = (answer.citations.len() - 1, &mut answer.claims[0]);
    let inputs = if answer.expressions.is_empty() { &[][..] } else { &answer.citations[..2] };
    let is_apt = |cited: &Figure| {
        claim.stated.is_true_of(cited)
            || inputs.iter().flat_map(|it| &it.figures).any(|it| it.is_true_of(cited))
    };
    // The markers of one sentence speak for all its figures.
    let from = if matches!(answer.layout, Layout::Sentence(_)) { 1 } else { last };
    if answer.citations[from..].iter().flat_map(|it| &it.figures).any(is_apt) {
        return None;
    }
    claim.markers = vec![Marker::Of(last)];
    Some(answer)
}

/// The inputs are cited rightly, but one has a changed digit in the expression, and the result follows from that.
fn miscopied_operand(writer: &mut Writer, fact: Fact) -> Option<Answer> {
    let mut believed = fact.clone();
    believed.passage.figures[fact.at].number = fact.figure().number.with_a_slip(&mut writer.rng);
    // From one state the writer picks one formula for both.
    let wrong = Writer { corpus: writer.corpus, rng: writer.rng.clone() }.derived(&believed);
    let (mut answer, mut wrong) = (writer.derived(&fact)?, wrong?);
    let exact = answer.claims[0].exact.clone();
    answer.claims[0].stated = wrong.claims.swap_remove(0).stated;
    let operand = believed.figure().number.to_f64();
    let mut cited = answer.citations.iter().flat_map(|citation| &citation.figures);
    let is_coincidence = CONSTANTS.contains(&operand) || cited.any(|it| it.number.to_f64() == operand);
    untrue_of(&exact, Answer { expressions: wrong.expressions, is_coincidence, ..answer })
}

fn wrong_scale(writer: &mut Writer, fact: &Fact) -> Option<Answer> {
    let scale = fact.figure().scale + pick(&mut writer.rng, &[-3, 3]);
    let is_named = fact.figure().scale > 0 && (3..=12).contains(&scale);
    redressed(writer, fact, |figure| is_named.then_some(Figure { scale, ..figure }))
}

/// The right digits and a true citation, with something else changed.
fn redressed(writer: &mut Writer, fact: &Fact, change: impl Fn(Figure) -> Option<Figure>) -> Option<Answer> {
    let stated = change(fact.figure().clone())?.dressed(&mut writer.rng);
    let mut answer = writer.prose(fact, Form::Verbatim)?;
    answer.claims[0].stated = stated;
    Some(answer)
}
