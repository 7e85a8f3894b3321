-- What servers share besides the library: sessions, users, the record and plugins' state.
-- JSON is kept as bytes, since jsonb would reorder its keys and refuse a NUL.

CREATE TABLE reigner_sessions (
    project text NOT NULL,
    id text COLLATE "C" NOT NULL,
    -- Of its events, in bytes. The session does not exist until this is set.
    length bigint,
    PRIMARY KEY (project, id)
);

-- A part of a session is its pieces, joined in order.
CREATE TABLE reigner_session_pieces (
    project text NOT NULL,
    id text COLLATE "C" NOT NULL,
    part text NOT NULL CHECK (part IN ('events', 'private', 'meta')),
    number bigint GENERATED ALWAYS AS IDENTITY,
    content bytea NOT NULL,
    PRIMARY KEY (project, id, part, number),
    FOREIGN KEY (project, id) REFERENCES reigner_sessions ON DELETE CASCADE
);

-- Steering and cancellations on their way to another server. A notification is too short to hold one.
CREATE UNLOGGED TABLE reigner_signals (
    token text PRIMARY KEY,
    project text NOT NULL,
    session text NOT NULL,
    signal bytea NOT NULL,
    sent timestamptz NOT NULL DEFAULT now()
);

-- The projects that have had a user. Their servers stay closed when the last one is removed.
CREATE TABLE reigner_teams (
    project text PRIMARY KEY
);

CREATE TABLE reigner_credentials (
    project text NOT NULL REFERENCES reigner_teams ON DELETE CASCADE,
    digest text NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    created timestamptz NOT NULL,
    expires timestamptz,
    credential bytea NOT NULL,
    PRIMARY KEY (project, digest)
);
CREATE UNIQUE INDEX ON reigner_credentials (project, user_id) WHERE expires IS NULL;

CREATE TABLE reigner_record (
    project text NOT NULL,
    ts timestamptz NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    user_id text NOT NULL,
    runs bigint NOT NULL,
    cost_usd double precision NOT NULL,
    entry bytea NOT NULL,
    PRIMARY KEY (project, ts, number)
);
CREATE INDEX ON reigner_record (project, user_id, ts);

CREATE TABLE reigner_plugin_state (
    project text NOT NULL,
    name text NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (project, name)
);

-- Tells this database from another, for those who remember what they copied to it.
CREATE TABLE reigner_identity AS SELECT gen_random_uuid()::text AS token;
