-- What the daemon has done about a record, or has decided not to do. A write is noted before it is
-- sent, so one whose outcome is null was cut short.
CREATE TABLE repairs (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    finding_id text NOT NULL,
    -- The record, which may have findings of several kinds in turn.
    subject    text NOT NULL,
    at         timestamptz NOT NULL DEFAULT now(),
    outcome    text CHECK (outcome IN ('done', 'in_doubt', 'failed', 'stopped', 'deferred')),
    -- What was sent, and what that replaced.
    repair     json
);

CREATE INDEX repairs_by_finding ON repairs (finding_id, id);

-- Who left a finding's record as one of its events saw it.
CREATE TABLE attributions (
    finding_id text PRIMARY KEY REFERENCES findings ON DELETE CASCADE,
    event_id   bigint NOT NULL,
    -- When to ask the audit log; null once there is an answer.
    due_at     timestamptz,
    tries      integer NOT NULL DEFAULT 0,
    body       json NOT NULL DEFAULT '{}',
    -- The entry of the audit log that was last announced.
    announced  text
);

CREATE INDEX attributions_by_event ON attributions (event_id);
CREATE INDEX attributions_due ON attributions (due_at) WHERE due_at IS NOT NULL;
