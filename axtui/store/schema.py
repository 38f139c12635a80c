"""The store's format. Its version is the number of migrations applied; a released one never changes."""

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            directory TEXT NOT NULL,
            title TEXT NOT NULL,
            parent_id TEXT REFERENCES sessions ON DELETE CASCADE,
            created INTEGER NOT NULL,
            updated INTEGER NOT NULL
        )""",
        "CREATE INDEX sessions_by_directory ON sessions (directory, updated)",
        """CREATE TABLE messages (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            id TEXT NOT NULL UNIQUE,
            kind TEXT NOT NULL,
            reverted INTEGER NOT NULL DEFAULT 0,
            body BLOB NOT NULL
        )""",
        "CREATE INDEX messages_by_session ON messages (session_id, reverted, seq)",
        "CREATE INDEX messages_by_kind ON messages (session_id, reverted, kind, seq)",
        """CREATE TABLE queue (
            id TEXT PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            kind TEXT NOT NULL,
            status TEXT NOT NULL,
            position INTEGER,
            delivered INTEGER NOT NULL,
            payload BLOB NOT NULL,
            updated INTEGER NOT NULL
        )""",
        "CREATE INDEX queue_by_session ON queue (session_id, position)",
        """CREATE TABLE corrections (
            seq INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            body BLOB NOT NULL
        )""",
        """CREATE TABLE drafts (
            session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
            body BLOB NOT NULL
        )""",
        """CREATE TABLE records (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            scope TEXT NOT NULL,
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            body BLOB NOT NULL,
            UNIQUE (scope, kind, key)
        )""",
        "CREATE INDEX records_in_order ON records (scope, kind, seq)",
    ],
]
