"""The storage format. Format N is what the first N migrations make; one that has been released never changes."""

FORMAT_1 = """
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    parent TEXT,  -- for a sub-agent's conversation
    title TEXT NOT NULL,
    created REAL NOT NULL,
    updated REAL NOT NULL,
    length INTEGER NOT NULL,
    revision INTEGER NOT NULL  -- counts the saves, so that a process notices another's
) WITHOUT ROWID;
CREATE INDEX conversations_by_time ON conversations (parent, updated);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    position INTEGER,  -- NULL once it has been taken back
    time REAL NOT NULL,
    prompt TEXT,  -- what the user typed, for the prompt history
    body TEXT NOT NULL
);
CREATE INDEX messages_in_order ON messages (conversation, position);
CREATE INDEX prompts ON messages (id) WHERE prompt IS NOT NULL;
CREATE VIRTUAL TABLE message_words USING fts5 (words, content='', columnsize=0);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    kind TEXT NOT NULL,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    facts TEXT NOT NULL,
    data BLOB
);
CREATE INDEX notes_in_order ON notes (conversation, kind, position);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    conversation TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT,  -- NULL under --no-save, and once the conversation is deleted
    allowed_by TEXT NOT NULL,
    outcome TEXT NOT NULL,
    seconds REAL NOT NULL
);

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    text TEXT NOT NULL UNIQUE,
    model TEXT,  -- the one that made the vector
    vector BLOB
);
CREATE VIRTUAL TABLE memory_words USING fts5 (words, tokenize='porter unicode61');

CREATE TABLE entries (
    space TEXT NOT NULL,
    key TEXT NOT NULL,
    expires REAL,
    value TEXT NOT NULL,
    PRIMARY KEY (space, key)
);
CREATE INDEX entries_by_expiry ON entries (expires) WHERE expires IS NOT NULL;
"""

MIGRATIONS = [FORMAT_1]
