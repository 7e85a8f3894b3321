//! What the bundled renderers share: bringing decoded samples to the colours, direction and size that the host asked for.

use image::{ImageBuffer, Luma, Pixel, Rgb, imageops};
use reigner_sdk::{Picture, RenderOptions};

/// What the bytes of one pixel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Samples {
    Grey,
    GreyAlpha,
    Rgb,
    Rgba,
    Cmyk,
}

/// A picture of 8-bit samples. What is transparent becomes white, and colour is kept only if `options` allow it.
pub fn picture(width: u32, height: u32, samples: Samples, data: Vec<u8>, options: &RenderOptions) -> Picture {
    let (channels, pixels) = match samples {
        Samples::Grey => (1, data),
        Samples::GreyAlpha => {
            (1, data.as_chunks().0.iter().map(|&[grey, alpha]| on_white(grey, alpha)).collect())
        }
        Samples::Rgb if options.colour => (3, data),
        Samples::Rgb => convert(&data, options, |rgb| rgb),
        Samples::Rgba => convert(&data, options, |[r, g, b, alpha]| match alpha {
            255 => [r, g, b],
            _ => [on_white(r, alpha), on_white(g, alpha), on_white(b, alpha)],
        }),
        Samples::Cmyk => {
            convert(&data, options, |[c, m, y, k]| [c, m, y].map(|ink| 255 - ink.saturating_add(k)))
        }
    };
    Picture { width, height, channels, dpi: None, pixels }
}

/// Returns the number of channels, and the pixels.
fn convert<const N: usize>(
    data: &[u8],
    options: &RenderOptions,
    to_rgb: impl Fn([u8; N]) -> [u8; 3],
) -> (u8, Vec<u8>) {
    let pixels = data.as_chunks().0.iter().map(|&pixel| to_rgb(pixel));
    if options.colour {
        return (3, pixels.collect::<Vec<_>>().into_flattened());
    }
    let grey = |[r, g, b]: [u8; 3]| ((77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b)) >> 8) as u8;
    (1, pixels.map(grey).collect())
}

fn on_white(value: u8, alpha: u8) -> u8 {
    255 - (u32::from(255 - value) * u32::from(alpha) / 255) as u8
}

/// One of the eight ways to lay a picture down. Rows and columns are swapped first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub swaps_axes: bool,
    pub flips_x: bool,
    pub flips_y: bool,
}

impl Orientation {
    /// From the tag that EXIF and TIFF share.
    pub fn of_tag(value: u8) -> Self {
        Self {
            swaps_axes: matches!(value, 5..=8),
            flips_x: matches!(value, 2 | 3 | 6 | 7),
            flips_y: matches!(value, 3 | 4 | 7 | 8),
        }
    }

    pub fn apply(self, picture: Picture) -> Picture {
        if self == Self::default() {
            return picture;
        }
        let size = usize::from(picture.channels);
        let stride = picture.width as usize * size;
        let (width, height, x_step, y_step) = if self.swaps_axes {
            (picture.height, picture.width, stride, size)
        } else {
            (picture.width, picture.height, size, stride)
        };
        let mut pixels = Vec::with_capacity(picture.pixels.len());
        for y in 0..height {
            let row = if self.flips_y { height - 1 - y } else { y } as usize * y_step;
            for x in 0..width {
                let at = row + if self.flips_x { width - 1 - x } else { x } as usize * x_step;
                for channel in 0..size {
                    pixels.push(picture.pixels[at + channel]);
                }
            }
        }
        Picture { width, height, pixels, ..picture }
    }
}

/// The longest side that OCR engines and hayro take.
const MAX_SIDE: f64 = 32_000.0;

/// What a size in pixels must be multiplied by to fit `options`. It is at most 1.
pub fn scale_to_fit(width: f64, height: f64, options: &RenderOptions) -> f64 {
    (f64::from(options.max_pixels) / (width * height)).sqrt().min(MAX_SIDE / width.max(height)).min(1.0)
}

/// Makes the pixels square, as a fax's are not, and the picture small enough. `dpi` is across and down.
pub fn fit(picture: Picture, dpi: Option<[f64; 2]>, options: &RenderOptions) -> Picture {
    let dpi = dpi.filter(|dpi| dpi.iter().all(|dpi| (10.0..10_000.0).contains(dpi)));
    // Resampling blurs, so a small difference is left as it is.
    let stretch = dpi.map(|[across, down]| across / down).filter(|ratio| !(0.95..1.05).contains(ratio));
    let stretch = stretch.unwrap_or(1.0);
    let width = f64::from(picture.width) / stretch.min(1.0);
    let height = f64::from(picture.height) * stretch.max(1.0);
    let scale = scale_to_fit(width, height, options);
    let [width, height] = [width, height].map(|side| ((side * scale) as u32).max(1));
    let dpi = dpi.map(|[across, down]| (across.max(down) * scale).round() as u32);
    let channels = picture.channels;
    let pixels = match channels {
        _ if [width, height] == [picture.width, picture.height] => picture.pixels,
        1 => resample::<Luma<u8>>(picture, width, height),
        _ => resample::<Rgb<u8>>(picture, width, height),
    };
    Picture { width, height, channels, dpi, pixels }
}

fn resample<P: Pixel<Subpixel = u8> + 'static>(picture: Picture, width: u32, height: u32) -> Vec<u8> {
    let buffer = ImageBuffer::<P, _>::from_raw(picture.width, picture.height, picture.pixels);
    buffer.map(|buffer| imageops::thumbnail(&buffer, width, height).into_raw()).unwrap_or_default()
}

#[test]
fn each_orientation_tag_is_followed() {
    let shown = ["abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead"];
    for (tag, expected) in (1..).zip(shown) {
        let stored = Picture { width: 3, height: 2, channels: 1, dpi: None, pixels: b"abcdef".to_vec() };
        assert_eq!(Orientation::of_tag(tag).apply(stored).pixels, expected.as_bytes(), "{tag}");
    }
}
