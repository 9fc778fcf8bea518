"""From a file, script, bundled name or mapping to a checked scenario."""
