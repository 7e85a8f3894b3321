//! Lists the files that the crate embeds: the recipes, the plugin interface, the SDKs and their templates.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDERS: [&str; 3] = ["guest-sdk", "recipes", "wit"];
/// What tools leave behind. These and hidden files are neither embedded nor watched.
const OUTPUT: [&str; 3] = ["target", "node_modules", "__pycache__"];
const TESTS: [&str; 2] = ["test", "tests"];

#[derive(Default)]
struct Walk {
    files: Vec<PathBuf>,
    watched: Vec<PathBuf>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = package.ancestors().nth(2).ok_or("this package is not in reigner's repository")?;
    let mut walk = Walk::default();
    for folder in FOLDERS {
        walk.visit(&root.join(folder))?;
    }
    for path in &walk.watched {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    walk.files.sort();
    let mut table = String::from("&[\n");
    for file in &walk.files {
        let parts: Vec<_> = file.strip_prefix(root)?.iter().map(|part| part.to_string_lossy()).collect();
        if !parts.iter().any(|part| TESTS.contains(&part.as_ref())) {
            writeln!(table, "({:?}, include_bytes!({file:?})),", parts.join("/"))?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("embedded.rs"), table + "]")?)
}

impl Walk {
    /// Says whether `folder` is free of output. Only then is it watched whole, which also notices a new file.
    fn visit(&mut self, folder: &Path) -> io::Result<bool> {
        let mut clean = true;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') || OUTPUT.contains(&name.as_ref()) {
                clean &= !path.is_dir();
            } else if path.is_dir() {
                clean &= self.visit(&path)?;
            } else {
                self.watched.push(path.clone());
                self.files.push(path);
            }
        }
        if clean {
            self.watched.push(folder.to_owned());
        }
        Ok(clean)
    }
}
