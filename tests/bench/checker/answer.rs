//! What the scripted model will cite, calculate and say, and how that is set in Markdown.

use fastrand::Rng;

use crate::citing::Citation;
use crate::figure::Figure;
use crate::pick;

#[derive(Default)]
pub struct Answer {
    pub citations: Vec<Citation>,
    pub expressions: Vec<String>,
    /// The first is the one that the case is about.
    pub claims: Vec<Claim>,
    pub layout: Layout,
    /// Decides the choices of setting that are left, such as the order of the claims.
    pub seed: u64,
    /// Its figures are right and its first citation is not, so to refuse that is to catch the error.
    pub is_miscited: bool,
    /// The wrong figure happens to be on the page that it is cited from, or to be an operand that needs no citation.
    pub is_coincidence: bool,
}

pub struct Claim {
    /// What a table or a list calls it.
    pub subject: String,
    /// The words of its sentence, before the figure and after it.
    pub lead: String,
    pub tail: String,
    pub stated: Figure,
    pub exact: Figure,
    pub markers: Vec<Marker>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    /// Whatever number the host gives the citation at this index.
    Of(usize),
    Invented(u64),
}

#[derive(Default)]
pub enum Layout {
    #[default]
    Prose,
    /// The claims are the parts of one sentence, which starts with the claim at this index.
    Sentence(usize),
    List,
    /// With the heading of its column of figures.
    Table(String),
}

impl Answer {
    /// `numbers` has each citation's number, or `None` if it was refused. Its claim is then made with no marker.
    pub fn text(&self, numbers: &[Option<u64>]) -> String {
        let rng = &mut Rng::with_seed(self.seed);
        let mut claims: Vec<&Claim> = self.claims.iter().collect();
        claims.rotate_left(match self.layout {
            Layout::Sentence(first) => first,
            _ => rng.usize(..self.claims.len()),
        });
        let (between, bold) = (pick(rng, &["][", "][", ", "]), pick(rng, &["", "", "**"]));
        let marks = |markers: &[Marker]| {
            let numbers = markers.iter().filter_map(|marker| match marker {
                Marker::Of(at) => numbers[*at],
                Marker::Invented(number) => Some(*number),
            });
            let numbers: Vec<String> = numbers.map(|number| number.to_string()).collect();
            if numbers.is_empty() { String::new() } else { format!(" [{}]", numbers.join(between)) }
        };
        let variant = rng.u8(..4);
        let set = |(at, claim): (usize, &&Claim)| {
            let Claim { subject, lead, tail, stated, .. } = claim;
            let (figure, marks) = (format!("{bold}{stated}{bold}"), marks(&claim.markers));
            match (&self.layout, variant) {
                (Layout::Prose, 0) => format!("{lead}{figure}{marks}{tail}. "),
                (Layout::Prose, 1) => format!("{lead}{figure}{tail}.{marks} "),
                (Layout::Prose, 2) if at + 1 < claims.len() => format!("{lead}{figure}{tail}{marks}; "),
                (Layout::Prose, _) => format!("{lead}{figure}{tail}{marks}. "),
                (Layout::Sentence(_), 0 | 1) => format!("{lead}{figure}{marks}{tail}"),
                (Layout::Sentence(_), _) => format!("{lead}{figure}{tail}"),
                (Layout::List, 0) => format!("{}. {lead}{figure}{tail}{marks}\n", at + 1),
                (Layout::List, 1) => format!("- **{subject}:** {stated}{marks}\n"),
                (Layout::List, _) => format!("- {subject}: {figure}{marks}\n"),
                (Layout::Table(_), 0 | 1) => format!("| {subject} | {figure}{marks} |\n"),
                (Layout::Table(_), _) => format!("| {subject} | {figure} |{marks} |\n"),
            }
        };
        let body: String = claims.iter().enumerate().map(set).collect();
        match (&self.layout, variant) {
            (Layout::Prose, _) => body.trim_end().to_owned(),
            (Layout::Sentence(_), 0 | 1) => format!("{body}."),
            (Layout::Sentence(_), _) => {
                let all: Vec<Marker> = claims.iter().flat_map(|claim| claim.markers.clone()).collect();
                format!("{body}{}.", marks(&all))
            }
            (Layout::List, _) => format!("The document gives these figures:\n\n{body}"),
            (Layout::Table(heading), 0 | 1) => format!("| Item | {heading} |\n|---|---:|\n{body}"),
            (Layout::Table(heading), _) => format!("| Item | {heading} | Source |\n|---|---:|---|\n{body}"),
        }
    }
}
