-- A record's details can repeat its value.
CREATE OR REPLACE FUNCTION concealed(data jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT (data - 'values' - 'alias' - 'routing' - 'details') || '{"concealed": true}'
$$;
