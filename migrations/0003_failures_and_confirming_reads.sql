-- For pruning in small batches. These take longest, so they come before anything that blocks reading.
CREATE INDEX events_by_age ON events (at) WHERE event <> 'opened';
CREATE INDEX events_opening ON events (finding_id, id) WHERE event = 'opened';
CREATE INDEX findings_by_resolution ON findings (resolved_at) WHERE status = 'resolved';

-- Jobs that end in an error. Whichever replica has tried one last writes its row.
CREATE TABLE failures (
    job       text PRIMARY KEY,
    error     text NOT NULL,
    -- How many have followed closely on one another.
    attempts  integer NOT NULL,
    failed_at timestamptz NOT NULL,
    -- Unless it has failed again by then, it is taken to work.
    until     timestamptz NOT NULL
);

ALTER TABLE sources
    -- A finding waits for a read that begins at this time or later.
    ADD confirm_at timestamptz,
    ADD lock_error text,
    -- The hash of a snapshot that could not be decoded, and when that was first noticed.
    ADD undecodable_hash text,
    ADD undecodable_since timestamptz;

-- For a replica that starts later, and so cannot have seen it.
ALTER TABLE evaluation ADD clock_jumped_at timestamptz;

-- These say when the row's other time was worked out, which shows if the clock is then set back.
ALTER TABLE budgets ADD booked_at timestamptz;
ALTER TABLE destinations ADD retry_set_at timestamptz;

-- A read that lies in the future was made before the clock was set back, and has no known age.
CREATE OR REPLACE VIEW source_conditions AS
SELECT id, kind, new_since, attempted_at, last_success, period,
       nullif(content_hash, undecodable_hash) AS content_hash, doubt, lock_holder, locked_since,
       CASE WHEN current_until > now() AND finished_at <= clock_timestamp() THEN current_since END AS current_since,
       coalesce(
           error,
           CASE WHEN content_hash = undecodable_hash
                THEN 'what was read is stored in a form that this version cannot decode; run one version on all replicas' END,
           doubt || ', but what it declared may still be live; restore the state, or retire it',
           CASE WHEN current_until IS NULL THEN 'not read yet'
                WHEN finished_at > clock_timestamp() THEN 'the database''s clock was set back after the last read'
                WHEN current_until <= now() THEN 'the next read is overdue' END
       ) AS problem,
       -- Waiting in a queue that moves is no outage.
       CASE WHEN failing_since IS NOT NULL THEN failing_since
            WHEN content_hash = undecodable_hash THEN undecodable_since
            WHEN current_until > now() THEN NULL
            WHEN unfinished_since IS NOT NULL THEN greatest(current_until, unfinished_since)
            ELSE greatest(current_until, added_at, max(finished_at) OVER (PARTITION BY lane))
       END AS outage_since
FROM sources;
