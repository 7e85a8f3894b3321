//! True answers. A writer returns `None` when its fact does not lend itself to the kind, and another is drawn.

use fastrand::Rng;

use crate::answer::{Answer, Claim, Layout, Marker};
use crate::citing::Style;
use crate::corpus::{Corpus, Fact};
use crate::decimal::Decimal;
use crate::figure::{Figure, Form, SCALES};
use crate::{Kind, pick};

pub const KINDS: [Kind; 9] = [
    ("Verbatim", |writer, fact| writer.prose(&fact, Form::Verbatim)),
    ("Rounded", |writer, fact| writer.prose(&fact, Form::Rounded)),
    ("Rescaled", |writer, fact| writer.prose(&fact, Form::Rescaled)),
    ("A bracketed negative", |writer, fact| {
        fact.figure().before.contains('(').then(|| writer.in_any_form(&fact, Layout::Prose))?
    }),
    ("A percentage", |writer, fact| {
        fact.figure().percent.then(|| writer.in_any_form(&fact, Layout::Prose))?
    }),
    ("A sentence of several figures", |writer, fact| writer.sentence(&fact)),
    ("In a list", |writer, fact| writer.in_any_form(&fact, Layout::List)),
    ("In a table", |writer, fact| writer.table(&fact)),
    ("Derived with `calculate`", |writer, fact| writer.derived(&fact)),
];

pub struct Writer<'a> {
    pub corpus: &'a Corpus,
    pub rng: Rng,
}

