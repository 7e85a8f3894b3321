//! Components that export plain WIT functions, and an entry's `tools`, `readonly` and `prefix`.

use serde_json::{Value, json};

use crate::guests::{component, with_manifest, with_section};
use crate::project::Project;
use crate::registry::Registry;

/// A project that lists `plain.wasm` with these settings.
fn project(settings: &str) -> Project {
    let project = Project::new();
    project.write("plain.wasm", component("plain"));
    set(&project, settings);
    project
}

fn set(project: &Project, settings: &str) {
    project.configure(&format!("tools: {{ custom: [{{ use: plain.wasm, {settings} }}] }}"));
}

/// The specs of the project's plugins' tools.
fn specs(project: &Project) -> Vec<Value> {
    let listed = project.run(&["inspect", "tools", "--json"]).ok().json();
    let is_plugin = |tool: &&Value| tool["source"].as_str().unwrap().ends_with(".wasm");
    listed["tools"].as_array().unwrap().iter().filter(is_plugin).cloned().collect()
}

/// Their names, with a `?` after each that is read-only.
fn names(project: &Project) -> String {
    let name = |tool: &Value| {
        format!("{}{}", tool["name"].as_str().unwrap(), if tool["readonly"] == true { "?" } else { "" })
    };
    let mut names: Vec<_> = specs(project).iter().map(name).collect();
    names.sort();
    names.join(" ")
}

fn drawing() -> Value {
    json!({
        "title": "Quai d’Orsay", "mark": "🦀", "visible": true,
        "widths": [i8::MIN, i16::MIN, u16::MAX, i32::MIN, u32::MAX, i64::MIN, u64::MAX],
        "scale": 0.1, "unit": "foot", "style": ["bold", "dotted"],
        "outlines": ["empty", { "circle": 0.1 }, { "box": [0, 255] }],
        "note": { "some": null }, "checked": { "ok": 7 },
    })
}

#[test]
fn it_is_added_as_it_is_with_a_word_on_what_cannot_be_a_tool() {
    let project = Project::new();
    project.write("plain.wasm", component("plain"));
    project.run(&["plugin", "add", "plain.wasm", "--yes"]).ok().says("`peek` as tools: each uses a resource");
    assert_eq!(names(&project), "add copy counters_name divide save-note setting shapes_name spin");
    for (tool, args, value) in [
        ("add", json!({ "a": 40, "b": 2.0 }), json!(42)),
        ("divide", json!({ "a": -1, "b": 0 }), json!("-inf")),
        ("counters_name", json!({}), json!("counters")),
    ] {
        assert_eq!(project.tool(tool, args).ok().json(), json!({ "value": value }));
    }
}

#[test]
fn it_is_inspected_and_packed_with_its_functions_as_tools() {
    let project = Project::new();
    project.write("plain.wasm", component("plain"));
    project.run(&["plugin", "inspect", "plain.wasm"]).ok().prints("shapes_name");
    project.write("plugin.toml", "name = 'sums'\nversion = '1.0.0'\n");
    project.run(&["plugin", "pack", "plain.wasm", "-o", "sums.wasm"]).ok().prints("shapes_name");
    project.run(&["plugin", "add", "sums.wasm", "--yes", "--tools", "add,divide", "--readonly", "add"]).ok();
    assert_eq!(names(&project), "add? divide");
    let report = project.run(&["inspect", "plugins", "--json"]).ok().json();
    let mut enabled = report["plugins"][0]["tools"].as_array().unwrap().clone();
    enabled.retain(|tool| tool["enabled"] == true);
    let tool = |name: &str, readonly: bool| json!({ "name": name, "readonly": readonly, "enabled": true });
    assert_eq!(enabled, [tool("add", true), tool("divide", false)]);
}

#[test]
fn it_comes_from_a_registry_with_no_manifest() {
    let registry = Registry::start();
    let project = Project::new();
    let reference = registry.reference("acme/sums:latest");
    registry.push("acme/sums:latest", &component("plain"));
    project.run(&["plugin", "add", &reference, "--yes"]).ok().prints("Added sums").prints("the grant alone");
    project.run(&["plugin", "sync", "--locked"]).ok();
    assert!(project.read("reigner.lock").contains("save-note"));
    assert_eq!(project.tool("add", json!({ "a": 1, "b": 2 })).ok().json(), json!({ "value": 3 }));

    // A manifest narrows a grant, so an update may bring one and may not drop one.
    let update = || project.run(&["plugin", "update", "sums", "--yes"]);
    registry.push("acme/sums:latest", &with_manifest(component("plain"), "name = 'sums'\nversion = '2'"));
    update().ok();
    registry.push("acme/sums:latest", &component("plain"));
    update().exits(1).says("no manifest, unlike the pinned version");
}

