"""Robot profiles, one TOML file each."""
