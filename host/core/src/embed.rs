//! The models that let a search go by meaning: one that turns a text into a vector, and one that judges candidates.

/// Some models embed a question and its answer differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Query,
    Passage,
}

/// Reads a query and a text together, and says how well the text answers it. Its methods block, as an [`Embedder`]'s do.
pub trait Reranker: Send + Sync {
    fn is_multilingual(&self) -> Result<bool, String>;
    /// For each text, the log of the odds that it answers `query`.
    fn score(&self, query: &str, texts: &[String]) -> Result<Vec<f32>, String>;
}

/// Texts of like meaning get vectors that lie near each other.
///
/// Its methods block, and the first may download the model. An error names the cause and the fix.
pub trait Embedder: Send + Sync {
    /// For people.
    fn name(&self) -> &str;
    /// Vectors made under one id can be compared.
    fn id(&self) -> String;
    /// Fails if a key that it needs is not set. It loads and sends nothing.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
    /// Whether it is used for documents that have pages too.
    fn embeds_pages(&self) -> bool {
        true
    }
    fn is_multilingual(&self) -> Result<bool, String>;
    /// One vector for each text, all of one length.
    fn embed(&self, texts: &[String], purpose: Purpose) -> Result<Vec<Vec<f32>>, String>;
}
