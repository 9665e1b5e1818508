"""SQLite, PostgreSQL and MySQL, each held to reading by its own means."""
