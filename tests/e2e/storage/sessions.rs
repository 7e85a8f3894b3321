//! The trait `SessionLog`. Each [`open`] stands for a process, with connections of its own.

use std::io::ErrorKind;

use reigner_agent::Part;

use super::relay::{Link, Relay};
use super::{Backend, POSTGRES, open, variable};
use crate::project::Project;
use crate::serve::eventually;

on_both!(parts_are_kept_byte_for_byte, a_session_has_one_writer);

fn parts_are_kept_byte_for_byte(backend: Backend) {
    let project = backend.project();
    let store = open(&project).session_store();
    let log = store.log();
    let mut writer = log.lock("one").unwrap();
    writer.append(Part::Private, b"\0\xff\n").unwrap();
    writer.replace(Part::Meta, b"old").unwrap();
    assert_eq!(log.length("one").unwrap(), None, "only events make a session");
    assert!(log.ids().unwrap().is_empty());
    assert_eq!(log.read("one", Part::Events).unwrap_err().kind(), ErrorKind::NotFound);

    let long = vec![b'x'; 3 << 20];
    for line in [b"first\n".as_slice(), &long] {
        writer.append(Part::Events, line).unwrap();
    }
    writer.append(Part::Private, b"more\n").unwrap();
    writer.replace(Part::Meta, b"new").unwrap();
    assert_eq!(log.length("one").unwrap(), Some(6 + (3 << 20)));
    assert!(log.read("one", Part::Events).unwrap() == [b"first\n".as_slice(), &long].concat());
    assert_eq!(log.read("one", Part::Private).unwrap(), b"\0\xff\nmore\n");
    assert_eq!(log.read("one", Part::Meta).unwrap(), b"new");

    writer.replace(Part::Events, b"a\n").unwrap();
    writer.append(Part::Events, b"b\n").unwrap();
    log.lock("empty").unwrap().replace(Part::Events, b"").unwrap();
    let ids = ["one", "none", "empty"].map(String::from);
    let lengths: Vec<_> = log.lengths(&ids).unwrap().into_iter().map(Result::unwrap).collect();
    assert_eq!(lengths, [Some(4), None, Some(0)]);
    let events: Vec<_> = log.read_each(&ids, Part::Events).unwrap().into_iter().map(Result::ok).collect();
    assert_eq!(events, [Some(b"a\nb\n".to_vec()), None, Some(Vec::new())]);
    assert!(open(&backend.project()).session_store().log().ids().unwrap().is_empty(), "projects are apart");

    writer.delete().unwrap();
    assert_eq!(log.ids().unwrap(), ["empty"]);
    for part in [Part::Events, Part::Private, Part::Meta] {
        assert_eq!(log.read("one", part).unwrap_err().kind(), ErrorKind::NotFound);
    }
}

fn a_session_has_one_writer(backend: Backend) {
    let project = backend.project();
    let [here, there] = [(); 2].map(|()| open(&project).session_store());
    // Twice as many as PostgreSQL allows connections.
    let ids: Vec<String> = (0..200).map(|number| format!("s{number}")).collect();
    let mut writers: Vec<_> = ids.iter().map(|id| here.log().lock(id).unwrap()).collect();
    for store in [&here, &there] {
        assert!(ids.iter().all(|id| store.log().lock(id).unwrap_err().kind() == ErrorKind::WouldBlock));
    }
    writers.truncate(1);
    assert_eq!(there.log().lock("s0").unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(ids[1..].iter().all(|id| there.log().lock(id).is_ok()));
}

/// `project` in this process, with PostgreSQL behind `relay`.
fn open_through(project: &Project, relay: &Relay) -> reigner::Project {
    project.write(".env", format!("RELAYED_URL='{}'\n", relay.url));
    project.write("relayed.yaml", project.read("reigner.yaml").replace(POSTGRES, "RELAYED_URL"));
    reigner::Project::open(project.path("relayed.yaml")).unwrap()
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_writer_that_lost_its_lock_writes_no_more() {
    let project = Backend::Cluster.project();
    let relay = Relay::to(&variable(POSTGRES));
    let cut_off = open_through(&project, &relay).session_store();
    let other = open(&project).session_store();
    let mut stale = cut_off.log().lock("one").unwrap();
    stale.append(Part::Events, b"before\n").unwrap();

    relay.set(Link::Down);
    eventually(|| stale.is_lost() && other.log().lock("one").is_ok());
    relay.set(Link::Up);
    // Not even once its own process holds the lock again.
    cut_off.log().lock("one").unwrap().append(Part::Events, b"after\n").unwrap();
    let mut writer = cut_off.log().lock("one").unwrap();
    for result in [stale.append(Part::Events, b"crossed\n"), stale.replace(Part::Events, b""), stale.delete()]
    {
        assert!(result.unwrap_err().to_string().starts_with("PostgreSQL at "));
    }
    assert_eq!(other.log().lock("one").unwrap_err().kind(), ErrorKind::WouldBlock);
    writer.append(Part::Events, b"last\n").unwrap();
    assert_eq!(other.log().read("one", Part::Events).unwrap(), b"before\nafter\nlast\n");
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn a_conversation_outlasts_an_outage_unless_it_went_on_elsewhere() {
    let project = Backend::Cluster.project();
    let relay = Relay::to(&variable(POSTGRES));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let cut_off = open_through(&project, &relay);
    let mut session = runtime.block_on(reigner::Harness::new(&cut_off)).unwrap().session().unwrap();
    let id = session.id().to_owned();
    let other = open(&project).session_store();
    runtime.block_on(session.run("First?")).unwrap();
    relay.set(Link::Down);
    eventually(|| other.log().lock(&id).is_ok());
    let error = runtime.block_on(session.run("Lost?")).unwrap_err();
    assert!(matches!(&error, reigner::Error::Unavailable(it) if it.contains("PostgreSQL at ")), "{error}");
    relay.set(Link::Up);
    runtime.block_on(session.run("Second?")).unwrap();
    assert_eq!(other.read(&id).unwrap().meta().round_count, 2);

    relay.set(Link::Down);
    eventually(|| other.log().lock(&id).is_ok());
    relay.set(Link::Up);
    project.run(&["chat", "--print", "Third?", "--session", &id]).ok();
    assert!(runtime.block_on(session.run("Crossed?")).unwrap_err().to_string().contains("Resume it"));
    assert_eq!(other.read(&id).unwrap().meta().round_count, 3);
}
