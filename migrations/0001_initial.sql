-- Documents are `json`, not `jsonb`, which refuses the \u0000 that a record's value may hold.

-- Who may do a job. Each write checks its token, so a stalled worker cannot write late.
CREATE SEQUENCE lease_tokens;
CREATE TABLE leases (
    name        text PRIMARY KEY,
    token       bigint NOT NULL DEFAULT 0,
    acquired_at timestamptz NOT NULL DEFAULT '-infinity',
    expires_at  timestamptz NOT NULL DEFAULT '-infinity'
);

-- When each request budget next has room, whichever replica asks. Losing it costs nothing.
CREATE UNLOGGED TABLE budgets (
    name    text PRIMARY KEY,
    free_at timestamptz NOT NULL
);

-- The evaluator decides which rows exist; whoever holds the lease `read:ID` fills in how a read went.
CREATE TABLE sources (
    id             text PRIMARY KEY,
    kind           text NOT NULL,
    -- Sources that share a backend or a rate limit, of which only a few are read at a time.
    lane           text NOT NULL,
    target         text NOT NULL,
    added_at       timestamptz NOT NULL DEFAULT now(),
    -- Until the findings that came with it have been announced.
    new_since      timestamptz DEFAULT now(),
    -- It is due at once while more reads have been asked for than served.
    reads_asked    bigint NOT NULL DEFAULT 1,
    reads_served   bigint NOT NULL DEFAULT 0,
    -- When the latest read began and ended.
    attempted_at   timestamptz,
    finished_at    timestamptz,
    -- When the first read since then began, however often it has been cut short and begun again.
    unfinished_since timestamptz,
    -- The share of an interval that is added to the next wait, so that reads spread out.
    jitter         float8 NOT NULL DEFAULT 0,
    -- The time between the last two reads, which a request budget can stretch past the interval.
    period         interval,
    error          text,
    failing_since  timestamptz,
    last_success   timestamptz,
    -- The snapshot speaks for today only between these two, which a failed read clears.
    current_since  timestamptz,
    current_until  timestamptz,
    content_hash   text,
    memo           text NOT NULL DEFAULT '{}',
    lock_id        text,
    lock_holder    text,
    locked_since   timestamptz,
    -- Of the last state that was believed, and of the last that was read; null if it was empty.
    lineage        text,
    latest_lineage text,
    -- Why the last state that was read is not believed.
    doubt          text
);

-- Apart from `sources`, so that a read which changes nothing rewrites only a narrow row.
CREATE TABLE snapshots (
    source_id text PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    content   bytea NOT NULL,
    -- The last state that was believed, while there is a doubt.
    former    bytea
);

-- Each source as it stands at this moment.
CREATE VIEW source_conditions AS
SELECT id, kind, new_since, attempted_at, last_success, period, content_hash, doubt, lock_holder, locked_since,
       CASE WHEN current_until > now() THEN current_since END AS current_since,
       coalesce(
           error,
           doubt || ', but what it declared may still be live; restore the state, or retire it',
           CASE WHEN current_until IS NULL THEN 'not read yet'
                WHEN current_until <= now() THEN 'the next read is overdue' END
       ) AS problem,
       -- Waiting in a queue that moves is no outage.
       CASE WHEN failing_since IS NOT NULL THEN failing_since
            WHEN current_until > now() THEN NULL
            WHEN unfinished_since IS NOT NULL THEN greatest(current_until, unfinished_since)
            ELSE greatest(current_until, added_at, max(finished_at) OVER (PARTITION BY lane))
       END AS outage_since
FROM sources;

-- The latest evaluation. Once `valid_until` passes, nobody is watching, and the API says so.
CREATE TABLE evaluation (
    singleton   boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    as_of       timestamptz NOT NULL,
    valid_until timestamptz NOT NULL,
    complete    boolean NOT NULL
);

-- What lists filter, sort and count by. It is kept narrow so that they stay quick.
CREATE TABLE findings (
    id              text PRIMARY KEY,
    seq             bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    status          text NOT NULL CHECK (status IN ('pending', 'open', 'resolved')),
    kind            text NOT NULL,
    -- 0 critical, 1 warning, 2 info: ascending is the worst first.
    rank            smallint NOT NULL,
    provider        text NOT NULL,
    zone            text,
    zone_name       text,
    state           text,
    title           text COLLATE "C" NOT NULL,
    -- The title, the address and the values, in lower case.
    search          text COLLATE "C" NOT NULL,
    stale           boolean NOT NULL,
    flaps           integer NOT NULL,
    silenced_until  timestamptz,
    acknowledged_at timestamptz,
    acknowledged_by text,
    first_seen      timestamptz NOT NULL,
    -- Up to date only once the finding is stale, clearing or resolved. Until then it is null and
    -- stands for `evaluation.as_of`, so that a poll which changes nothing rewrites no finding.
    last_seen       timestamptz,
    -- Kept while a resolved finding is pending again, in case it clears without reopening.
    resolved_at     timestamptz,
    resolution      text
);

