-- The library: entities, raw files, and ingest's notes. Paths sort by their bytes, as they do in Rust.

CREATE TABLE reigner_libraries (
    project text PRIMARY KEY,
    -- A new random value with each change to an entity or to `unread`.
    revision text NOT NULL,
    -- The files that could not be read, in the JSON of a folder store's `.unread.json`.
    unread text NOT NULL DEFAULT ''
);

CREATE TABLE reigner_entities (
    project text NOT NULL,
    id text COLLATE "C" NOT NULL,
    -- A new random value with each version.
    stamp bigint NOT NULL,
    withdrawn boolean NOT NULL DEFAULT false,
    PRIMARY KEY (project, id)
);
CREATE INDEX ON reigner_entities (stamp);

CREATE TABLE reigner_entity_files (
    project text NOT NULL,
    id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (project, id, name),
    FOREIGN KEY (project, id) REFERENCES reigner_entities ON DELETE CASCADE
);

CREATE TABLE reigner_raw_files (
    project text NOT NULL,
    file text COLLATE "C" NOT NULL,
    sha256 text NOT NULL,
    size bigint NOT NULL,
    modified timestamptz NOT NULL,
    status text NOT NULL CHECK (status IN ('stored', 'waiting', 'removed')),
    PRIMARY KEY (project, file)
);
CREATE INDEX ON reigner_raw_files (project) WHERE status = 'waiting';

-- A raw file's bytes, in pieces, so that no statement is long however large the file is.
CREATE TABLE reigner_raw_pieces (
    project text NOT NULL,
    file text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (project, file, number),
    FOREIGN KEY (project, file) REFERENCES reigner_raw_files ON DELETE CASCADE
);

CREATE TABLE reigner_notes (
    project text NOT NULL,
    key text COLLATE "C" NOT NULL,
    note bytea NOT NULL,
    PRIMARY KEY (project, key)
);
