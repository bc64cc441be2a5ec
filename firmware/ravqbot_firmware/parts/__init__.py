"""The drivers that we ship. Each is one file, with the same interface as a user's own: see docs/drivers.md."""