CREATE INDEX findings_by_status ON findings (status, seq);
CREATE INDEX findings_by_rank ON findings (rank, seq);
CREATE INDEX findings_by_title ON findings (title, seq) INCLUDE (status, rank, zone, zone_name);
CREATE INDEX findings_by_zone ON findings (zone, seq);
CREATE INDEX findings_by_first_seen ON findings (first_seen);
CREATE INDEX findings_by_acknowledgement ON findings (acknowledged_at);
CREATE INDEX findings_by_silence ON findings (silenced_until);

-- Not every server has the extension, or lets this user create it. A search is only slower then.
DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    CREATE INDEX findings_by_text ON findings USING gin (search gin_trgm_ops);
EXCEPTION WHEN OTHERS THEN
    RAISE WARNING 'searches for text will use no index: %', SQLERRM;
END $$;

-- How many findings share these values, so that a total need not visit each. Triggers keep it exact.
CREATE TABLE tallies (
    status    text NOT NULL,
    kind      text NOT NULL,
    rank      smallint NOT NULL,
    provider  text NOT NULL,
    zone      text,
    zone_name text,
    state     text,
    findings  bigint NOT NULL
);

-- As an array, in which nulls are equal.
CREATE UNIQUE INDEX tallies_key ON tallies (status, kind, rank, provider, (ARRAY[zone, zone_name, state]));

CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tallies
    SELECT status, kind, rank, provider, zone, zone_name, state, count(*) * TG_ARGV[0]::integer
    FROM touched GROUP BY status, kind, rank, provider, zone, zone_name, state
    ON CONFLICT (status, kind, rank, provider, (ARRAY[zone, zone_name, state]))
    DO UPDATE SET findings = tallies.findings + excluded.findings;
    DELETE FROM tallies WHERE findings = 0;
    RETURN NULL;
END $$;

CREATE TRIGGER tally_inserted AFTER INSERT ON findings REFERENCING NEW TABLE AS touched EXECUTE FUNCTION tally(1);
CREATE TRIGGER tally_updated AFTER UPDATE ON findings REFERENCING NEW TABLE AS touched EXECUTE FUNCTION tally(1);
CREATE TRIGGER tally_outdated AFTER UPDATE ON findings REFERENCING OLD TABLE AS touched EXECUTE FUNCTION tally('-1');
CREATE TRIGGER tally_deleted AFTER DELETE ON findings REFERENCING OLD TABLE AS touched EXECUTE FUNCTION tally('-1');

CREATE TABLE finding_documents (
    id             text PRIMARY KEY REFERENCES findings ON DELETE CASCADE,
    body           json NOT NULL,
    evidence       json NOT NULL,
    confirmed      text,
    suspected_at   timestamptz,
    clearing_since timestamptz,
    -- What each destination last heard.
    announced      jsonb NOT NULL
);

-- Writers take the lock `events` first, so that ids become visible in order and a feed misses none.
CREATE TABLE events (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    finding_id text NOT NULL REFERENCES findings ON DELETE CASCADE,
    at         timestamptz NOT NULL,
    event      text NOT NULL,
    resolution text,
    -- Who did it, where it was not zonedrift itself, and what they said.
    actor      text,
    note       text,
    body       json NOT NULL
);

CREATE INDEX events_by_finding ON events (finding_id, id);

-- The count of open findings at the end of each hour in which somebody was watching.
CREATE TABLE hourly_counts (
    hour        timestamptz PRIMARY KEY,
    critical    bigint NOT NULL,
    warning     bigint NOT NULL,
    info        bigint NOT NULL,
    complete    boolean NOT NULL,
    -- At any time in the hour. The others are as at its end.
    had_failure boolean NOT NULL
);

-- What the latest evaluation found besides findings. Each evaluation can rebuild all of it.
CREATE TABLE facts (
    topic    text NOT NULL,
    id       text COLLATE "C" NOT NULL,
    category text NOT NULL,
    body     text NOT NULL,
    PRIMARY KEY (topic, id)
);

CREATE TABLE troubles (
    kind      text NOT NULL,
    source    text NOT NULL,
    body      json NOT NULL,
    announced text[] NOT NULL,
    PRIMARY KEY (kind, source)
);

CREATE TABLE silences (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    matcher    json NOT NULL,
    comment    text NOT NULL,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL
);

-- Every write through the API or the dashboard.
CREATE TABLE actions (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at      timestamptz NOT NULL DEFAULT now(),
    actor   text NOT NULL,
    action  text NOT NULL,
    subject text NOT NULL
);

-- Written with the change that it tells of, and deleted once delivered.
CREATE TABLE outbox (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    destination text NOT NULL,
    alert       json NOT NULL,
    created_at  timestamptz NOT NULL,
    -- The message that it travels in, fixed before the first attempt so that a retry is the same one.
    batch       text,
    -- Why the destination will never take it. Such a row is kept, and holds up no other.
    parked      text
);

CREATE INDEX outbox_waiting ON outbox (destination, id) WHERE parked IS NULL;

-- How the last attempt to reach each destination went.
CREATE TABLE destinations (
    name         text PRIMARY KEY,
    last_success timestamptz,
    error        text,
    revoked      boolean NOT NULL DEFAULT false,
    -- Set by a failure, and cleared as an attempt begins, so that a successor knows how long to wait.
    retry_at     timestamptz
);
