//! The reasoning that a server sends with a turn's calls, and wants back with their results.

use reigner_core::Object;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each field goes back under the name that it came by. This is the payload of a raw turn, so sessions store it.
#[derive(Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Reasoning {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    /// OpenRouter's blocks, which may be signed or encrypted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasoning_details: Vec<Object>,
    /// The `extra_content` of each call that had one, by the call's id.
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub extra_content: Object,
}

impl Reasoning {
    /// Adds a piece of a streamed block. A signature holds only for the whole block, so the pieces are joined.
    pub fn add_detail(&mut self, piece: Object) {
        let has_value = |value: &&Value| !value.is_null() && *value != "";
        let continues = |block: &&mut Object| {
            ["type", "index"].iter().all(|key| block.get(*key) == piece.get(*key))
                && block.get("id").zip(piece.get("id")).is_none_or(|(one, other)| one == other)
                && ["signature", "data"].iter().all(|key| block.get(*key).filter(has_value).is_none())
        };
        let Some(block) = self.reasoning_details.last_mut().filter(continues) else {
            return self.reasoning_details.push(piece);
        };
        for (key, value) in piece.into_iter().filter(|(_, value)| has_value(&value)) {
            match (block.get_mut(&key), value) {
                (Some(Value::String(text)), Value::String(more)) if key == "text" || key == "summary" => {
                    text.push_str(&more);
                }
                (_, value) => drop(block.insert(key, value)),
            }
        }
    }
}
