//! `wasi:config/store`, from which plain components read their settings: the entry's `config`, and the variables that
//! it is granted.

use std::collections::BTreeMap;

use serde_json::Value;
use wasmtime::component::{ComponentType, Linker, Lower};

use super::Host;

/// The proposal has no release yet, and the engine matches a pre-release only by its exact name.
const VERSIONS: [&str; 2] = ["0.2.0-draft", "0.2.0-rc.1"];

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the interface has this type, but reading a value here cannot fail")]
enum Error {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub fn add_to_linker(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    for version in VERSIONS {
        let mut store = linker.instance(&format!("wasi:config/store@{version}"))?;
        store.func_wrap("get", |store, (key,): (String,)| {
            let host = store.data();
            let value = host.entry.id.config.get(&key).map(text).or_else(|| host.variable(&key));
            Ok((Ok::<_, Error>(value),))
        })?;
        store.func_wrap("get-all", |store, (): ()| {
            let host = store.data();
            let mut all = BTreeMap::from_iter(host.variables());
            all.extend(host.entry.id.config.iter().map(|(key, value)| (key.clone(), text(value))));
            Ok((Ok::<_, Error>(Vec::from_iter(all)),))
        })?;
    }
    Ok(())
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
