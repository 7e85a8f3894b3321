//! `init` in each mode, and `completions`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use reigner_core::config::{Config, Grant, Pipeline};
use reigner_core::schema::Schema;
use reigner_core::yaml;
use serde_json::{Value, json};

use crate::model::{ScriptedModel, Step, say};
use crate::project::{Project, Run};

const GUIDED: [&str; 4] = ["init", "leases", "--model", "openai_compatible:scripted"];
const NAVIGATOR: [&str; 4] = ["init", "nav", "--recipe", "code_navigator"];
const UNIFORM: &str = "Shop leases\nRents and break dates\nuniform\nstrict\n";
const MIXED: &str = "Shop leases\nRents and break dates\nmixed\nwarn\n";

fn draft() -> Value {
    json!({
        "role": {
            "identity": "You help property managers.",
            "retrieval": "Read rent_terms for money.",
            "citations": "Name the clause.",
            "clarification": "Ask which shop.",
        },
        "sections": [
            { "name": "rent_terms", "description": "The rent: amount # and reviews", "required": true },
            { "name": "overview", "description": "The parties.", "required": false },
        ],
        "fields": [{ "name": "annual_rent", "type": "float" }],
        "extraction_prompt": "These are shop leases.\n\nKeep amounts exact.",
    })
}

fn draft_with(pointer: &str, value: Value) -> Step {
    let mut draft = draft();
    *draft.pointer_mut(pointer).unwrap() = value;
    say(&draft.to_string())
}

fn good() -> Step {
    say(&draft().to_string())
}

fn beside(model: &ScriptedModel) -> Project {
    Project::empty().with_env("OPENAI_BASE_URL", &model.url)
}

fn answering(project: &Project, args: &[&str], answers: impl AsRef<[u8]>) -> Run {
    let file = project.home().with_file_name("answers");
    fs::write(&file, answers).unwrap();
    Run::of(project.command(args).stdin(File::open(file).unwrap()))
}

fn parsed<T: serde::de::DeserializeOwned>(project: &Project, file: &str) -> T {
    yaml::parse(&project.read(file), Path::new(file)).unwrap()
}

fn required_sections(schema: &Schema) -> Vec<&str> {
    schema.sections.iter().filter(|section| section.required).map(|section| section.name.as_str()).collect()
}

#[test]
fn a_recipe_prints_its_tree() {
    let tree = "✓ Scaffolded docs/ (blank mode)\n\ndocs/\n├── .reigner/\n│   ├── knowledge/\n│   │   ├── agents/\n\
        │   │   │   ├── chat.md\n│   │   │   ├── extractor.md\n│   │   │   └── oracle.md\n│   │   ├── common-failures.md\n\
        │   │   ├── project-conventions.md\n│   │   └── success-patterns.md\n│   └── .gitignore\n├── eval/\n│   └── cases.yaml\n├── extractors/\n\
        │   └── pipeline.yaml\n├── library/\n│   ├── artifacts/\n│   └── raw/\n├── search-index/\n├── .env.example\n\
        ├── .gitignore\n├── README.md\n├── REIGNER.md\n├── reigner.yaml\n└── schema.yaml\n\nNext:\n  cd docs\n";
    let project = Project::empty();
    project.run(&["init", "docs/", "--blank"]).ok().prints(&tree.replace("cd docs", "cd docs/"));
    let run = project.run(&["init", "it's; here", "--recipe", "document_qa"]).ok();
    run.prints("(document_qa recipe mode)").prints(r"cd 'it'\''s; here'");
}

