//! Lists what is below a folder, less what is ignored, hidden or secret by name. It follows no link.

use std::fs::FileType;
use std::path::Path;
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use reigner_core::{Failure, secrets};

use crate::place::Place;

/// Other tools' folders, left out even with `include_hidden`.
const CLUTTER: [&str; 10] = [
    ".hg",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
    "venv",
];
/// A folder's ignore files, the weakest first.
const IGNORE_FILES: [&str; 2] = [".git/info/exclude", ".gitignore"];

pub(crate) struct Walk {
    pub include_hidden: bool,
    /// 1 is the folder's own entries.
    pub max_depth: Option<usize>,
}

/// Something that a walk met. Pass it through `Repos::follow` before showing it.
pub(crate) struct Entry<'a> {
    pub place: Place<'a>,
    pub kind: FileType,
}

impl Walk {
    /// The entries below `start` whose paths from it are `wanted`, sorted by path.
    pub fn run<'a>(
        &self,
        start: &Place<'a>,
        wanted: impl Fn(&Path) -> bool + Sync,
    ) -> Result<Vec<Entry<'a>>, Failure> {
        let root = start.root;
        let folder = start.full();
        // The walk passes over a folder that it cannot list, which must not look like an empty start.
        root.dir.read_dir(Path::new(".").join(&start.below)).map_err(|error| start.failure(&error))?;
        if has_endless_rules(&folder) {
            let message = format!("the .gitignore in `{}` is not a regular file; replace it", start.name());
            return Err(Failure::Failed(message));
        }
        let (sender, found) = mpsc::channel();
        self.builder(&root.path, &folder).build_parallel().run(|| {
            let sender = sender.clone();
            let wanted = &wanted;
            let folder = &folder;
            Box::new(move |entry| {
                if let Ok(entry) = entry
                    && entry.depth() > 0
                    && let (Some(kind), Ok(path)) = (entry.file_type(), entry.path().strip_prefix(folder))
                    && wanted(path)
                {
                    // The receiver outlives the walk.
                    _ = sender.send(Entry { place: Place { root, below: start.below.join(path) }, kind });
                }
                WalkState::Continue
            })
        });
        let mut found: Vec<_> = found.try_iter().collect();
        found.sort_unstable_by(|a, b| a.place.below.as_os_str().cmp(b.place.below.as_os_str()));
        Ok(found)
    }

    fn builder(&self, root: &Path, folder: &Path) -> WalkBuilder {
        let mut builder = WalkBuilder::new(folder);
        builder.standard_filters(false).git_ignore(true).git_exclude(true).require_git(false);
        // Rules from above count up to the top of the checkout, or of the root if there is none.
        let top = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(root);
        let above: Vec<_> = folder.ancestors().skip(1).take_while(|above| above.starts_with(top)).collect();
        for above in above.into_iter().rev() {
            for file in IGNORE_FILES.map(|name| above.join(name)).into_iter().filter(|file| file.is_file()) {
                // As in git, a line that is no pattern is passed over.
                _ = builder.current_dir(above).add_ignore(file);
            }
        }
        let include_hidden = self.include_hidden;
        builder.max_depth(self.max_depth).filter_entry(move |entry| is_listed(entry, include_hidden));
        builder
    }
}

fn is_listed(entry: &DirEntry, include_hidden: bool) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
    (include_hidden || !name.starts_with('.'))
        && !secrets::is_named(&name)
        && !(is_folder && (CLUTTER.contains(&name.as_ref()) || has_endless_rules(entry.path())))
}

/// Whether reading the folder's `.gitignore` might never end, as when it is a pipe or a link to a device.
fn has_endless_rules(folder: &Path) -> bool {
    folder.join(".gitignore").metadata().is_ok_and(|rules| !rules.is_file() && !rules.is_dir())
}
