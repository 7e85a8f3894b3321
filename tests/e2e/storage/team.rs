//! The traits `Users` and `Record`, and plugins' state.

use std::io::ErrorKind;
use std::thread;

use chrono::{DateTime, TimeDelta, Utc};
use reigner_core::team::{Credential, RECORD_VERSION, Record, RecordEntry, Spent, User};
use serde_json::json;

use super::{Backend, elsewhere, open};
use crate::guests::component;

on_both!(credentials_come_and_go, the_record_is_kept_and_summed, a_budget_binds_every_process);

fn credential(user: &str, token: &str, hours: Option<i64>) -> Credential {
    let user = User { id: user.to_owned(), name: format!("Dr {user}"), groups: ["hr".to_owned()].into() };
    let created = Utc::now();
    let expires = hours.map(|hours| created + TimeDelta::hours(hours));
    Credential { digest: Credential::digest_of(token), user, created, expires }
}

pub fn entry(user: &str, ts: &str, runs: u64, cost_usd: f64) -> RecordEntry {
    let details = json!({ "question": "Nul \0, é and 🙂?", "documents": ["b.md", "a.md"] });
    RecordEntry {
        version: RECORD_VERSION,
        ts: ts.parse::<DateTime<Utc>>().unwrap(),
        user: user.to_owned(),
        action: "ask".to_owned(),
        runs,
        cost_usd,
        details: details.as_object().unwrap().clone(),
    }
}

pub fn entries(record: &dyn Record) -> Vec<RecordEntry> {
    let mut all = Vec::new();
    let mut keep = |entry| {
        all.push(entry);
        Ok(())
    };
    record.read(&mut keep).unwrap();
    all
}

fn credentials_come_and_go(backend: Backend) {
    let project = backend.project();
    let [users, other] = [(); 2].map(|()| open(&project).users());
    assert!(!other.is_in_use().unwrap());
    let zoe = credential("Zoë", "z", None);
    let ann = credential("ann", "a", None);
    let browser = credential("ann", "b", Some(1));
    let expired = credential("bob", "e", Some(-1));
    for credential in [&ann, &zoe, &browser, &expired] {
        users.add(credential).unwrap();
    }
    assert_eq!(other.add(&credential("ann", "second", None)).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(other.find(&ann.digest).unwrap().as_ref(), Some(&ann));
    assert_eq!(other.find(&expired.digest).unwrap(), None);
    assert_eq!(other.list().unwrap(), [zoe.clone(), ann.clone(), browser.clone()]);
    assert_eq!(open(&backend.project()).users().find(&ann.digest).unwrap(), None, "projects are apart");

    users.revoke(&zoe.digest).unwrap();
    users.revoke(&zoe.digest).unwrap();
    assert_eq!(["ann", "ann", "bob"].map(|id| users.remove(id).unwrap()), [true, false, false]);
    assert_eq!(other.find(&browser.digest).unwrap(), None);
    assert!(other.list().unwrap().is_empty() && other.is_in_use().unwrap());
    users.add(&ann).unwrap();
    users.reset().unwrap();
    assert!(other.list().unwrap().is_empty() && !other.is_in_use().unwrap());
}

fn the_record_is_kept_and_summed(backend: Backend) {
    let project = backend.project();
    let [record, other] = [(); 2].map(|()| open(&project).record());
    let written = [
        entry("ann", "2027-03-01T23:59:59.999999999Z", 1, 4.0),
        entry("ann", "2027-03-02T00:00:00Z", 2, 0.25),
        entry("bob", "2027-03-02T08:00:00Z", 1, 0.1),
        entry("ann", "2027-03-02T08:00:00Z", 0, 0.5),
        entry("ann", "2027-03-03T00:00:00Z", 1, 8.0),
    ];
    written.iter().for_each(|entry| record.append(entry).unwrap());
    assert_eq!(entries(&*other), written);
    let day = written[1].ts.date_naive();
    assert_eq!(other.spent("ann", day).unwrap(), Spent { runs: 2, cost_usd: 0.75 });
    assert_eq!(other.spent("cat", day).unwrap(), Spent::default());
    assert!(entries(&*open(&backend.project()).record()).is_empty(), "projects are apart");
}

fn a_budget_binds_every_process(backend: Backend) {
    let project = backend.project();
    let run = entry("ann", "2027-03-02T08:00:00Z", 1, 0.0);
    let try_often = || {
        let record = open(&project).record();
        let admits = |spent: Spent| {
            thread::yield_now();
            spent.runs < 15
        };
        (0..10).filter(|_| record.append_if(&run, &admits).unwrap()).count()
    };
    let admitted: usize = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(try_often)).map(|it| it.join().unwrap()).iter().sum()
    });
    assert_eq!(admitted, 15);
    assert_eq!(entries(&*open(&project).record()).len(), 15);
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_plugins_state_is_shared_and_moves_with_the_project() {
    let project = Backend::Files.project();
    project.configure("tools: { custom: [{ use: ./errand.wasm, grant: { state: true } }] }");
    project.write("errand.wasm", component("errand"));
    let act = |project: &crate::project::Project, verb, key: &str, value| {
        project.tool("act", json!({ "verb": verb, "a": key, "b": value })).ok().json()["result"].clone()
    };
    act(&project, "set", "old", "on files");
    let on_files = project.read("reigner.yaml");
    super::use_cluster(&project);
    project.run(&["storage", "push"]).ok();

    let other = elsewhere(&project);
    other.write("errand.wasm", component("errand"));
    assert_eq!(act(&other, "get", "old", ""), "on files");
    let keys = ["a", "b", "c"];
    let other = &other;
    thread::scope(|scope| {
        for key in keys {
            scope.spawn(move || act(other, "set", key, "shared"));
        }
    });
    assert!(!other.path(".reigner/plugin-state").exists());

    project.run(&["storage", "pull"]).ok();
    project.write("reigner.yaml", on_files);
    assert_eq!(keys.map(|key| act(&project, "get", key, "")), ["shared"; 3]);
}
