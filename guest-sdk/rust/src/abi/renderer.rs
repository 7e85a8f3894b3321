//! The `renderer` export.

use self::exports::reigner::reading::renderer::{Failure, Guest, Picture, Source};
use super::{Export, lift_source, lower_failure};
use crate::Renderer;

super::world!("reigner:reading/renderer-plugin@1.0.0", "reigner:plugin/documents@1.0.0");

impl<T: Renderer> Guest for Export<T> {
    fn render(origin: Source, bytes: Vec<u8>, page: u32, options: String) -> Result<Picture, Failure> {
        let drawn = lift_source(origin)
            .and_then(|source| T::render(&source, bytes, page, &serde_json::from_str(&options)?));
        let crate::Picture { width, height, channels, dpi, pixels } = drawn.map_err(lower_failure)?;
        Ok(Picture { width, height, channels, dpi, pixels })
    }
}
