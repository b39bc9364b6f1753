-- The watched zones and certificates, as the latest evaluation saw them. It can rebuild both tables.
CREATE TABLE zones (
    id               text COLLATE "C" PRIMARY KEY,
    name             text COLLATE "C",
    provider         text NOT NULL,
    private          boolean,
    presence         text NOT NULL,
    -- The id of the source that it is read from.
    source           text NOT NULL,
    -- The resources that declare it, each with its state and address.
    owners           json NOT NULL,
    -- The states that manage it, or hold a record in it.
    states           text[] NOT NULL,
    declared_records bigint NOT NULL,
    live_records     bigint
);
-- Those without a name come last.
CREATE INDEX zones_by_name ON zones (coalesce(name, '~'), id);

CREATE TABLE certificates (
    id         text COLLATE "C" PRIMARY KEY,
    cloud_id   text NOT NULL,
    name       text,
    provider   text NOT NULL,
    presence   text NOT NULL,
    source     text NOT NULL,
    owners     json NOT NULL,
    status     text,
    expires_at timestamptz,
    in_use     boolean,
    renewal    text,
    health     text NOT NULL,
    -- For each domain, what it needs in order to be renewed.
    chains     json NOT NULL,
    findings   text[] NOT NULL
);
CREATE INDEX certificates_by_expiry ON certificates (coalesce(expires_at, 'infinity'), id);

-- Both used to be topics in `facts`. Those rows stay, since a replica of the version before still
-- serves them during a rolling upgrade. Postgres cannot read JSON with a NUL, so such a row waits
-- for the next evaluation.
INSERT INTO zones
SELECT zone.* FROM (SELECT body FROM facts WHERE topic = 'zones' AND strpos(body, '\u0000') = 0 OFFSET 0) AS old,
    json_populate_record(NULL::zones, body::json) AS zone
ON CONFLICT DO NOTHING;
INSERT INTO certificates
SELECT certificate.* FROM (SELECT body FROM facts WHERE topic = 'certificates' AND strpos(body, '\u0000') = 0 OFFSET 0) AS old,
    json_populate_record(NULL::certificates, body::json) AS certificate
ON CONFLICT DO NOTHING;

-- Each evaluation asks for the silences in force, and for the writes that were cut short.
CREATE INDEX silences_by_expiry ON silences (expires_at);
CREATE INDEX repairs_unfinished ON repairs (id) WHERE outcome IS NULL;
-- Each delivery finds its message by this.
CREATE INDEX outbox_by_batch ON outbox (destination, batch) WHERE batch IS NOT NULL;

-- Somebody has asked for a read, or a finding waits for one.
CREATE FUNCTION is_urgent(source sources) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT source.reads_asked > source.reads_served
        OR (source.confirm_at <= now() AND source.attempted_at < source.confirm_at) IS TRUE
$$;

-- A source that failed before the replica loaded its config, `config_age` seconds ago, is due at once.
-- When the interval has been raised, the last period limits the wait, or the snapshot would go stale.
CREATE FUNCTION is_due(source sources, interval_seconds float8, config_age float8) RETURNS boolean LANGUAGE sql AS $$
    SELECT is_urgent(source)
        OR (source.error IS NOT NULL AND source.attempted_at < now() - make_interval(secs => config_age))
        OR source.attempted_at + least(make_interval(secs => interval_seconds * (1 + source.jitter)), 2 * source.period) <= now()
        OR source.finished_at > clock_timestamp()
$$;