impl Writer<'_> {
    /// A true answer in any layout, whose first claim states `fact` and has the first citation.
    pub fn any(&mut self, fact: &Fact) -> Option<Answer> {
        match self.rng.u8(..6) {
            0 => self.in_any_form(fact, Layout::List),
            1 => self.table(fact),
            2 => self.sentence(fact),
            _ => self.in_any_form(fact, Layout::Prose),
        }
    }

    pub fn prose(&mut self, fact: &Fact, form: Form) -> Option<Answer> {
        let mut answer = self.blank(Layout::Prose);
        let stated = fact.figure().restated(form, &mut self.rng)?;
        self.add(&mut answer, fact, stated);
        self.accompany(answer, fact)
    }

    fn in_any_form(&mut self, fact: &Fact, layout: Layout) -> Option<Answer> {
        let mut answer = self.blank(layout);
        let stated = self.restate(fact.figure())?;
        self.add(&mut answer, fact, stated);
        self.accompany(answer, fact)
    }

    /// Half the time, with the scale in its heading if it has one.
    fn table(&mut self, fact: &Fact) -> Option<Answer> {
        let scale = fact.figure().scale + pick(&mut self.rng, &[0, 3]);
        let unit = SCALES.iter().find(|(power, ..)| *power == scale && fact.figure().scale > 0);
        let Some((_, word, short)) = unit.filter(|_| self.rng.bool()) else {
            return self.in_any_form(fact, Layout::Table("Value".to_owned()));
        };
        let headings = [format!("In {word}s"), format!("Amount (${short})"), format!("USD {word}s")];
        let mut answer = self.blank(Layout::Table(headings[0].clone()));
        if fact.figure().currency == Some('$') {
            answer.layout = Layout::Table(pick(&mut self.rng, &headings));
        }
        let other = self.corpus.fact_near(fact, &mut self.rng).filter(|other| other.figure().scale > 0)?;
        let decimals = self.rng.i32(1..=2);
        for fact in [fact, &other] {
            self.add(&mut answer, fact, fact.figure().in_column_of(scale, decimals)?);
        }
        Some(answer)
    }

    /// The document's own sentence, with each of its figures restated and cited.
    fn sentence(&mut self, fact: &Fact) -> Option<Answer> {
        let (words, count) = (&fact.passage.words, fact.passage.figures.len());
        if fact.passage.is_row || !(2..=4).contains(&count) {
            return None;
        }
        let mut answer = self.blank(Layout::Sentence((count - fact.at) % count));
        for at in (fact.at..count).chain(0..fact.at) {
            let fact = fact.beside(at)?;
            let stated = self.restate(fact.figure())?;
            self.add(&mut answer, &fact, stated);
            let claim = answer.claims.last_mut()?;
            claim.lead.clone_from(&words[at]);
            if at + 1 < count {
                claim.tail.clear();
            }
        }
        Some(answer)
    }

    /// Arithmetic on two neighbours in a row. The first two citations are the inputs, and the first claim is the result.
    pub fn derived(&mut self, fact: &Fact) -> Option<Answer> {
        let earlier = fact.beside(fact.at + 1).filter(|_| fact.passage.is_row)?;
        let (new, old) = (fact.figure(), earlier.figure());
        if new.percent || old.percent {
            return None;
        }
        let grouped = self.rng.u8(..5) == 0;
        let digits = |figure: &Figure| if grouped { figure.digits() } else { figure.number.plain() };
        let operand = |figure: &Figure| match figure.negative {
            true => format!("(-{})", digits(figure)),
            false => digits(figure),
        };
        let (a, b, x, y) = (operand(new), operand(old), new.signed(), old.signed());
        let places = new.number.decimals().max(old.number.decimals());
        let result = |value: f64, places: i32| {
            Some(Figure { number: Decimal::of(value, places)?, negative: value < 0.0, ..new.clone() })
        };
        let ratio = |value: f64| Some(Figure { scale: 0, currency: None, ..result(value, 8)? });
        let percent = |value: f64| Some(Figure { percent: true, ..ratio(value * 100.0)? });
        let (name, expressions, exact) = match self.rng.u8(..8) {
            0 => ("change", vec![format!("{a} - {b}")], result(x - y, places)?),
            1 => ("total", vec![format!("{a} + {b}")], result(x + y, places)?),
            2 => ("average", vec![format!("({a} + {b}) / 2")], result((x + y) / 2.0, places + 1)?),
            3 => ("ratio", vec![format!("{a} / {b}")], ratio(x / y)?),
            4 => ("share", vec![format!("{a} / {b}")], percent(x / y)?),
            5 => ("growth", vec![format!("{a} / {b} - 1")], percent(x / y - 1.0)?),
            6 => ("growth", vec![format!("({a} - {b}) / abs({b}) * 100")], percent((x - y) / y.abs())?),
            _ => {
                let second = format!("{} / {b}", operand(&result(x - y, places)?));
                ("growth", vec![format!("{a} - {b}"), second], percent((x - y) / y)?)
            }
        };
        let stated = if exact.number.decimals() == 8 {
            let place = if exact.percent { pick(&mut self.rng, &[0, -1, -1, -1, -2]) } else { -2 };
            Figure { number: exact.number.rounded(place), ..exact.clone() }
                .restated(Form::Verbatim, &mut self.rng)?
        } else {
            self.restate(&exact)?
        };

        let mut answer = Answer { expressions, ..self.blank(Layout::Prose) };
        for fact in [fact, &earlier] {
            let stated = self.restate(fact.figure())?;
            self.add(&mut answer, fact, stated);
        }
        if self.rng.bool() {
            answer.claims.clear();
        }
        let markers = if self.rng.u8(..4) == 0 { Vec::new() } else { vec![Marker::Of(0), Marker::Of(1)] };
        let subject = format!("The {name} for {}", fact.passage.label());
        let (lead, tail) = (format!("{subject} was "), String::new());
        answer.claims.insert(0, Claim { subject, lead, tail, stated, exact, markers });
        self.accompany(answer, fact)
    }

    fn blank(&mut self, layout: Layout) -> Answer {
        Answer { layout, seed: self.rng.u64(..), ..Answer::default() }
    }

    fn restate(&mut self, figure: &Figure) -> Option<Figure> {
        let form = pick(&mut self.rng, &[Form::Verbatim, Form::Verbatim, Form::Rounded, Form::Rescaled]);
        figure.restated(form, &mut self.rng).or_else(|| figure.restated(Form::Verbatim, &mut self.rng))
    }

    /// Adds a true claim from nearby, so that a session always has another citation to be confused with.
    fn accompany(&mut self, mut answer: Answer, fact: &Fact) -> Option<Answer> {
        let other = self.corpus.fact_near(fact, &mut self.rng)?;
        let stated = self.restate(other.figure())?;
        self.add(&mut answer, &other, stated);
        Some(answer)
    }

    fn add(&mut self, answer: &mut Answer, fact: &Fact, stated: Figure) {
        let (subject, lead, tail) = self.wording(fact);
        let markers = vec![Marker::Of(answer.citations.len())];
        answer.claims.push(Claim { subject, lead, tail, stated, exact: fact.figure().clone(), markers });
        let style = Style::any(self.corpus, fact, &mut self.rng);
        answer.citations.push(style.cite(self.corpus, fact, &mut self.rng));
    }

    /// A row's label in a sentence; or a sentence's own words, as far as its other figures. Digits in either are kept.
    pub fn wording(&mut self, fact: &Fact) -> (String, String, String) {
        let passage = &fact.passage;
        if !passage.is_row {
            let lead = passage.words[fact.at].trim_start_matches(|c: char| !c.is_alphanumeric());
            let tail = passage.words[fact.at + 1].trim_end_matches([' ', ',', '.', ';', ':', '(']);
            let subject = format!("{lead}…{tail}");
            return (subject, lead.to_owned(), tail.to_owned());
        }
        let label = passage.label();
        let period = pick(&mut self.rng, &[" in ", " for fiscal ", " in FY", " for the year "]);
        let tail = passage.years.get(fact.at).map(|year| format!("{period}{year}")).unwrap_or_default();
        let lead = match (self.rng.u8(..4), passage.page) {
            (0, Some(page)) => format!("Page {page} gives {label} as "),
            (1, _) => format!("The company reported {label} of "),
            _ => format!("{label} was "),
        };
        (format!("{label}{tail}"), lead, tail)
    }
}
