CREATE SEQUENCE openings;

ALTER TABLE findings
    -- The labels of each state that it belongs to, as an array of objects. It is null in a row that an
    -- earlier version wrote, until the evaluator fills it in along with `search`.
    ADD label_sets jsonb,
    ADD caused_by text,
    -- When it last opened. `opening` gives the same order without ties.
    ADD opened_at timestamptz,
    ADD opening bigint;

UPDATE findings SET opened_at = latest.at, opening = latest.place
FROM (
    SELECT id, at, row_number() OVER (ORDER BY coalesce(at, first_seen), seq) AS place
    FROM findings, LATERAL (SELECT max(at) AS at FROM events WHERE finding_id = findings.id AND event = 'opened') AS _
) AS latest
WHERE findings.id = latest.id;
SELECT setval('openings', count(*) + 1) FROM findings;
ALTER TABLE findings ALTER opening SET DEFAULT nextval('openings'), ALTER opening SET NOT NULL;

CREATE UNIQUE INDEX findings_by_opening ON findings (opening);
CREATE INDEX findings_by_rank_and_opening ON findings (rank, opening) INCLUDE (seq);
CREATE INDEX findings_by_cause ON findings (caused_by) WHERE caused_by IS NOT NULL;
CREATE INDEX findings_to_index ON findings (seq) WHERE label_sets IS NULL;

-- How an open finding that is no longer seen is going to resolve.
ALTER TABLE finding_documents ADD resolving jsonb;

-- Those of the states that depend on it.
ALTER TABLE sources ADD label_sets jsonb NOT NULL DEFAULT '[]';

ALTER TABLE facts
    ADD label_sets jsonb NOT NULL DEFAULT '[]',
    -- The name of the record, and all the text that a search looks at, in lower case.
    ADD name text NOT NULL DEFAULT '',
    ADD search text NOT NULL DEFAULT '';

-- The messages that a destination edits and replies to as their findings change.
CREATE TABLE threads (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    destination text NOT NULL,
    -- The keys of the findings and troubles that it shows.
    keys        text[] NOT NULL,
    body        json NOT NULL,
    updated_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX threads_by_key ON threads USING gin (keys);

-- Whether any of the label sets passes a filter. A null filter passes everything.
CREATE FUNCTION has_labels(label_sets jsonb, filter text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT filter IS NULL OR label_sets @? filter::jsonpath
$$;

-- The states that a filter of labels selects.
CREATE FUNCTION states_with(filter text) RETURNS text[] LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT id FROM sources WHERE kind = 'state' AND has_labels(label_sets, filter))
$$;

-- Whether one of `states` is among a certificate's owners.
CREATE FUNCTION is_owned_by(owners json, states text[]) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT EXISTS (SELECT FROM json_array_elements(owners) AS owner WHERE owner ->> 'state' = ANY(states))
$$;
