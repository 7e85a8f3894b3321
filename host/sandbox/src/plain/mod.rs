//! Components that export plain WIT functions and know nothing of reigner.
//!
//! `read` finds the functions and their types in a component's bytes, with the comments in `docs`. `schema` says how
//! each type is written in JSON, and `values` converts between the two.

mod docs;
mod read;
mod schema;
mod values;

use serde::{Deserialize, Serialize};

pub use self::docs::SECTION as DOCS_SECTION;
pub use self::read::functions;
pub use self::values::{to_json, to_text};

/// In one sentence about what is left out.
const MAX_NAMES: usize = 5;

/// What a plain component exports.
#[derive(Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Functions {
    pub tools: Vec<Function>,
    pub left_out: Vec<LeftOut>,
}

/// A function that can be a tool.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Function {
    /// Its own name, after its interface's if another function has the same.
    pub tool: String,
    /// The export that holds it, in full. `None` at the top level.
    pub interface: Option<String>,
    pub name: String,
    pub docs: String,
    params: Vec<(String, Type)>,
}

/// A function that cannot be a tool.
#[derive(Debug, PartialEq, Deserialize, Serialize)]
pub struct LeftOut {
    pub name: String,
    /// Continues "it …".
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Type {
    kind: Kind,
    docs: String,
}

/// The types of WIT that are data, and not handles.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
enum Kind {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Tuple(Vec<Type>),
    Record(Vec<(String, Type)>),
    Enum(Vec<String>),
    Flags(Vec<String>),
    Option(Box<Type>),
    Variant(Vec<Case>),
    /// With the cases `ok` and `err`.
    Result(Vec<Case>),
}

/// A name, and the type of its payload if it has one.
type Case = (String, Option<Type>);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
enum Integer {
    U8,
    S8,
    U16,
    S16,
    U32,
    S32,
    U64,
    S64,
}

impl Type {
    fn is_option(&self) -> bool {
        matches!(self.kind, Kind::Option(_))
    }
}

impl Functions {
    /// What is left out. Each continues "plugin `name` …". There is one for each reason, as a resource may have dozens
    /// of methods.
    pub fn warnings(&self) -> Vec<String> {
        let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
        for LeftOut { name, reason } in &self.left_out {
            let name = format!("`{}`", crate::text::line(name));
            match groups.iter_mut().find(|(known, _)| known == reason) {
                Some((_, names)) => names.push(name),
                None => groups.push((reason, vec![name])),
            }
        }
        let sentence = |(reason, mut names): (&str, Vec<String>)| {
            if let [name] = names.as_slice() {
                return format!("cannot offer {name} as a tool: it {reason}.");
            }
            if names.len() > MAX_NAMES {
                let others = names.split_off(MAX_NAMES - 1);
                names.push(format!("{} others", others.len()));
            }
            format!("cannot offer {} as tools: each {reason}.", names.join(", "))
        };
        groups.into_iter().map(sentence).collect()
    }
}
