//! What a PDF says about itself as a whole: its pages' labels, its attached files, and whether its pages are only a cover.

use hayro_syntax::Pdf;
use hayro_syntax::object::{self, Array, Dict, Name, Object, ObjectIdentifier, Stream};
use reigner_blocks::numerals;
use reigner_sdk::Child;
use rustc_hash::FxHashSet;

use crate::annotations;
use crate::read::decode_string;

/// A label is repeated for each block of its page, so it is cut to this many characters.
const MAX_LABEL_CHARS: usize = 40;

fn root(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

pub fn declared_pages(pdf: &Pdf) -> Option<usize> {
    root(pdf).get::<Dict<'_>>(b"Pages")?.get(b"Count")
}

/// A portfolio's pages only tell old viewers to upgrade. Its contents are its attachments.
pub fn is_portfolio(pdf: &Pdf) -> bool {
    root(pdf).contains_key(b"Collection") && !named_files(pdf).is_empty()
}

/// A dynamic XFA form is laid out by the viewer, and its pages only ask the reader to wait for that.
pub fn is_dynamic_form(pdf: &Pdf) -> bool {
    let form: Dict<'_> = root(pdf).get(b"AcroForm").unwrap_or_default();
    let has_fields =
        form.get::<Array<'_>>(b"Fields").is_some_and(|fields| fields.raw_iter().next().is_some());
    form.contains_key(b"XFA")
        && (root(pdf).get(b"NeedsRendering") == Some(true) || !has_fields && pdf.pages().len() == 1)
}

/// The label of each page. Many producers write labels that only count from 1, whatever is printed, so those are `None`.
pub fn page_labels(pdf: &Pdf) -> Vec<Option<String>> {
    let ranges = leaves(root(pdf).get(b"PageLabels"), b"Nums").into_iter();
    let mut ranges: Vec<(usize, Dict<'_>)> = ranges
        .filter_map(|(first, style)| Some((first.into_number()?.as_i64().try_into().ok()?, style)))
        .collect();
    ranges.sort_by_key(|(first, _)| *first);
    let label = |page: usize| {
        let (first, style) = &ranges[ranges.partition_point(|(first, _)| *first <= page).checked_sub(1)?];
        let format = match style.get::<Name<'_>>(b"S").as_deref() {
            Some(b"D") => "decimal",
            Some(b"r") => "lowerRoman",
            Some(b"R") => "upperRoman",
            Some(b"a") => "lowerLetter",
            Some(b"A") => "upperLetter",
            _ => "none",
        };
        let prefix = style.get::<object::String<'_>>(b"P").map(|prefix| decode_string(prefix.as_bytes()));
        let number = style.get::<usize>(b"St").unwrap_or(1).saturating_add(page - first);
        let label = prefix.unwrap_or_default() + &numerals::write(number, format);
        let label: String =
            label.trim().chars().filter(|ch| !ch.is_control()).take(MAX_LABEL_CHARS).collect();
        (!label.is_empty()).then_some(label)
    };
    let mut labels: Vec<_> = (0..pdf.pages().len()).map(label).collect();
    if (1..).zip(&labels).all(|(number, label): (usize, _)| *label == Some(number.to_string())) {
        labels.fill(None);
    }
    labels
}

/// A file that is stored inside the PDF.
pub struct Attachment {
    pub name: String,
    stream: ObjectIdentifier,
}

/// The files that are attached to the document, then those that are pinned to its pages.
pub fn attachments(pdf: &Pdf) -> Vec<Attachment> {
    let pinned = pdf.pages().iter().flat_map(annotations::all).filter_map(|annotation| annotation.get(b"FS"));
    let mut seen = FxHashSet::default();
    let files = named_files(pdf).into_iter().chain(pinned).filter_map(|file| Attachment::of(&file));
    files.filter(|file| seen.insert(file.stream)).collect()
}

impl Attachment {
    fn of(file: &Dict<'_>) -> Option<Self> {
        let streams: Dict<'_> = file.get(b"EF")?;
        let stream = streams.get_ref(b"F").or_else(|| streams.get_ref(b"UF"))?.into();
        let name = file.get::<object::String<'_>>(b"UF").or_else(|| file.get(b"F"));
        let name = name.map_or_else(|| "attachment".to_owned(), |name| decode_string(name.as_bytes()));
        // Some producers keep the whole path that the file had, and a portfolio puts its folder's number in front.
        Some(Self { name: name.rsplit(['/', '\\', '>']).next()?.to_owned(), stream })
    }

    pub fn unpack(self, pdf: &Pdf) -> Child {
        let damaged = |name| Child::failed(name, "it cannot be unpacked: the PDF is damaged");
        let Some(stream) = pdf.xref().get::<Stream<'_>>(self.stream) else { return damaged(self.name) };
        let size = stream.dict().get::<Dict<'_>>(b"Params").and_then(|params| params.get::<usize>(b"Size"));
        if size.is_some_and(|size| size as u64 > Child::MAX_BYTES) {
            return Child::too_large(self.name);
        }
        match stream.decoded_data() {
            Ok(bytes) if bytes.len() as u64 > Child::MAX_BYTES => Child::too_large(self.name),
            Ok(bytes) => Child::new(self.name, bytes),
            Err(_) => damaged(self.name),
        }
    }
}

fn named_files(pdf: &Pdf) -> Vec<Dict<'_>> {
    let tree = root(pdf).get::<Dict<'_>>(b"Names").and_then(|names| names.get(b"EmbeddedFiles"));
    leaves(tree, b"Names").into_iter().map(|(_, file)| file).collect()
}

/// The keys and values of a name tree or a number tree, whose nodes list them under `list`.
fn leaves<'a>(tree: Option<Dict<'a>>, list: &[u8]) -> Vec<(Object<'a>, Dict<'a>)> {
    let mut found = Vec::new();
    let mut waiting: Vec<Dict<'a>> = tree.into_iter().collect();
    let mut seen = FxHashSet::default();
    while let Some(node) = waiting.pop() {
        if !seen.insert(node.data()) {
            continue;
        }
        let mut items = node.get::<Array<'_>>(list).into_iter().flat_map(|items| items.iter::<Object<'_>>());
        while let Some((key, value)) = items.next().zip(items.next()) {
            found.extend(value.into_dict().map(|value| (key, value)));
        }
        let kids: Vec<Dict<'a>> =
            node.get::<Array<'_>>(b"Kids").into_iter().flat_map(|kids| kids.iter()).collect();
        waiting.extend(kids.into_iter().rev());
    }
    found
}
