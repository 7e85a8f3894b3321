//! PNG and JPEG, which have one page.

use std::io::Cursor;

use png::{ColorType, Transformations, Unit};
use reigner_raster::{Orientation, Samples};
use reigner_sdk::{RenderOptions, Result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::{Decoded, check_size, damaged};

const INCHES_PER_METRE: f64 = 39.37;

pub fn png(bytes: &[u8]) -> Result<Decoded> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_size(width, height)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut data = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let samples = match reader.next_frame(&mut data).map_err(damaged)?.color_type {
        ColorType::Grayscale => Samples::Grey,
        ColorType::GrayscaleAlpha => Samples::GreyAlpha,
        ColorType::Rgb | ColorType::Indexed => Samples::Rgb,
        ColorType::Rgba => Samples::Rgba,
    };
    let info = reader.info();
    let density = info.pixel_dims.filter(|density| density.unit == Unit::Meter);
    let dpi = density.map(|it| [it.xppu, it.yppu].map(|pixels| f64::from(pixels) / INCHES_PER_METRE));
    Ok(Decoded { width, height, samples, data, dpi, orientation: orientation(info.exif_metadata.as_deref()) })
}

pub fn jpeg(bytes: &[u8], options: &RenderOptions) -> Result<Decoded> {
    let settings =
        DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX).set_strict_mode(false);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), settings);
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().ok_or_else(|| damaged("it has no header"))?;
    check_size(info.width.into(), info.height.into())?;
    if is_cut_short(bytes) {
        return Err(damaged("it is cut short"));
    }
    let (samples, space) = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => (Samples::Grey, ColorSpace::Luma),
        Some(ColorSpace::YCbCr) if !options.colour => (Samples::Grey, ColorSpace::Luma),
        _ => (Samples::Rgb, ColorSpace::RGB),
    };
    decoder.set_options(settings.jpeg_set_out_colorspace(space));
    let data = decoder.decode().map_err(damaged)?;
    let is_in_inches = info.pixel_density == 1;
    Ok(Decoded {
        width: info.width.into(),
        height: info.height.into(),
        samples,
        data,
        dpi: is_in_inches.then(|| [info.x_density, info.y_density].map(f64::from)),
        orientation: orientation(info.exif_data.as_deref()),
    })
}

/// Whether no scan of a JPEG is followed by an end marker, but for that of the thumbnail in its header. The decoder
/// would paint the missing part grey, and say nothing.
fn is_cut_short(bytes: &[u8]) -> bool {
    let mut at = 2;
    while let Some(&[0xff, marker, high, low]) = bytes.get(at..at + 4).filter(|segment| segment[1] != 0xda) {
        at += if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
    }
    !bytes.get(at..).unwrap_or_default().windows(2).rev().any(|pair| pair == [0xff, 0xd9])
}

fn orientation(exif: Option<&[u8]>) -> Orientation {
    let tag = exif.and_then(image::metadata::Orientation::from_exif_chunk);
    tag.map(|tag| Orientation::of_tag(tag.to_exif())).unwrap_or_default()
}
