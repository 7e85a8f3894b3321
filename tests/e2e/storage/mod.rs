//! Where a project is kept. Each storage trait has one suite, which runs on files and on PostgreSQL and OpenSearch.
//! The tests that need those servers are marked as ignored. `tests/cluster/run` runs them.

/// Makes two tests of each `fn suite(backend: Backend)`: `suite::files` and `suite::cluster`.
macro_rules! on_both {
    ($($suite:ident),+ $(,)?) => {$(
        mod $suite {
            #[test]
            fn files() {
                super::$suite(crate::storage::Backend::Files);
            }

            #[test]
            #[ignore = "needs servers: tests/cluster/run"]
            fn cluster() {
                super::$suite(crate::storage::Backend::Cluster);
            }
        }
    )+};
}

mod commands;
mod index;
mod ingest;
mod opensearch;
mod relay;
mod scope;
mod servers;
mod sessions;
mod store;
mod team;
mod transfer;

use crate::project::Project;

/// The variables that `tests/cluster/servers` sets, and that a test project's `storage` block names.
const POSTGRES: &str = "TEST_POSTGRES_URL";
const OPENSEARCH: &str = "TEST_OPENSEARCH_URL";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Backend {
    Files,
    Cluster,
}

impl Backend {
    /// As [`Project::new`], kept here.
    fn project(self) -> Project {
        let project = Project::new();
        if self == Self::Cluster {
            use_cluster(&project);
        }
        project
    }
}

/// Adds the `storage` block, and a name that no other test's project has.
fn use_cluster(project: &Project) {
    // Fails here, with advice, if the servers were not started.
    variable(POSTGRES);
    project.configure(&format!("name: test-{}", uuid::Uuid::new_v4().simple()));
    project
        .configure(&format!("storage: {{ postgres_url_env: {POSTGRES}, opensearch_url_env: {OPENSEARCH} }}"));
}

/// The same project as another machine has it: its configuration, and none of its data.
fn elsewhere(project: &Project) -> Project {
    let other = Project::new();
    other.write("reigner.yaml", project.read("reigner.yaml"));
    other
}

/// The project in this process, for calling a trait directly.
fn open(project: &Project) -> reigner::Project {
    reigner::Project::open(project.path("reigner.yaml")).unwrap()
}

/// One of the variables that `tests/cluster/servers` sets.
fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set. Run tests/cluster/run"))
}
