//! A page that shows one image and nothing else is that image. Taking its own pixels is several times quicker than
//! drawing it, and does not blur it.

use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::util::TransformExt;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps,
    InterpreterCache, InterpreterSettings, Paint, SoftMask, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Rect, Shape};
use reigner_raster::{Orientation, Samples};
use reigner_sdk::{Picture, RenderOptions};

use crate::POINTS_PER_INCH;

/// How far an image may be out of square, as the tangent of the angle.
const MAX_SLANT: f64 = 1e-4;
/// How much of an image, in points, a clip may cut off.
const MAX_CUT: f64 = 2.0;

/// `None` if the page must be drawn.
pub fn picture(page: &Page<'_>, options: &RenderOptions) -> Option<Picture> {
    let (width, height) = page.render_dimensions();
    let paper = Rect::new(0.0, 0.0, width.into(), height.into());
    let look = |decodes| {
        let mut probe = Probe { options, decodes, clip: paper, images: 0, has_more: false, found: None };
        let cache = InterpreterCache::new();
        let transform = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(transform, paper, &cache, page.xref(), InterpreterSettings::default());
        interpret_page(page, &mut context, &mut probe);
        (probe.images == 1 && !probe.has_more).then_some(probe)
    };
    look(false)?;
    let Probe { found, clip, .. } = look(true)?;
    let (picture, transform) = found?;
    let place =
        transform.transform_rect_bbox(Rect::new(0.0, 0.0, picture.width.into(), picture.height.into()));
    if !clip.inflate(MAX_CUT, MAX_CUT).contains_rect(place.intersect(paper)) {
        return None;
    }
    let picture = orientation(transform)?.apply(picture);
    let scale = [f64::from(picture.width) / place.width(), f64::from(picture.height) / place.height()];
    // A small image of high resolution would make a huge page.
    if reigner_raster::scale_to_fit(paper.width() * scale[0], paper.height() * scale[1], options) < 1.0 {
        return None;
    }
    let dpi = scale.map(|pixels_per_point| pixels_per_point * POINTS_PER_INCH);
    Some(reigner_raster::fit(on_paper(&picture, place, paper, scale), Some(dpi), options))
}

/// `None` if the image's sides do not run along the page's.
fn orientation(transform: Affine) -> Option<Orientation> {
    let [a, b, c, d, ..] = transform.as_coeffs();
    if b.abs() < MAX_SLANT * a.abs() && c.abs() < MAX_SLANT * d.abs() {
        Some(Orientation { swaps_axes: false, flips_x: a < 0.0, flips_y: d < 0.0 })
    } else if a.abs() < MAX_SLANT * b.abs() && d.abs() < MAX_SLANT * c.abs() {
        Some(Orientation { swaps_axes: true, flips_x: c < 0.0, flips_y: b < 0.0 })
    } else {
        None
    }
}

/// The whole page, with `picture` at its `place`. `scale` is in pixels to the point, across and down.
fn on_paper(picture: &Picture, place: Rect, paper: Rect, [across, down]: [f64; 2]) -> Picture {
    let width = ((paper.width() * across).round() as i64).max(1);
    let height = ((paper.height() * down).round() as i64).max(1);
    let left = (place.x0 * across).round() as i64;
    let top = (place.y0 * down).round() as i64;
    let bytes = |pixels: i64| pixels as usize * usize::from(picture.channels);
    let mut pixels = vec![255; bytes(width * height)];
    let start = left.max(0);
    let end = (left + i64::from(picture.width)).min(width);
    for (y, row) in (top..).zip(picture.pixels.chunks(bytes(picture.width.into()))) {
        if (0..height).contains(&y) && start < end {
            let shown = &row[bytes(start - left)..bytes(end - left)];
            pixels[bytes(y * width + start)..][..shown.len()].copy_from_slice(shown);
        }
    }
    Picture { width: width as u32, height: height as u32, pixels, ..*picture }
}

/// Notes what a page draws.
struct Probe<'o> {
    options: &'o RenderOptions,
    /// Whether images are decoded, or only counted.
    decodes: bool,
    /// What all of the page's clips leave, at most.
    clip: Rect,
    images: usize,
    /// Whether anything shows but opaque images.
    has_more: bool,
    /// An image, and the transform from its pixels to the page.
    found: Option<(Picture, Affine)>,
}

impl Probe<'_> {
    fn decode(&self, image: &Image<'_, '_>) -> Option<Picture> {
        let picture = |width, height, samples, data| {
            reigner_raster::picture(width, height, samples, data, self.options)
        };
        let mut decoded = None;
        match image {
            Image::Raster(raster) => raster.with_rgba(
                |data, alpha| {
                    decoded = alpha.is_none().then(|| match data {
                        ImageData::Rgb(rgb) => picture(rgb.width, rgb.height, Samples::Rgb, rgb.data),
                        ImageData::Luma(grey) => picture(grey.width, grey.height, Samples::Grey, grey.data),
                    });
                },
                None,
            ),
            Image::Stencil(stencil) => stencil.with_stencil(
                |mut mask, paint| {
                    mask.data.iter_mut().for_each(|ink| *ink = !*ink);
                    decoded =
                        is_grey(paint, 0).then(|| picture(mask.width, mask.height, Samples::Grey, mask.data));
                },
                None,
            ),
        }
        decoded.filter(|it| [it.width, it.height] == [image.width(), image.height()] && !it.pixels.is_empty())
    }
}

fn is_grey(paint: &Paint<'_>, level: u8) -> bool {
    matches!(paint, Paint::Color(colour) if colour.to_rgba().to_rgba8() == [level, level, level, 255])
}

impl<'a> Device<'a> for Probe<'_> {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.images += 1;
        self.has_more |= props.soft_mask.is_some() || props.blend_mode != BlendMode::Normal;
        if self.decodes {
            self.found = self.decode(&image).map(|picture| (picture, props.transform));
        }
    }

    fn draw_path(&mut self, _: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        let is_background = self.images == 0 && is_grey(&props.paint, 255);
        self.has_more |= !is_background;
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, mode: &DrawMode) {
        self.has_more |= !matches!(mode, DrawMode::Invisible);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let bounds = clip.path.bounding_box();
        let is_rectangle = clip.path.area().abs() > 0.999 * bounds.area();
        self.has_more |= !is_rectangle;
        self.clip = self.clip.intersect(bounds);
    }

    fn push_transparency_group(&mut self, opacity: f32, mask: Option<SoftMask<'a>>, blend: BlendMode) {
        self.has_more |= opacity < 1.0 || mask.is_some() || blend != BlendMode::Normal;
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}
