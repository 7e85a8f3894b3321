//! Draws the pages of a PDF.

mod scan;

use std::sync::Arc;

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use reigner_raster::{Samples, scale_to_fit};
use reigner_sdk::{Failure, Picture, RenderOptions, Renderer, Result, Source};

const PASSWORD: &str = "REIGNER_PDF_PASSWORD";
const POINTS_PER_INCH: f64 = 72.0;

struct PdfRenderer;

impl Renderer for PdfRenderer {
    fn render(_: &Source, bytes: Vec<u8>, number: u32, options: &RenderOptions) -> Result<Picture> {
        let pdf = open(bytes)?;
        let page = (number as usize).checked_sub(1).and_then(|index| pdf.pages().get(index));
        let page = page.ok_or_else(|| Failure::InvalidInput(format!("it has no page {number}")))?;
        Ok(scan::picture(page, options).unwrap_or_else(|| draw(page, options)))
    }
}

fn open(bytes: Vec<u8>) -> Result<Pdf> {
    let bytes = Arc::new(bytes);
    match Pdf::new(bytes.clone()) {
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) => {
            let all = std::env::var(PASSWORD).unwrap_or_default();
            let mut passwords = std::iter::once(&*all).chain(all.lines());
            let opened = passwords.find_map(|password| Pdf::new_with_password(bytes.clone(), password).ok());
            opened.ok_or_else(|| Failure::InvalidInput(format!("no password in {PASSWORD} opens the PDF")))
        }
        Err(_) => Err(Failure::InvalidInput("the PDF is damaged; get a fresh copy".into())),
    }
}

fn draw(page: &Page<'_>, options: &RenderOptions) -> Picture {
    let (width, height) = page.render_dimensions();
    let wanted = f64::from(options.dpi) / POINTS_PER_INCH;
    let scale = wanted * scale_to_fit(f64::from(width) * wanted, f64::from(height) * wanted, options);
    let size = PixmapSettings { x_scale: scale as f32, y_scale: scale as f32, bg_color: WHITE };
    // Without interpolation, a scan that is drawn larger than it is stored has jagged letters.
    let settings = RenderSettings { force_image_interpolation: true, ..RenderSettings::default() };
    let pixmap = hayro::render(page, &RenderCache::new(), &InterpreterSettings::default(), &settings, &size);
    let data = pixmap.data_as_u8_slice().to_vec();
    let picture =
        reigner_raster::picture(pixmap.width().into(), pixmap.height().into(), Samples::Rgba, data, options);
    Picture { dpi: Some((scale * POINTS_PER_INCH).round() as u32), ..picture }
}

reigner_sdk::export_renderer!(PdfRenderer);