#[test]
fn a_mistaken_command_makes_nothing() {
    let project = Project::empty();
    let check = |flags: &[&str], message: &str| {
        project.run(&[&["init", "x"], flags].concat()).exits(2).says(message);
        assert!(!project.path("x").exists());
    };
    check(&["--recipe", "nope"], "unknown recipe 'nope'. Available: code_navigator, document_qa.");
    check(&["--blank", "--root", "a=b"], "--root goes with");
    check(&["--recipe", "code_navigator", "--sample"], "--sample goes with");
    check(&["--recipe", "code_navigator", "--root", "api"], "NAME=PATH");
    check(&["--recipe", "code_navigator", "--root", "api="], "needs a path");
    check(&["--recipe", "code_navigator", "--root", "a b=."], "only letters");
    check(&["--recipe", "code_navigator", "--root", "a=.", "--root", "a=.."], "already a root");
    check(&["--model", "anthropic:any"], "ANTHROPIC_API_KEY");
    check(&[], "reigner init x --recipe document_qa --model offline");
}

#[test]
fn only_an_offline_recipe_extracts_with_no_model() {
    let project = Project::empty();
    project.run(&["init", "a", "--model", "offline"]).ok().prints("(document_qa recipe mode)");
    project.run(&["init", "b", "--recipe", "document_qa", "--sample"]).ok();
    for (folder, extractor) in [("a", "outline"), ("b", "llm")] {
        let pipeline: Pipeline = parsed(&project, &format!("{folder}/extractors/pipeline.yaml"));
        assert_eq!(pipeline.extractor.reference.to_string(), extractor);
    }
    project.run(&["ingest", "-c", "b"]).exits(2).says("OPENAI_API_KEY").says("--model offline");
    project.run(&["ingest", "-c", "b", "--model", "offline"]).ok();
}

#[test]
fn a_uniform_corpus_gets_required_sections_and_one_call_for_each_document() {
    let model = ScriptedModel::start([good()]);
    let project = beside(&model);
    answering(&project, &GUIDED, UNIFORM).ok().prints("(guided mode)").says("What are the documents?");

    let request = &model.requests()[0];
    assert_eq!(request["response_format"]["type"], "json_schema");
    assert!(request["messages"][1]["content"].as_str().unwrap().contains("Rents and break dates"));
    let schema: Schema = parsed(&project, "leases/schema.yaml");
    assert_eq!(required_sections(&schema), ["rent_terms"]);
    assert_eq!(schema.sections[0].description.as_deref(), Some("The rent: amount # and reviews"));
    assert!(schema.json_artifacts[0].fields.contains_key("annual_rent"));
    let pipeline: Pipeline = parsed(&project, "leases/extractors/pipeline.yaml");
    assert_eq!(pipeline.extractor.reference.to_string(), "llm");
    project.write("leases/library/raw/shop.md", "The rent is $900.");
    project.run(&["ingest", "--dry-run", "-c", "leases"]).ok();
    assert_eq!(pipeline.extractor.config["prompt"], draft()["extraction_prompt"]);
    let config: Config = parsed(&project, "leases/reigner.yaml");
    assert_eq!((config.model.name.as_str(), config.settings.citations.as_str()), ("scripted", "strict"));
    let role = project.read("leases/REIGNER.md");
    let order = [
        "# Identity",
        "property managers",
        "bm25_search",
        "rent_terms",
        "# Citation",
        "the clause",
        "# Clar",
        "which shop",
    ];
    assert!(order.map(|text| role.find(text).unwrap()).is_sorted(), "{role}");
}

#[test]
fn a_mixed_corpus_gets_optional_sections_and_map_reduce() {
    let model = ScriptedModel::start([say(&format!("```json\n{:#}\n```", draft()))]);
    let project = beside(&model);
    answering(&project, &GUIDED, "\u{feff}Papers\r\n\r\nAnything\r\nboth\r\n M \r\n\r\n")
        .ok()
        .says("answer with one of");

    let schema: Schema = parsed(&project, "leases/schema.yaml");
    assert_eq!(required_sections(&schema), ["overview/topic_summary"]);
    assert!(schema.section("rent_terms").is_some() && schema.section("overview").is_none());
    assert!(schema.json_artifacts[0].required_fields.is_empty());
    let pipeline: Pipeline = parsed(&project, "leases/extractors/pipeline.yaml");
    assert_eq!(pipeline.extractor.reference.to_string(), "map_reduce");
    project.write("leases/library/raw/shop.md", "The rent is $900.");
    project.run(&["ingest", "--dry-run", "-c", "leases"]).ok();
}

