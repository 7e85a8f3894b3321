//! The `ocr` export.

use self::exports::reigner::reading::ocr::{Failure, Guest, Picture, Word};
use super::{Export, lower_failure};
use crate::Ocr;

super::world!("reigner:reading/ocr-plugin@1.0.0");

impl<T: Ocr> Guest for Export<T> {
    fn recognize(page: Picture, options: String) -> Result<Vec<Vec<Word>>, Failure> {
        let Picture { width, height, channels, dpi, pixels } = page;
        let picture = crate::Picture { width, height, channels, dpi, pixels };
        let options = serde_json::from_str(&options).map_err(|error| lower_failure(error.into()))?;
        let lines = T::recognize(picture, &options).map_err(lower_failure)?;
        let lower = |crate::Word { text, left, top, right, bottom, confidence }| Word {
            text,
            left,
            top,
            right,
            bottom,
            confidence,
        };
        Ok(lines.into_iter().map(|words| words.into_iter().map(lower).collect()).collect())
    }
}
