//! A component that finds the words in a picture.

use async_trait::async_trait;
use reigner_core::Failure;
use reigner_core::picture::{OcrEngine, Picture, Word};
use serde_json::json;

use crate::bindings::ocr::{self, Guest};
use crate::bindings::pictures;
use crate::call::Call;
use crate::limits::Budget;
use crate::plugin::Plugin;
use crate::text;

/// On one page. A page of small print has a few thousand.
const MAX_WORDS: usize = 100_000;

pub struct WasmOcr {
    pub plugin: Plugin,
    pub languages: Vec<String>,
}

#[async_trait]
impl OcrEngine for WasmOcr {
    fn identity(&self) -> String {
        let id = self.plugin.id();
        let mut parts = json!([id.digest, id.config, self.languages]);
        parts.sort_all_objects();
        parts.to_string()
    }

    fn obstacle(&self) -> Option<&str> {
        None
    }

    async fn recognize(&self, picture: &Picture) -> Result<Vec<Vec<Word>>, Failure> {
        let Picture { width, height, channels, dpi, pixels } = picture.clone();
        let page = pictures::Picture { width, height, channels, dpi, pixels };
        let options = json!({ "languages": self.languages }).to_string();
        let lines = self.plugin.call(Call::new("recognize", Budget::PICTURE), move |store, instance| {
            Box::pin(async move { Guest::of(store, instance)?.call_recognize(store, &page, &options).await })
        });
        let lines = lines.await?;
        if lines.iter().map(Vec::len).sum::<usize>() > MAX_WORDS {
            return Err(self.plugin.failed(&format!("returned more than {MAX_WORDS} words for one page")));
        }
        let word = |word: ocr::Word| Word {
            text: text::line(&word.text),
            sides: [word.left, word.top, word.right.max(word.left), word.bottom.max(word.top)],
            confidence: if word.confidence.is_nan() { 0.0 } else { word.confidence.clamp(0.0, 1.0) },
        };
        Ok(lines.into_iter().map(|words| words.into_iter().map(word).collect()).collect())
    }
}