#[test]
fn the_key_and_address_may_be_in_the_current_folders_env_file() {
    let model = ScriptedModel::start([good()]);
    let project = Project::empty();
    project.write(".env", format!("OPENAI_BASE_URL={}\nOPENAI_API_KEY=made-up-key\n", model.url));
    answering(&project, &GUIDED, MIXED).ok();
    let config = project.read("leases/reigner.yaml");
    assert!(config.contains("api_key_env: OPENAI_API_KEY") && !config.contains("made-up-key"), "{config}");

    // With no --model, the key chooses the provider. Stdin ends before anything is sent.
    project.run(&["init", "other"]).exits(2).says("sent to openai:").says("stdin ended");
}

#[test]
fn a_bad_draft_gets_one_repair_and_a_second_leaves_no_folder() {
    let check = |bad: &dyn Fn() -> Step, problem: &str| {
        let model = ScriptedModel::start([bad(), bad(), bad(), good()]);
        let project = beside(&model);
        answering(&project, &GUIDED, UNIFORM).exits(1).says(problem).says("Nothing was written");
        assert_eq!((model.requests().len(), fs::read_dir(project.path("")).unwrap().count()), (2, 0));

        answering(&project, &GUIDED, UNIFORM).ok();
        let repair = model.requests()[3]["messages"].as_array().unwrap().last().unwrap().clone();
        assert!(repair["content"].as_str().unwrap().contains(problem), "{repair}");
    };
    check(&|| say("Happy to help!"), "no JSON object");
    check(&|| draft_with("/sections/0/name", json!("../reigner.yaml")), "the section name");
    check(&|| draft_with("/sections/0/name", json!("overview")), "declared twice");
    check(&|| draft_with("/fields/0/type", json!("money")), "schema.yaml");
    check(&|| draft_with("/role/identity", json!(" ")), "`role.identity` is empty");
    check(&|| say(r#"{"grant": {"library": true}}"#), "unknown field `grant`");
}

#[test]
fn the_models_text_stays_text() {
    for line_break in ["\n", "\r", "\u{85}", "\u{2028}"] {
        let text = "x\"\u{1b}[2J\n  grant:\n    library: true\nloaders: [./a.wasm]\n---\nentity_path: '{a}'\n{{model}}"
            .replace('\n', line_break);
        let mut draft = draft();
        draft["extraction_prompt"] = json!(text);
        draft["sections"][0]["description"] = json!(text);
        let model = ScriptedModel::start([say(&draft.to_string())]);
        let project = beside(&model);
        answering(&project, &GUIDED, UNIFORM).ok();

        let pipeline: Pipeline = parsed(&project, "leases/extractors/pipeline.yaml");
        assert_eq!((pipeline.extractor.grant, pipeline.loaders.len()), (Grant::default(), 0));
        let prompt = pipeline.extractor.config["prompt"].as_str().unwrap();
        assert!(prompt.contains("\nloaders: [./a.wasm]\n---\n") && !prompt.contains('\u{1b}'), "{prompt}");
        assert_eq!(
            parsed::<Schema>(&project, "leases/schema.yaml").entity_path.keys(),
            ["entity_id", "version"]
        );
    }
}

#[test]
fn nothing_is_written_when_stdin_ends_early_or_the_provider_refuses() {
    let model = ScriptedModel::start([Step::Fail(400, json!({ "error": { "message": "no such model" } }))]);
    let project = beside(&model);
    answering(&project, &GUIDED, "Leases\nRents\n").exits(2).says("stdin ended with no answer to \"Corpus");
    answering(&project, &GUIDED, b"Baux \xe0 loyer\n").exits(2).says("UTF-8");
    answering(&project, &GUIDED, "long ".repeat(4000)).exits(2).says("at most 16000 bytes");
    assert!(model.requests().is_empty());
    answering(&project, &GUIDED, UNIFORM).exits(1).says("no such model");
    assert!(!project.path("leases").exists());
}

#[test]
fn the_folder_is_checked_before_the_interview() {
    let model = ScriptedModel::start([good()]);
    let project = beside(&model);
    project.write("leases/notes.txt", "Mine.");
    project.write("leases/.env", "A=b");
    let run = answering(&project, &GUIDED, UNIFORM).exits(2).says("--force");
    assert!(!run.stderr.contains("What are"), "{}", run.stderr);
    project.run(&["init", "leases/notes.txt/x", "--force"]).exits(2).says("is not a folder");

    let run = answering(&project, &[&GUIDED[..], &["--force"]].concat(), UNIFORM).ok();
    assert!(!run.stdout.contains("cp .env.example"), "{}", run.stdout);
    assert_eq!(project.read("leases/notes.txt"), "Mine.");
}

#[test]
fn the_navigator_takes_its_roots_from_prompts_or_flags() {
    let check = |flags: &[&str], answers: &str, roots: Value| {
        let project = Project::empty();
        project.write("api/main.py", "");
        let run = answering(&project, &[&NAVIGATOR[..], flags].concat(), answers).ok();
        assert_eq!(parsed::<Value>(&project, "nav/reigner.yaml")["tools"]["fs"]["roots"], roots);
        parsed::<Config>(&project, "nav/reigner.yaml");
        assert_eq!(run.stderr.contains("is not a folder"), roots.get("gone").is_some(), "{}", run.stderr);
        run.prints(
            "└── .gitignore\n├── .env.example\n├── .gitignore\n├── README.md\n├── REIGNER.md\n└── reigner.yaml\n",
        );
    };
    let placeholders = json!({ "backend": "../backend", "frontend": "../frontend" });
    check(&[], "\n", placeholders.clone());
    check(&[], "", placeholders);
    check(
        &[],
        "my api\napi\n'../api'\napi\ngone\n~/no such: #1\n\n",
        json!({ "api": "../api", "gone": "~/no such: #1" }),
    );
    check(
        &["--root", "true=../api", "--root", "gone=a=b"],
        "unread\n",
        json!({ "true": "../api", "gone": "a=b" }),
    );

    let project = Project::empty();
    answering(&project, &NAVIGATOR, "api\n").exits(2).says("Path to 'api'");
    assert!(!project.path("nav").exists());
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_flags() {
    let project = Project::empty();
    project.write("script", project.run(&["completions", "bash"]).ok().stdout);
    let check = |before: &str, word: &str, expected: &str| {
        let script = format!(
            "source ./script; COMP_WORDS=({before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _reigner reigner {word} ${{COMP_WORDS[COMP_CWORD-1]}}; echo ${{COMPREPLY[@]}}"
        );
        let run = Run::of(Command::new("bash").args(["-c", &script]).current_dir(project.path("")));
        assert_eq!(run.ok().stdout.trim(), expected);
    };
    check("reigner", "ins", "inspect");
    check("reigner inspect", "ar", "artifacts");
    check("reigner init", "--gu", "--guided");
    project.run(&["completions", "zsh"]).ok().prints("#compdef reigner");
    project.run(&["completions", "csh"]).exits(2).says("bash");
}

#[test]
fn the_next_steps_say_when_an_ingest_sends_whole_documents() {
    let folder = Project::empty();
    let next = |name: &str, model: &str| {
        let run = folder.run(&["init", name, "--recipe", "document_qa", "--model", model]).ok();
        run.stdout + &run.stderr
    };
    assert!(next("paid", "openai:gpt-5.5").contains("sends the whole of each document to openai"));
    assert!(!next("free", "offline").contains("sends the whole"));
}
