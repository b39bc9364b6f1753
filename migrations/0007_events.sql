ALTER TABLE sources
    -- When an event or a record count last showed that it had changed. It is then read ahead of the others.
    ADD changed_at timestamptz,
    -- When an event last suggested that. It is then read in its turn, without waiting for the interval.
    ADD maybe_changed_at timestamptz,
    -- Where a state is, as events name it. For a pattern, the prefix of its states.
    ADD location text,
    -- For a zone, the record sets in its snapshot.
    ADD record_count integer,
    -- For a zone, when the last read that reused none of its details began.
    ADD details_read_at timestamptz,
    -- When an event last said that those had changed.
    ADD details_changed_at timestamptz;

-- The pauses merge a burst of events into a few reads.
CREATE OR REPLACE FUNCTION is_urgent(source sources) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT source.reads_asked > source.reads_served
        OR (source.confirm_at <= now() AND source.attempted_at < source.confirm_at) IS TRUE
        OR (source.changed_at <= now() AND source.attempted_at < least(source.changed_at, now() - interval '2s')) IS TRUE
$$;

-- A queue has a listener of its own, and is not polled.
CREATE OR REPLACE FUNCTION is_due(source sources, interval_seconds float8, config_age float8) RETURNS boolean LANGUAGE sql AS $$
    SELECT source.kind <> 'event_queue' AND (is_urgent(source)
        OR (source.error IS NOT NULL AND source.attempted_at < now() - make_interval(secs => config_age))
        OR source.attempted_at
            + least(make_interval(secs => interval_seconds * source.intervals * (1 + source.jitter)), 2 * source.period) <= now()
        OR (source.maybe_changed_at <= now() AND source.attempted_at < least(source.maybe_changed_at, now() - interval '5s'))
        OR greatest(source.attempted_at, source.finished_at) > clock_timestamp())
$$;

-- The names that are read on their own between two listings of their zone. A writer locks the source first.
CREATE TABLE name_reads (
    source     text NOT NULL REFERENCES sources ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    -- As in `sources`.
    changed_at timestamptz,
    confirm_at timestamptz,
    -- When the latest attempt began, and the latest that is in the snapshot.
    tried_at   timestamptz,
    read_at    timestamptz,
    PRIMARY KEY (source, name)
);

CREATE VIEW due_names AS
SELECT source, name, lane, least(wanted.changed_at, wanted.confirm_at) AS due_at
FROM name_reads
JOIN sources ON id = source
CROSS JOIN LATERAL (SELECT greatest(attempted_at, CASE WHEN tried_at <= clock_timestamp() THEN tried_at END) AS last) AS _
CROSS JOIN LATERAL (
    SELECT CASE WHEN last < name_reads.changed_at AND (tried_at BETWEEN now() - interval '2s' AND now()) IS NOT TRUE
                THEN name_reads.changed_at END AS changed_at,
           CASE WHEN last < name_reads.confirm_at THEN name_reads.confirm_at END AS confirm_at
) AS wanted
WHERE least(wanted.changed_at, wanted.confirm_at) <= now();

-- What the requests that cover many zones at once last showed of each.
CREATE TABLE zone_checks (
    source            text PRIMARY KEY,
    record_count      integer,
    -- When they were last seen to be as `zone_histories` has them. Null if they differed.
    settings_match_at timestamptz,
    tags_match_at     timestamptz
);

-- What recent events said was written. It holds no values, since they may be sensitive.
CREATE TABLE announced_changes (
    provider       text NOT NULL,
    -- The zone, and the three columns of the record, are empty if the event did not have them.
    zone           text COLLATE "C" NOT NULL,
    name           text COLLATE "C" NOT NULL,
    type           text COLLATE "C" NOT NULL,
    set_identifier text COLLATE "C" NOT NULL,
    event          text NOT NULL,
    at             timestamptz NOT NULL,
    -- As in `record_changes`.
    fingerprint    text,
    attribution    jsonb,
    received_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (zone, name, type, set_identifier, event)
);

-- The provider whose queue should have announced the change. Null once an event has, or if it has no queue.
ALTER TABLE record_changes ADD no_event_from text;
CREATE INDEX record_changes_unannounced ON record_changes (no_event_from, seen_at) WHERE no_event_from IS NOT NULL;

-- Who an event says made the change that the finding shows.
ALTER TABLE finding_documents ADD attribution jsonb;

-- The alert says that a finding has opened.
ALTER TABLE outbox ADD is_opening boolean NOT NULL DEFAULT false;
