//! TIFF, which may have many pages.

use std::io::Cursor;

use reigner_raster::{Orientation, Samples};
use reigner_sdk::{Failure, Result};
use tiff::decoder::ifd::Value;
use tiff::decoder::{DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use crate::{Decoded, check_size, damaged, fax, no_page};

const MAX_PAGES: u32 = 5_000;

pub type Decoder<'a> = tiff::decoder::Decoder<Cursor<&'a [u8]>>;

pub fn count_pages(bytes: &[u8]) -> Result<u32> {
    let mut decoder = open(bytes)?;
    let mut pages = 1;
    while next_page(&mut decoder)? {
        pages += 1;
        if pages > MAX_PAGES {
            let cause = format!("it has more than {MAX_PAGES} pages; split it into smaller files");
            return Err(Failure::InvalidInput(cause));
        }
    }
    Ok(pages)
}

pub fn decode(bytes: &[u8], page: u32) -> Result<Decoded> {
    let mut decoder = open(bytes)?;
    for _ in 1..page {
        if !next_page(&mut decoder)? {
            return Err(no_page(page));
        }
    }
    let (width, height) = decoder.dimensions().map_err(explain)?;
    check_size(width, height)?;
    let (samples, data) = match fax::decode(&mut decoder, bytes)? {
        Some(data) => (Samples::Grey, data),
        None => read_samples(&mut decoder, width as usize)?,
    };
    let orientation = Orientation::of_tag(number(&mut decoder, Tag::Orientation).unwrap_or(1) as u8);
    Ok(Decoded { width, height, samples, data, dpi: dpi(&mut decoder), orientation })
}

fn open(bytes: &[u8]) -> Result<Decoder<'_>> {
    // `check_size` and the sandbox are the limits.
    Ok(Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(Limits::unlimited()))
}

/// Moves to the next image that is not a thumbnail of another, if there is one.
fn next_page(decoder: &mut Decoder<'_>) -> Result<bool> {
    const IS_REDUCED: u32 = 1;
    while decoder.more_images() {
        decoder.next_image().map_err(explain)?;
        if number(decoder, Tag::NewSubfileType).unwrap_or(0) & IS_REDUCED == 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The image with a byte to each sample.
fn read_samples(decoder: &mut Decoder<'_>, width: usize) -> Result<(Samples, Vec<u8>)> {
    const SEPARATE_PLANES: u32 = 2;
    let colour = decoder.colortype().map_err(explain)?;
    if colour.num_samples() > 1 && number(decoder, Tag::PlanarConfiguration) == Some(SEPARATE_PLANES) {
        return Err(unsupported("its colours are in separate planes"));
    }
    let data = match decoder.read_image().map_err(explain)? {
        DecodingResult::U8(data) => data,
        DecodingResult::U16(data) => data.into_iter().map(|sample| (sample >> 8) as u8).collect(),
        _ => return Err(unsupported("its samples are not whole numbers of up to 16 bits")),
    };
    Ok(match colour {
        ColorType::Gray(bits @ (1 | 2 | 4)) => (Samples::Grey, unpack(&data, width, bits.into())),
        ColorType::Gray(8 | 16) => (Samples::Grey, data),
        ColorType::GrayA(8 | 16) | ColorType::Multiband { bit_depth: 8 | 16, num_samples: 2 } => {
            (Samples::GreyAlpha, data)
        }
        ColorType::RGB(8 | 16) => (Samples::Rgb, data),
        ColorType::RGBA(8 | 16) => (Samples::Rgba, data),
        ColorType::CMYK(8 | 16) => (Samples::Cmyk, data),
        ColorType::YCbCr(8) => (Samples::Grey, data.into_iter().step_by(3).collect()),
        other => return Err(unsupported(format!("its colours are {other:?}"))),
    })
}

/// Spreads grey samples of fewer than 8 bits over a byte each. Every row starts on a new byte.
fn unpack(data: &[u8], width: usize, bits: usize) -> Vec<u8> {
    let mask = (1 << bits) - 1;
    let step = 255 / mask;
    let rows = data.chunks((width * bits).div_ceil(8));
    let mut pixels = Vec::with_capacity(rows.len() * width);
    for row in rows {
        pixels.extend((0..width).map(|x| (row[x * bits / 8] >> (8 - bits - x * bits % 8) & mask) * step));
    }
    pixels
}

fn dpi(decoder: &mut Decoder<'_>) -> Option<[f64; 2]> {
    let units_per_inch = match number(decoder, Tag::ResolutionUnit) {
        None | Some(2) => 1.0,
        Some(3) => 2.54,
        Some(_) => return None,
    };
    let mut resolution = |tag| match decoder.find_tag(tag) {
        Ok(Some(Value::Rational(pixels, units))) => {
            Some(f64::from(pixels) / f64::from(units) * units_per_inch)
        }
        _ => None,
    };
    Some([resolution(Tag::XResolution)?, resolution(Tag::YResolution)?])
}

pub fn number(decoder: &mut Decoder<'_>, tag: Tag) -> Option<u32> {
    decoder.find_tag_unsigned(tag).ok().flatten()
}

pub fn explain(error: TiffError) -> Failure {
    match error {
        TiffError::UnsupportedError(cause) => unsupported(cause),
        other => damaged(other),
    }
}

fn unsupported(cause: impl std::fmt::Display) -> Failure {
    Failure::InvalidInput(format!("this kind of TIFF cannot be read ({cause}); save it as PNG or PDF"))
}
