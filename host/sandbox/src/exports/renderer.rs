//! A component that draws a page.

use std::sync::Arc;

use reigner_core::Failure;
use reigner_core::document::Source;
use reigner_core::picture::{Picture, RenderOptions};
use serde_json::json;

use crate::bindings::pictures;
use crate::bindings::renderer::Guest;
use crate::call::Call;
use crate::limits::Budget;
use crate::plugin::Plugin;

pub async fn render(
    plugin: &Plugin,
    source: &Source,
    bytes: Arc<Vec<u8>>,
    page: u32,
    options: RenderOptions,
) -> Result<Picture, Failure> {
    let source = source.into();
    let drawn = plugin.call(Call::new("render", Budget::PICTURE), move |store, instance| {
        Box::pin(async move {
            let options = json!(options).to_string();
            Guest::of(store, instance)?.call_render(store, &source, &bytes, page, &options).await
        })
    });
    checked(drawn.await?, options).map_err(|cause| plugin.failed(&cause))
}

/// The pixels go on to code outside the sandbox, which trusts their size. The error continues "plugin `name` …".
fn checked(picture: pictures::Picture, options: RenderOptions) -> Result<Picture, String> {
    let pictures::Picture { width, height, channels, dpi, pixels } = picture;
    let area = u64::from(width) * u64::from(height);
    if !(channels == 1 || (channels == 3 && options.colour)) {
        Err(format!("returned a picture with {channels} channels, which was not asked for"))
    } else if area == 0 || area > options.max_pixels.into() {
        Err(format!(
            "returned a picture of {width} by {height} pixels, and the limit is {}",
            options.max_pixels
        ))
    } else if pixels.len() as u64 != area * u64::from(channels) {
        Err(format!("returned {} bytes for a picture of {width} by {height} pixels", pixels.len()))
    } else {
        Ok(Picture { width, height, channels, dpi, pixels })
    }
}

#[test]
fn a_guests_picture_is_checked() {
    let options = RenderOptions { colour: false, dpi: 300, max_pixels: 100 };
    let table = [(2, 1, 4, true), (2, 1, 3, false), (2, 3, 12, false), (0, 1, 0, false), (11, 1, 121, false)];
    for (side, channels, bytes, is_accepted) in table {
        let picture =
            pictures::Picture { width: side, height: side, channels, dpi: None, pixels: vec![0; bytes] };
        assert_eq!(checked(picture, options).is_ok(), is_accepted, "{side} {channels} {bytes}");
    }
}
