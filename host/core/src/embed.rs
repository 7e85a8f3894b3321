//! A model that turns a text into a vector, so that texts of like meaning lie near each other.

/// Some models embed a question and its answer differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Query,
    Passage,
}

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
    fn is_multilingual(&self) -> Result<bool, String>;
    /// One vector for each text, all of one length.
    fn embed(&self, texts: &[String], purpose: Purpose) -> Result<Vec<Vec<f32>>, String>;
}
