//! Who can read a session, and taking sessions or a document's words away.

use super::*;

#[cfg(unix)]
#[test]
fn sessions_are_for_their_owner_only_and_older_ones_become_so() {
    use std::os::unix::fs::PermissionsExt;
    let model = talker();
    let project = bare(&model);
    let everything = || contents(&project.path(STORE)).into_keys().chain([project.path(STORE)]);
    let open_to_others =
        || everything().filter(|path| path.metadata().unwrap().permissions().mode() & 0o077 != 0).count();
    let id = converse(&project, &["First?"]);
    data(&project, &["fork", &id]);
    assert_eq!(open_to_others(), 0);

    everything().for_each(|path| fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap());
    converse(&project, &["Another?"]);
    assert_eq!((everything().count(), open_to_others()), (10, 0));
}

#[test]
fn delete_takes_every_file_of_the_named_sessions_or_nothing() {
    let model = talker();
    let project = bare(&model);
    let [first, damaged] = ["First?", "Second?"].map(|question| converse(&project, &[question]));
    let fork = id_of(&data(&project, &["fork", &first]));
    fs::write(file(&project, &damaged, "jsonl"), "damage\n{}\n").unwrap();
    project.write(".reigner/history.jsonl", "\"First?\"\n\"Other?\"\n");
    let before = contents(&project.path(STORE));
    session(&project, &["delete", &first, "nothing"]).exits(2).says("not found");

    let held =
        fs::File::open(file(&project, &first, if cfg!(windows) { "lock" } else { "private" })).unwrap();
    held.lock().unwrap();
    session(&project, &["delete", &first]).exits(1).says("in use");
    held.unlock().unwrap();
    assert_eq!(contents(&project.path(STORE)), before);

    assert_eq!(
        data(&project, &["delete", &first[..12], &damaged, &first])["deleted"].as_array().unwrap().len(),
        2
    );
    assert!(contents(&project.path(STORE)).keys().all(|path| path.to_string_lossy().contains(&fork)));
    assert_eq!(project.read(".reigner/history.jsonl"), "\"Other?\"\n");
    resume(&project, &fork, "And then?").ok();
}
