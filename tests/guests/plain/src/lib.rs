//! A component that knows nothing of reigner: plain functions, at the top level and in interfaces.

use exports::example::plain::{counters, shapes};
use wasi::config::store;

wit_bindgen::generate!({ world: "plain", generate_all, bitflags_path: "::bitflags" });

struct Plain;
export!(Plain);

impl Guest for Plain {
    fn add(a: i32, b: i32) -> i32 {
        a + b
    }

    fn divide(a: f64, b: f64) -> f64 {
        a / b
    }

    /// `*` gives them all.
    fn setting(key: String) -> Result<String, String> {
        if key == "*" {
            return Ok(format!("{:?}", store::get_all().unwrap()));
        }
        store::get(&key).unwrap().ok_or(format!("{key} is not set"))
    }

    fn save_note(path: String, text: Option<String>) -> Result<(), ()> {
        std::fs::write(path, text.unwrap_or_default()).map_err(drop)
    }

    fn spin() {
        loop {
            std::hint::spin_loop();
        }
    }
}

impl shapes::Guest for Plain {
    fn copy(original: shapes::Drawing) -> shapes::Drawing {
        original
    }

    fn name() -> String {
        "shapes".to_owned()
    }
}

impl counters::Guest for Plain {
    type Counter = Self;

    fn peek(_: counters::CounterBorrow<'_>) -> u32 {
        0
    }

    fn name() -> String {
        "counters".to_owned()
    }
}

impl counters::GuestCounter for Plain {
    fn new() -> Self {
        Self
    }

    fn next(&self) -> u32 {
        1
    }
}
