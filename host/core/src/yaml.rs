//! Strict reading of the YAML files that people write.

use std::fmt;
use std::path::Path;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_saphyr::{Error, RenderOptions, SnippetMode, UserMessageFormatter};

use crate::config::ConfigError;
use crate::files::read_text;
use crate::suggest::advice;

/// Reads and parses `path`. An error gives the file, the line and, for a mistyped key, the nearest good one.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T, ConfigError> {
    let text = read_text(path).map_err(|error| ConfigError::in_file(path, error))?;
    parse(&text, path)
}

/// Parses `text`, naming `path` in errors.
pub fn parse<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, ConfigError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let text: String = text.split_inclusive('\n').map(with_plain_spaces).collect();
    serde_saphyr::from_str_with_options(&text, options).map_err(|error| describe(&error, &text, path))
}

/// `text` as a YAML string. It may be a stranger's words, so all but plain names and paths are quoted.
pub fn scalar(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || "./_~".contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "./_~-:@+".contains(c))
        && parse::<serde_json::Value>(text, Path::new("")).is_ok_and(|value| value == text);
    if plain { text.to_owned() } else { quoted(text) }
}

/// In double quotes, with whatever a reviewer could not see as an escape.
pub fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric() => c.to_string(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Text copied from a web page has no-break spaces in its indents and after its keys. Those in a value stay.
fn with_plain_spaces(line: &str) -> String {
    const SPACES: [char; 2] = [' ', '\u{a0}'];
    let item = line.trim_start_matches([' ', '\u{a0}', '-']);
    let after_key = item.trim_start_matches(|ch: char| ch.is_ascii_alphanumeric() || ch == '_');
    let value = after_key.strip_prefix(':').map_or(item, |rest| rest.trim_start_matches(SPACES));
    line[..line.len() - value.len()].replace(SPACES, " ") + value
}

fn describe(error: &Error, text: &str, path: &Path) -> ConfigError {
    let cause = match error.original_error() {
        Error::SerdeUnknownField { field, expected, .. } => {
            format!("unknown key `{field}`. {}", advice(field, expected))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            format!("unknown value `{variant}`. {}", advice(variant, expected))
        }
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
        other => {
            let mut options = RenderOptions::new(&UserMessageFormatter);
            options.snippets = SnippetMode::Off;
            let rendered = other.render_with_options(options);
            match rendered.rsplit_once(" at line ").map_or(rendered.as_str(), |(cause, _)| cause) {
                cause if cause.ends_with("expected sequence start") => {
                    "this must be a list. Write `[]` for an empty one"
                }
                "invalid i64" | "invalid u64" => "this must be a whole number, with no quotes",
                cause => cause,
            }
            .to_owned()
        }
    };
    let cause = without_password(&cause);
    let Some(line) = error.location().map(|location| location.line()) else {
        return ConfigError::in_file(path, cause);
    };
    let quoted = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default().trim_end();
    let quoted: String = without_password(quoted).chars().take(160).collect();
    ConfigError::new(format!("{}:{line}: {cause}\n  {line} | {quoted}", path.display()))
}

/// People paste a URL with its password where a variable's name belongs, and an error may end up in a log.
fn without_password(text: &str) -> String {
    let masked = || {
        let (before, url) = text.split_once("://")?;
        let (login, after) = url.rsplit_once('@')?;
        let (user, _) = login.split_once(':')?;
        // The `@` of a plugin's reference comes before its digest.
        (!after.starts_with("sha256:")).then(|| format!("{before}://{user}:***@{after}"))
    };
    masked().unwrap_or_else(|| text.to_owned())
}

/// Reads a value that is written either as one string or as a mapping.
///
/// Unlike an untagged enum, this keeps the mapping's own errors and their lines.
pub fn short_or_long<'de, D, T>(
    deserializer: D,
    expecting: &'static str,
    short: fn(&str) -> Result<T, String>,
) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: de::Deserialize<'de>,
{
    struct Either<T> {
        expecting: &'static str,
        short: fn(&str) -> Result<T, String>,
    }

    impl<'de, T: de::Deserialize<'de>> Visitor<'de> for Either<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.expecting)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            (self.short)(text).map_err(E::custom)
        }

        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map))
        }
    }

    deserializer.deserialize_any(Either { expecting, short })
}

/// Defines an enum that is written as one word, in any letter case.
#[macro_export]
macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)+ }

        impl $name {
            /// Every spelling, in order.
            pub const WORDS: &'static [&'static str] = &[$($word),+];

            /// The word that stands for this value.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                $(if word.trim().eq_ignore_ascii_case($word) { return Ok(Self::$variant); })+
                Err(format!("unknown value `{word}`. {}", $crate::suggest::advice(word, Self::WORDS)))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let word = <String as serde::Deserialize>::deserialize(deserializer)?;
                word.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_break_spaces_are_spaces_outside_values() {
        assert_eq!(super::with_plain_spaces("\u{a0} -\u{a0}id:\u{a0}5\u{a0}kg\n"), "  - id: 5\u{a0}kg\n");
    }
}
