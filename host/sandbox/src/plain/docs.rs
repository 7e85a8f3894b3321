//! A component's doc comments. Compilers drop them, and tools such as `wit-docs-inject` put them back in a section.

use serde_json::Value;

/// A version byte, then JSON with the comments of each world and interface.
pub const SECTION: &str = "package-docs";

pub struct Docs(Value);

impl Docs {
    /// A section that cannot be read costs only the comments.
    pub fn parse(section: &[u8]) -> Self {
        Self(section.get(1..).and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default())
    }

    /// `interface` is a name with no package, or `None` for the world.
    pub fn function(&self, interface: Option<&str>, name: &str) -> &str {
        let mut found = self.scopes(interface).flat_map(|it| [&it["func_exports"][name], &it["funcs"][name]]);
        found.find_map(|entry| entry.as_str().or(entry["docs"].as_str())).unwrap_or_default().trim()
    }

    pub fn of_type(&self, interface: Option<&str>, name: &str) -> Option<TypeDocs<'_>> {
        self.scopes(interface).find_map(|scope| scope["types"].get(name)).map(TypeDocs)
    }

    /// An interface is declared in the package, or inside a world. The section does not say which world was built.
    fn scopes<'a>(&'a self, interface: Option<&str>) -> impl Iterator<Item = &'a Value> + use<'a> {
        let worlds = self.0["worlds"].as_object().into_iter().flat_map(|worlds| worlds.values());
        let scopes: Vec<_> = match interface {
            None => worlds.collect(),
            Some(name) => worlds
                .flat_map(|world| [&world["interface_exports"][name], &world["interfaces"][name]])
                .chain([&self.0["interfaces"][name]])
                .collect(),
        };
        scopes.into_iter()
    }
}

#[derive(Clone, Copy)]
pub struct TypeDocs<'a>(&'a Value);

impl<'a> TypeDocs<'a> {
    pub const NONE: Self = Self(&Value::Null);

    pub fn own(self) -> &'a str {
        self.0["docs"].as_str().unwrap_or_default().trim()
    }

    /// The comment on a field, a case or a flag.
    pub fn item(self, name: &str) -> Option<&'a str> {
        self.0["items"][name].as_str().map(str::trim)
    }
}
