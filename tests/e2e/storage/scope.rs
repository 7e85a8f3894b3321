//! A scope, as a filter in OpenSearch's query, keeps the same documents as `Scope::contains` does on one machine.

use std::collections::BTreeSet;

use reigner_library::Scope;
use reigner_library::index::{
    Changes, Chunk, Commit, EntityKey, Filter, Result, Sink, Summary, Target, Totals,
};

use super::opensearch::index_of;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "", "/elsewhere/pay.md", "hr/pay.md", "HR/Pay.MD", "hr/old/pay.pdf", "hr2/pay.md", "hr.md", "a/hr/pay.md",
    "Löhne/é.md", "LÖHNE/É.md", "löhne/ü.md", "给/工资.md", "export.zip/inbox/pay.eml/pay.pdf", "export.zip",
    "a+b (1) [x].md", "a-b.md", "a,b.md", "a.b.md", "a*b.md", "a\\b.md", "a]b.md", "a^b.md", "a\nb.md", "!a.md",
    "a\"b@#&~<1-2>|$.md", "{a}.md",
];

#[rustfmt::skip]
const GLOBS: &[&str] = &[
    "hr", "hr/**", "hr/*.md", "**/hr/**", "**/pay.*", "**.pdf", "*.md", "hr?", "**", "*/*", "{hr,a}/**", "hr{,2}",
    "löhne", "Löhne/{é,ü}.md", "*/??.md", "给/*", "export.zip", "*.zip/**/*.eml", "a+b (1) [x].md", "a+b (?) *",
    "a[+-.]b.md", "a[!+-.]b.md", "a[*]b.md", "a[]^]b.md", "a[Z-^]b.md", "a?b.md", "[!a-h]*", "a\"b@#&~<1-2>|$.*",
    "{a}.md", "*secret*",
];

/// A document of one empty chunk for each of [`NAMES`].
struct Documents;

impl Changes for Documents {
    fn removed(&self) -> &[EntityKey] {
        &[]
    }

    fn added_count(&self) -> usize {
        NAMES.len()
    }

    fn write(&self, sink: Sink<'_>) -> Result<Commit> {
        let mut commit = Commit::default();
        for name in NAMES.iter().map(ToString::to_string) {
            let id = EntityKey::of(&name).first_chunk();
            let totals = Totals { entities: 1, chunks: 1, ..Totals::default() };
            commit.totals.merge(totals.clone());
            let summary = Some(Summary { id: name.clone(), name: name.clone(), stamp: 0, totals });
            sink(&Chunk { id, name, summary, ..Chunk::default() })?;
        }
        Ok(commit)
    }
}

/// Every kind that `--in`, a grid's row and the access rules make, and each joined with another.
fn scopes() -> Vec<Scope> {
    let mut scopes = Vec::new();
    for glob in GLOBS.iter().map(ToString::to_string) {
        let negated = Scope::new(&[format!("!{glob}")]);
        let globs = [glob];
        scopes.extend([negated, Scope::new(&globs), Scope::without(&globs, &[])].map(Result::unwrap));
    }
    for name in NAMES[2..].iter().map(ToString::to_string) {
        scopes
            .extend([Scope::new(&Scope::globs_for(&name)), Scope::without(&[], &[name])].map(Result::unwrap));
    }
    let joined = scopes.iter().zip(&scopes[7..]).step_by(2).map(|(first, second)| first.and(second));
    scopes.extend(Vec::from_iter(joined));
    // More than a query may have clauses, or an expression characters.
    let many = (0..1100).map(|number| format!("team {number}/**")).chain(["hr/**".to_owned()]);
    let linked = (0..70_000).map(|number| format!("link {number}")).chain(["a-b.md".to_owned()]);
    scopes.push(Scope::without(&Vec::from_iter(many), &Vec::from_iter(linked)).unwrap());
    scopes
}

#[test]
#[ignore = "needs servers: tests/cluster/run"]
fn every_kind_of_scope_keeps_the_same_documents() {
    let index = index_of(&format!("test-{}", uuid::Uuid::new_v4().simple()));
    let whole = index.update(Target::New, &Documents).unwrap();

    for scope in scopes() {
        let view = whole.within(&scope).unwrap();
        let found = view.entities(&Filter::default()).unwrap();
        let found = BTreeSet::from_iter(found.iter().map(|entity| entity.name.as_str()));
        let expected = BTreeSet::from_iter(NAMES.iter().copied().filter(|name| scope.contains(name)));
        assert_eq!(found, expected, "{:.300}", format!("{scope:?}"));
        assert_eq!(view.commit().totals.entities, expected.len() as u64);
    }
}
