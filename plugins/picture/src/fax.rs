//! TIFF pages in the CCITT codes of faxes and office scanners. The `tiff` crate reads only some of them.

use hayro_ccitt::{DecodeSettings, DecoderContext, EncodingMode};
use reigner_sdk::Result;
use tiff::tags::Tag;

use crate::damaged;
use crate::tiff::{Decoder, explain, number};

const T4_OPTIONS: Tag = Tag::Unknown(292);

/// The grey pixels of the decoder's page, or `None` if it is not in these codes.
pub fn decode(decoder: &mut Decoder<'_>, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let compression = number(decoder, Tag::Compression);
    let encoding = match compression {
        Some(3) if number(decoder, T4_OPTIONS).unwrap_or(0) & 1 == 1 => EncodingMode::Group3_2D,
        Some(2 | 3) => EncodingMode::Group3_1D,
        Some(4) => EncodingMode::Group4,
        _ => return Ok(None),
    };
    let (width, height) = decoder.dimensions().map_err(explain)?;
    let strip_rows = number(decoder, Tag::RowsPerStrip).unwrap_or(height).min(height);
    let is_reversed = number(decoder, Tag::FillOrder) == Some(2);
    let paper = if number(decoder, Tag::PhotometricInterpretation) == Some(1) { 0 } else { 255 };
    let offsets = decoder.get_tag_u32_vec(Tag::StripOffsets).map_err(explain)?;
    let lengths = decoder.get_tag_u32_vec(Tag::StripByteCounts).map_err(explain)?;

    let mut page = Page { width: width as usize, paper, pixels: Vec::new() };
    let mut rows_done = 0;
    for (offset, length) in offsets.into_iter().zip(lengths) {
        let rows = strip_rows.min(height - rows_done);
        if rows == 0 {
            break;
        }
        let strip = bytes.get(offset as usize..).and_then(|rest| rest.get(..length as usize));
        let strip = strip.ok_or_else(|| damaged("it is cut short"))?;
        let strip: Vec<u8> =
            strip.iter().map(|&it| if is_reversed { it.reverse_bits() } else { it }).collect();
        let settings = DecodeSettings {
            columns: width,
            rows,
            end_of_block: false,
            end_of_line: compression == Some(3),
            rows_are_byte_aligned: compression == Some(2),
            encoding,
            strict: false,
        };
        hayro_ccitt::decode(&strip, &mut page, &mut DecoderContext::new(settings)).map_err(damaged)?;
        rows_done += rows;
        page.pixels.resize(rows_done as usize * page.width, paper);
    }
    if rows_done < height {
        return Err(damaged("it is cut short"));
    }
    Ok(Some(page.pixels))
}

struct Page {
    width: usize,
    /// The grey of the runs that the codes call white.
    paper: u8,
    pixels: Vec<u8>,
}

impl hayro_ccitt::Decoder for Page {
    /// `changes` are the columns at which the colour changes, from white at the start.
    fn push_row(&mut self, changes: &[u32]) {
        let start = self.pixels.len();
        let mut grey = self.paper;
        for end in changes.iter().map(|&column| column as usize).chain([self.width]) {
            self.pixels.resize((start + end.min(self.width)).max(self.pixels.len()), grey);
            grey = !grey;
        }
    }
}
