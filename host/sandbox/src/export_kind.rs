//! The interfaces that a plugin may export, and where a project lists a plugin that has each.

use reigner_core::config::{CONFIG_FILE, Pipeline};

reigner_core::keywords! {
    /// An interface of `wit/` that a plugin may export, by its name there.
    pub enum Export {
        Tools = "tools",
        Skills = "skills",
        Hooks = "hooks",
        Loader = "loader",
        Extractor = "extractor",
        Container = "container",
        Renderer = "renderer",
        Ocr = "ocr",
    }
}

impl Export {
    pub const ALL: [Self; 8] = [
        Self::Tools,
        Self::Skills,
        Self::Hooks,
        Self::Loader,
        Self::Extractor,
        Self::Container,
        Self::Renderer,
        Self::Ocr,
    ];

    /// The package of `wit/` that declares it.
    pub(crate) fn package(self) -> &'static str {
        match self {
            Self::Tools | Self::Skills | Self::Hooks | Self::Loader | Self::Extractor => "reigner:plugin",
            Self::Container | Self::Renderer | Self::Ocr => "reigner:reading",
        }
    }

    /// Whether it is part of a loader, and so has no entry of its own in a project.
    pub fn extends_loader(self) -> bool {
        matches!(self, Self::Container | Self::Renderer)
    }

    /// Whether it runs during an ingest, and not in the agent's loop.
    pub fn is_for_ingest(self) -> bool {
        !matches!(self, Self::Tools | Self::Skills | Self::Hooks)
    }

    /// Whether a project has one plugin of this kind, and not a list.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Extractor | Self::Ocr)
    }

    /// The file that lists plugins of this kind, and the keys that lead to them.
    pub fn place(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Tools => (CONFIG_FILE, &["tools", "custom"]),
            Self::Skills => (CONFIG_FILE, &["role", "skills"]),
            Self::Hooks => (CONFIG_FILE, &["plugins"]),
            Self::Loader | Self::Container | Self::Renderer => (Pipeline::FILE, &["loaders"]),
            Self::Extractor => (Pipeline::FILE, &["extractor"]),
            Self::Ocr => (Pipeline::FILE, &["ocr", "engine"]),
        }
    }

    /// Says where `setting`, which may be several lines, goes. It shows the whole entry, since a bundled plugin
    /// may not have one yet.
    pub(crate) fn setting(self, reference: &str, setting: &str) -> String {
        let (file, keys) = self.place();
        let plain = reference.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
        let reference =
            if plain { reference.to_owned() } else { serde_json::Value::from(reference).to_string() };
        let mut yaml = format!("write in {file}:\n");
        let mut indent = " ".repeat(6);
        for key in keys {
            yaml += &format!("\n{indent}{key}:");
            indent += "  ";
        }
        let (first, next) = if self.is_single() { ("", "") } else { ("- ", "  ") };
        yaml += &format!("\n{indent}{first}use: {reference}");
        yaml.extend(setting.lines().map(|line| format!("\n{indent}{next}{line}")));
        yaml
    }
}
