ALTER TABLE sources
    -- How many poll intervals pass between two reads.
    ADD intervals integer NOT NULL DEFAULT 1,
    -- For a zone, when the last read that got its records began.
    ADD records_read_at timestamptz;

CREATE OR REPLACE FUNCTION is_due(source sources, interval_seconds float8, config_age float8) RETURNS boolean LANGUAGE sql AS $$
    SELECT is_urgent(source)
        OR (source.error IS NOT NULL AND source.attempted_at < now() - make_interval(secs => config_age))
        OR source.attempted_at
           + least(make_interval(secs => interval_seconds * source.intervals * (1 + source.jitter)), 2 * source.period) <= now()
        OR source.finished_at > clock_timestamp()
$$;

-- These are null in a row that an earlier version wrote.
ALTER TABLE zones ADD account text, ADD coverage json;
ALTER TABLE certificates ADD account text, ADD domains text[], ADD owned_by_service boolean;

-- Each zone whose records have been read. It outlives its source, so that a deleted zone can be rebuilt.
CREATE TABLE zone_histories (
    id           text COLLATE "C" PRIMARY KEY,
    name         text COLLATE "C" NOT NULL,
    source       text NOT NULL UNIQUE,
    -- Of the snapshot that `live_records` agrees with.
    content_hash text NOT NULL,
    details      jsonb NOT NULL,
    -- Nothing is known of the time before this.
    since        timestamptz NOT NULL,
    -- `sources.records_read_at`, as it was when the source was last removed.
    last_read_at timestamptz NOT NULL,
    deleted_at   timestamptz
);
CREATE INDEX zone_histories_by_name ON zone_histories (name);

CREATE FUNCTION keep_last_read() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE zone_histories SET last_read_at = OLD.records_read_at WHERE source = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_last_read AFTER DELETE ON sources
    FOR EACH ROW WHEN (OLD.records_read_at IS NOT NULL) EXECUTE FUNCTION keep_last_read();

-- The record sets as they were last read. Undoing the later changes gives those of an earlier time.
CREATE TABLE live_records (
    zone           text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    type           text COLLATE "C" NOT NULL,
    set_identifier text COLLATE "C" NOT NULL,
    -- Of the key and the data, concealed values included.
    digest         text NOT NULL,
    data           jsonb NOT NULL,
    -- The host names that it points at, or null if there are none.
    targets        text[],
    PRIMARY KEY (zone, name, type, set_identifier)
);
CREATE INDEX live_records_by_target ON live_records USING gin (targets) WHERE targets IS NOT NULL;

CREATE TABLE record_changes (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    zone           text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    type           text COLLATE "C" NOT NULL,
    set_identifier text COLLATE "C" NOT NULL,
    before         jsonb,
    after          jsonb,
    -- It happened between these two times.
    not_before     timestamptz NOT NULL,
    seen_at        timestamptz NOT NULL,
    -- More than one if several were merged.
    changes        integer NOT NULL DEFAULT 1,
    -- What `after` means, however it is spelled. Empty for a deletion.
    fingerprint    text NOT NULL,
    -- The state and the address of the resource that changed with it.
    changed_with   jsonb,
    attribution    jsonb
);
CREATE INDEX record_changes_by_record ON record_changes (zone, name, type, set_identifier, id);
CREATE INDEX record_changes_by_zone ON record_changes (zone, id);
CREATE INDEX record_changes_by_time ON record_changes (seen_at);

-- The latest change to what a state declares for each record, kept until its zone has been read.
CREATE TABLE declaration_changes (
    zone           text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    type           text COLLATE "C" NOT NULL,
    set_identifier text COLLATE "C" NOT NULL,
    fingerprint    text NOT NULL,
    declarer       jsonb NOT NULL,
    seen_at        timestamptz NOT NULL,
    PRIMARY KEY (zone, name, type, set_identifier)
);

-- The record sets whose values some state marks as sensitive, in whatever zone.
CREATE TABLE sensitive_records (
    name text COLLATE "C" NOT NULL,
    type text COLLATE "C" NOT NULL,
    PRIMARY KEY (name, type)
);

CREATE FUNCTION concealed(data jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT (data - 'values' - 'alias' - 'routing') || '{"concealed": true}'
$$;