#[test]
fn every_type_goes_in_and_comes_back() {
    let project = project("");
    let copy = |original: &Value| project.tool("copy", json!({ "original": original }));
    let with = |key: &str, value: Value| {
        let mut changed = drawing();
        changed[key] = value;
        changed
    };
    let mut sparse = with("checked", json!("err"));
    sparse["unit"] = Value::Null;
    for original in [drawing(), sparse, with("note", json!({ "some": "a" }))] {
        assert_eq!(copy(&original).ok().json()["value"], original);
    }
    let mut without_note = drawing();
    without_note.as_object_mut().unwrap().remove("note");
    assert_eq!(copy(&without_note).ok().json()["value"], with("note", Value::Null));

    for (key, wrong, expected) in [
        ("mark", json!("ab"), "`original/mark`"),
        ("unit", json!("yard"), "`original/unit`"),
        ("outlines", json!([{ "box": [0, 256] }]), "`original/outlines/0`"),
        ("outlines", json!([{ "circle": 1e300 }]), "1e+300 does not fit"),
        ("widths", json!([0, 0, 0, 0, 0, u64::MAX, 0]), "18446744073709551615 does not fit"),
    ] {
        copy(&with(key, wrong)).exits(1).prints(expected);
    }
}

#[test]
fn comments_describe_tools_and_their_types() {
    let project = project("tools: [add, copy]");
    let comments = json!({
        "worlds": { "plain": { "funcs": { "add": "Add two numbers." } } },
        "interfaces": { "shapes": {
            "funcs": { "copy": { "docs": "Copy a drawing." } },
            "types": {
                "drawing": { "docs": "A sheet.", "items": { "unit": "Of its widths." } },
                "unit": { "items": { "foot": "Twelve inches." } },
            },
        } },
    });
    project.write("plain.wasm", with_section(component("plain"), "package-docs", &format!("\x01{comments}")));
    let specs = specs(&project);
    let spec = |name| specs.iter().find(|spec| spec["name"] == name).unwrap();
    assert_eq!(spec("add")["description"], "Add two numbers.");
    assert_eq!(spec("add")["input_schema"]["required"], json!(["a", "b"]));
    assert_eq!(spec("copy")["description"], "Copy a drawing.");
    let original = &spec("copy")["input_schema"]["properties"]["original"];
    assert_eq!(original["description"], "A sheet.");
    assert_eq!(original["properties"]["unit"]["description"], "Of its widths.\n`foot`: Twelve inches.");
}

#[test]
fn grants_and_limits_bind_it_and_its_errors_are_the_tools() {
    let project = project("config: { depth: 3 }, limits: { timeout_seconds: 0.2 }").with_env("TIDE", "low");
    let setting = |key| project.tool("setting", json!({ "key": key }));
    let save = |text| project.tool("save-note", json!({ "path": "/out/note.txt", "text": text }));
    project.tool("spin", json!({})).exits(1).prints("ran out of time");
    assert_eq!(setting("depth").ok().json()["value"], "3");
    setting("TIDE").exits(1).prints("`setting` failed: TIDE is not set").prints("env: [TIDE]");
    save("first").exits(1).prints("`save-note` failed");

    let grant = "grant: { env: [TIDE], write: { /out: ./out } }";
    set(&project, &format!("config: {{ depth: 3 }}, {grant}"));
    assert_eq!(setting("*").ok().json()["value"], r#"[("TIDE", "low"), ("depth", "3")]"#);
    assert_eq!(save("second").ok().json(), json!({ "value": null }));
    set(&project, &format!("readonly: [save-note], {grant}"));
    save("third").exits(1).prints("read-only");
    assert_eq!(project.read("out/note.txt"), "second");
}

#[test]
fn an_entry_enables_vouches_for_and_renames_tools() {
    let project = project("tools: [add, divide], readonly: [add], prefix: sums_");
    assert_eq!(names(&project), "sums_add? sums_divide");
    assert_eq!(
        project.tool("sums_add", json!({ "a": 1, "b": 2 })).ok().stderr.matches("resource").count(),
        0
    );
    project.tool("sums_spin", json!({})).exits(1).prints("unknown tool");

    for (settings, expected) in [
        ("tools: [divid]", "no tool `divid`, which its entry lists under `tools`. Did you mean `divide`?"),
        ("readonly: [peek]", "under `readonly`. That function uses a resource"),
        ("prefix: 'a b'", "the `prefix` `a b`"),
    ] {
        set(&project, settings);
        project.chat("Anything?").exits(2).says(expected);
    }

    project.configure("plugins: [{ use: metrics, tools: [] }]");
    project.chat("Anything?").exits(2).says("where `tools`, `readonly` and `prefix` have no effect");
    project.configure("plugins: []");

    // The same goes for a plugin made with an SDK, here listed twice.
    project.write("medley.wasm", component("medley"));
    project
        .configure("tools: { custom: [{ use: medley.wasm, tools: [] }, { use: medley.wasm, prefix: b_ }] }");
    project.tool("b_echo", json!({ "text": "hi" })).ok().prints("hi");
    project.tool("echo", json!({ "text": "hi" })).exits(1).prints("unknown tool");
}
