//! The file of cases.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use reigner_core::config::ConfigError;
use reigner_core::yaml;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};

/// One question, and what is expected of its run.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(deserialize_with = "text")]
    pub id: String,
    #[serde(deserialize_with = "text")]
    pub query: String,
    #[serde(default, deserialize_with = "texts")]
    pub expected_answer: Vec<String>,
    #[serde(default, deserialize_with = "texts")]
    pub expected_citations: Vec<String>,
    #[serde(default, deserialize_with = "phrases")]
    pub forbidden_phrases: Vec<String>,
    pub expected_clarification: Option<bool>,
    #[serde(default, deserialize_with = "budget")]
    pub max_tokens: Option<u64>,
    #[serde(default, deserialize_with = "budget")]
    pub max_seconds: Option<f64>,
}

/// Reads `{cases: [...]}`, a bare list, or an empty file.
pub fn load_cases(path: &Path) -> Result<Vec<Case>, ConfigError> {
    distinct(yaml::load(path)?, path)
}

fn distinct(file: Option<File>, path: &Path) -> Result<Vec<Case>, ConfigError> {
    let cases = file.map(|file| file.0).unwrap_or_default();
    let mut seen = HashMap::new();
    for (position, case) in (1..).zip(&cases) {
        if let Some(first) = seen.insert(&case.id, position) {
            let id = &case.id;
            let cause =
                format!("duplicate id `{id}`, in cases {first} and {position}. Give each case its own");
            return Err(ConfigError::in_file(path, cause));
        }
    }
    Ok(cases)
}

struct File(Vec<Case>);

// By hand, because an untagged enum would lose each error's cause and line.
impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keyed {
            cases: Option<Vec<Case>>,
        }
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Vec<Case>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("`cases:` and a list of cases")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Ok(Keyed::deserialize(MapAccessDeserializer::new(map))?.cases.unwrap_or_default())
            }
        }

        deserializer.deserialize_any(Either).map(Self)
    }
}

/// A scalar as it was typed, so that the figure `8.70` keeps its last digit.
#[derive(Deserialize)]
struct Text(#[serde(deserialize_with = "text")] String);

fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match String::deserialize(deserializer)? {
        text if text.trim().is_empty() => Err(de::Error::custom("this value may not be empty")),
        // A block scalar ends in a line break that nobody means.
        text => Ok(text.trim_end_matches('\n').to_owned()),
    }
}

/// A list, or its only item.
fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    items(deserializer, |_| false)
}

/// Several phrases that were taken for one would never be found, and so never fail a case.
fn phrases<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    items(deserializer, |lone| lone.contains(", ") || lone.trim().contains('\n'))
}

fn items<'de, D: Deserializer<'de>>(
    deserializer: D,
    may_be_several: fn(&str) -> bool,
) -> Result<Vec<String>, D::Error> {
    struct Items(fn(&str) -> bool);

    impl<'de> Visitor<'de> for Items {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of strings or figures")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            let items = Vec::<Text>::deserialize(SeqAccessDeserializer::new(list))?;
            Ok(items.into_iter().map(|item| item.0).collect())
        }

        fn visit_str<E: de::Error>(self, item: &str) -> Result<Self::Value, E> {
            if self.0(item) {
                return Err(E::custom(
                    "this may be one phrase or several. Write a list: [one, 'another, too']",
                ));
            }
            Ok(vec![text(de::value::StrDeserializer::<E>::new(item))?])
        }

        fn visit_u64<E: de::Error>(self, item: u64) -> Result<Self::Value, E> {
            Ok(vec![item.to_string()])
        }

        fn visit_i64<E: de::Error>(self, item: i64) -> Result<Self::Value, E> {
            Ok(vec![item.to_string()])
        }

        fn visit_f64<E: de::Error>(self, item: f64) -> Result<Self::Value, E> {
            Ok(vec![item.to_string()])
        }

        fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }
    }

    deserializer.deserialize_any(Items(may_be_several))
}

fn budget<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default + PartialOrd,
{
    let budget = Option::<T>::deserialize(deserializer)?;
    if budget.as_ref().is_none_or(|budget| *budget > T::default()) {
        return Ok(budget);
    }
    Err(de::Error::custom("a budget must be above 0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case is a file, and each id with its expected answers, or a part of the error.
    #[track_caller]
    fn check(cases: &[(&str, Result<&str, &str>)]) {
        let path = Path::new("cases.yaml");
        for (file, expected) in cases {
            let show = |case: &Case| format!("{}={}", case.id, case.expected_answer.join("+"));
            match yaml::parse(file, path).and_then(|file| distinct(file, path)) {
                Ok(read) => assert_eq!(Ok(&*read.iter().map(show).collect::<String>()), *expected, "{file}"),
                Err(error) => {
                    assert!(expected.is_err_and(|part| error.to_string().contains(part)), "{file}: {error}");
                }
            }
        }
    }

    #[test]
    fn every_shape_of_file_loads() {
        check(&[
            ("", Ok("")),
            ("# none yet\n", Ok("")),
            ("cases:\n", Ok("")),
            ("cases: []", Ok("")),
            ("- {id: 7, query: q}", Ok("7=")),
            (
                "cases:\n- {id: a, query: q, expected_answer: [8.70, '1,200', no, 007]}",
                Ok("a=8.70+1,200+no+007"),
            ),
            ("- {id: a, query: q, expected_answer: 48, max_seconds: 0.5}", Ok("a=48")),
            ("- {id: a, query: q, expected_answer: two words, max_tokens: null}", Ok("a=two words")),
            ("- id: a\n  query: q\n  expected_answer:\n", Ok("a=")),
            ("- id: a\n  query: q\n  expected_answer: >\n    two\n    words\n", Ok("a=two words")),
        ]);
    }

    #[test]
    fn a_mistake_is_named() {
        check(&[
            ("- {id: a, query: q}\n- {id: a, query: r}", Err("duplicate id `a`, in cases 1 and 2")),
            ("cases:\n- id: a\n  query: q\n  max_token: 5", Err("cases.yaml:4: unknown key `max_token`")),
            ("case: []", Err("`cases`")),
            ("- {id: a}", Err("`query` is missing")),
            ("- {id: a, query: ' '}", Err("may not be empty")),
            ("- {id: a, query: q, forbidden_phrases: ['']}", Err("may not be empty")),
            ("- id: a\n  query: q\n  forbidden_phrases: I think, maybe", Err("Write a list")),
            ("- {id: a, query: q, max_tokens: 0}", Err("above 0")),
            ("- {id: a, query: q, max_seconds: -1}", Err("above 0")),
            ("just words", Err("a list of cases")),
        ]);
    }
}
