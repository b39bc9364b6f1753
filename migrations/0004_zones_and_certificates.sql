-- The watched zones and certificates, as the latest evaluation saw them. Any evaluation can rebuild both tables.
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

-- Schema 0003 kept both as topics in `facts`. During a rolling upgrade, a replica of that version
-- still serves those rows and may still be the one that evaluates, so the rows stay and its writes
-- are copied. A migration that deletes the rows must drop this trigger first.
CREATE FUNCTION copy_fact_to_its_table() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF coalesce(NEW.topic, OLD.topic) = 'zones' THEN
        DELETE FROM zones WHERE id IN (OLD.body::json ->> 'id', NEW.body::json ->> 'id');
        INSERT INTO zones SELECT * FROM json_populate_record(NULL::zones, NEW.body::json) WHERE TG_OP <> 'DELETE';
    ELSIF coalesce(NEW.topic, OLD.topic) = 'certificates' THEN
        DELETE FROM certificates WHERE id IN (OLD.body::json ->> 'id', NEW.body::json ->> 'id');
        INSERT INTO certificates SELECT * FROM json_populate_record(NULL::certificates, NEW.body::json) WHERE TG_OP <> 'DELETE';
    END IF;
    RETURN NULL;
EXCEPTION WHEN data_exception OR integrity_constraint_violation THEN
    -- Postgres cannot read JSON with a NUL. The evaluation must not fail for that.
    RETURN NULL;
END $$;
CREATE TRIGGER copy_fact_to_its_table AFTER INSERT OR UPDATE OR DELETE ON facts
    FOR EACH ROW EXECUTE FUNCTION copy_fact_to_its_table();
UPDATE facts SET body = body WHERE topic IN ('zones', 'certificates');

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
