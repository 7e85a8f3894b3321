//! Tells when a server dropped part of a prompt that did not fit, and answered as if nothing were wrong.

use reigner_core::model::{Message, Request};

/// No server starts with a window smaller than this.
const SMALLEST_WINDOW: u64 = 1024;

/// `tokens_read` is the server's own count of the prompt, or 0 if it gave none.
pub fn was_cut(request: &Request<'_>, tokens_read: u64) -> bool {
    // A cut prompt fills the window exactly, and windows are nearly always powers of two.
    if tokens_read >= SMALLEST_WINDOW && tokens_read.is_power_of_two() {
        return request.estimate_tokens() as u64 > tokens_read;
    }
    let fewest = fewest_tokens(request);
    fewest >= SMALLEST_WINDOW && (1..fewest).contains(&tokens_read)
}

/// No tokenizer averages six visible characters to a token on real text, in any script.
fn fewest_tokens(request: &Request<'_>) -> u64 {
    let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
    let of_message = |message: &Message| match message {
        Message::User(text) | Message::Notice(text) => visible(text),
        Message::Assistant(turn) => visible(&turn.text),
        Message::ToolResult { result, .. } => visible(&result.to_string()),
    };
    (visible(request.system) + request.messages.iter().map(of_message).sum::<usize>()) as u64 / 6
}
