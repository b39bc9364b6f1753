"""Real servers for state backends. Each yields a `backends.Served`, and leaves nothing running."""
