"""The tables of `config.toml`, one a module."""
