"""Self-discovery: find which motor moves which sensor, by mutual information."""
