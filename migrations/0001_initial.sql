-- Documents are `json`, not `jsonb`, which refuses the \u0000 that a record's value may hold.

-- Who may do a job. Each write checks its token, so a stalled worker cannot write late.
CREATE TABLE leases (
    name       text PRIMARY KEY,
    token      bigint NOT NULL,
    expires_at timestamptz NOT NULL
);

-- The evaluator decides which rows exist; a collector fills in how each read went.
CREATE TABLE sources (
    id            text PRIMARY KEY,
    kind          text NOT NULL,
    collector     text NOT NULL,
    target        text NOT NULL,
    -- When the latest read began. Null makes the source due at once.
    attempted_at  timestamptz,
    error         text,
    last_success  timestamptz,
    -- The snapshot speaks for today only between these two, which a failed read clears.
    current_since timestamptz,
    current_until timestamptz,
    -- The time between the last two reads, which a request budget can stretch past the interval.
    period        interval,
    locked        boolean NOT NULL DEFAULT false,
    content_hash  text
);

-- Apart from `sources`, so that a read which changes nothing rewrites only a narrow row.
CREATE TABLE snapshots (
    source_id text PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    content   bytea NOT NULL
);

-- The latest evaluation. Once `valid_until` passes, nobody is watching, and the API says so.
CREATE TABLE evaluation (
    singleton   boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    as_of       timestamptz NOT NULL,
    valid_until timestamptz NOT NULL,
    complete    boolean NOT NULL
);

CREATE TABLE findings (
    id           text PRIMARY KEY,
    seq          bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    status       text NOT NULL CHECK (status IN ('pending', 'open', 'resolved')),
    kind         text NOT NULL,
    severity     text NOT NULL,
    body         json NOT NULL,
    evidence     json NOT NULL,
    confirmed    text,
    suspected_at timestamptz,
    stale        boolean NOT NULL,
    announced    text[] NOT NULL,
    first_seen   timestamptz NOT NULL,
    -- Up to date only once the finding is stale or resolved. Until then it is `evaluation.as_of`,
    -- so that a poll which changes nothing rewrites no finding.
    last_seen    timestamptz NOT NULL,
    -- Kept while a resolved finding is pending again, in case it clears without reopening.
    resolved_at  timestamptz,
    resolution   text
);

CREATE INDEX findings_by_status ON findings (status, seq);

CREATE TABLE events (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    finding_id text NOT NULL REFERENCES findings ON DELETE CASCADE,
    at         timestamptz NOT NULL,
    event      text NOT NULL,
    resolution text,
    body       json NOT NULL
);

CREATE INDEX events_by_finding ON events (finding_id, id);

-- Written with the change that it tells of, and deleted once delivered.
CREATE TABLE outbox (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    destination text NOT NULL,
    alert       json NOT NULL,
    created_at  timestamptz NOT NULL,
    -- Why the destination will never take it. Such a row is kept, and holds up no other.
    parked      text
);

CREATE INDEX outbox_waiting ON outbox (destination, id) WHERE parked IS NULL;
