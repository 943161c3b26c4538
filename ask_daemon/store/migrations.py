"""The schema, as numbered steps. Append only: a released step never changes."""

MIGRATIONS = (
    # 1: forms, asks and responses; what the inbox needs
    """
    CREATE TABLE forms (
        seq INTEGER PRIMARY KEY,
        body TEXT NOT NULL,
        arguments TEXT NOT NULL
    );
    CREATE TABLE asks (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        form_seq INTEGER NOT NULL REFERENCES forms,
        title TEXT NOT NULL,
        question_count INTEGER NOT NULL,
        dialect TEXT NOT NULL,
        agent_name TEXT NOT NULL,
        project TEXT,
        path TEXT,
        branch TEXT,
        verified INTEGER NOT NULL,
        status TEXT NOT NULL,
        created_at REAL NOT NULL,
        deadline REAL,
        typing_grace REAL,
        settled_at REAL,
        delivered_at REAL,
        surface TEXT NOT NULL,
        auto_open INTEGER NOT NULL,
        held INTEGER NOT NULL,
        shim TEXT,
        shim_pid INTEGER,
        call_key TEXT,
        fingerprint TEXT NOT NULL,
        rejoin_key TEXT,
        idempotency_key TEXT,
        filed INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX asks_by_form ON asks (form_seq);
    CREATE INDEX asks_by_status ON asks (status, seq);
    CREATE INDEX asks_by_agent ON asks (agent_name, seq);
    CREATE INDEX asks_by_project ON asks (project, seq);
    CREATE INDEX asks_by_deadline ON asks (deadline) WHERE status = 'open' AND deadline IS NOT NULL;
    CREATE INDEX asks_by_call ON asks (call_key) WHERE call_key IS NOT NULL;
    CREATE INDEX asks_to_rejoin ON asks (rejoin_key) WHERE delivered_at IS NULL AND held = 0;
    CREATE INDEX asks_by_idempotency ON asks (idempotency_key) WHERE idempotency_key IS NOT NULL;
    CREATE INDEX asks_to_file ON asks (seq) WHERE filed = 0 AND status != 'open';
    CREATE TABLE responses (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        form_seq INTEGER NOT NULL REFERENCES forms ON DELETE CASCADE,
        ask_seq INTEGER UNIQUE REFERENCES asks ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE INDEX responses_by_form ON responses (form_seq);
    CREATE TABLE drafts (
        ask_seq INTEGER PRIMARY KEY REFERENCES asks ON DELETE CASCADE,
        body TEXT NOT NULL,
        saved_at REAL NOT NULL
    );
    CREATE VIRTUAL TABLE search USING fts5 (words, tokenize = 'unicode61 remove_diacritics 2', prefix = '2 3');
    CREATE TABLE sign_in_codes (
        digest TEXT PRIMARY KEY,
        target TEXT NOT NULL,
        expires_at REAL NOT NULL
    );
    CREATE TABLE browsers (
        digest TEXT PRIMARY KEY,
        user_agent TEXT NOT NULL,
        created_at REAL NOT NULL
    );
    CREATE TABLE notes (
        name TEXT PRIMARY KEY,
        value TEXT NOT NULL
    );
    """,
    # 2: asks for other people, and what is sent to them
    """
    ALTER TABLE asks ADD COLUMN errand TEXT;
    ALTER TABLE asks ADD COLUMN next_turn REAL;
    CREATE INDEX asks_by_turn ON asks (next_turn) WHERE next_turn IS NOT NULL;
    CREATE TABLE outbox (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        medium TEXT NOT NULL,
        destination TEXT NOT NULL,
        label TEXT NOT NULL,
        topic TEXT NOT NULL,
        payload TEXT NOT NULL,
        trusted INTEGER NOT NULL,
        status TEXT NOT NULL,
        attempts INTEGER NOT NULL DEFAULT 0,
        error TEXT,
        created_at REAL NOT NULL,
        due_at REAL
    );
    CREATE INDEX outbox_by_status ON outbox (status, medium, due_at);
    CREATE INDEX outbox_by_topic ON outbox (topic);
    CREATE INDEX outbox_by_age ON outbox (created_at);
    CREATE TABLE mail_log (at REAL NOT NULL);
    CREATE TABLE mail_consents (
        address TEXT PRIMARY KEY,
        ask_id TEXT NOT NULL,
        allowed INTEGER NOT NULL
    );
    CREATE INDEX mail_consents_by_ask ON mail_consents (ask_id);
    """,
    # 3: channels, pushes to the owner, and failures that the owner has seen
    """
    CREATE TABLE channels (
        name TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        destination TEXT NOT NULL,
        secret TEXT,
        created_by TEXT NOT NULL,
        created_at REAL NOT NULL,
        sent_at REAL,
        failure TEXT,
        failed_at REAL
    );
    CREATE TABLE forwards (ask_seq INTEGER PRIMARY KEY REFERENCES asks ON DELETE CASCADE);
    ALTER TABLE outbox ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
    """,
    # 4: published forms. With no rowid, no table has an order that could be matched against another's.
    """
    CREATE TABLE published (
        slug TEXT PRIMARY KEY,
        agent TEXT NOT NULL,
        created_at REAL NOT NULL,
        closed INTEGER NOT NULL,
        version INTEGER NOT NULL,
        last_number INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
    CREATE TABLE form_versions (
        slug TEXT NOT NULL REFERENCES published ON DELETE CASCADE,
        version INTEGER NOT NULL,
        source TEXT NOT NULL,
        document TEXT NOT NULL,
        PRIMARY KEY (slug, version)
    ) WITHOUT ROWID;
    CREATE TABLE form_responses (
        slug TEXT NOT NULL REFERENCES published ON DELETE CASCADE,
        number INTEGER NOT NULL,
        id TEXT NOT NULL UNIQUE,
        version INTEGER NOT NULL,
        answers TEXT NOT NULL,
        context TEXT NOT NULL,
        submitted_at REAL,
        status TEXT NOT NULL,
        message TEXT,
        PRIMARY KEY (slug, number)
    ) WITHOUT ROWID;
    CREATE INDEX form_responses_by_time ON form_responses (slug, submitted_at);
    CREATE TABLE form_invitations (
        slug TEXT NOT NULL REFERENCES published ON DELETE CASCADE,
        address TEXT NOT NULL,
        id TEXT NOT NULL UNIQUE,
        answered INTEGER NOT NULL,
        revoked INTEGER NOT NULL,
        mail TEXT NOT NULL,
        error TEXT,
        message_id TEXT UNIQUE,
        PRIMARY KEY (slug, address)
    ) WITHOUT ROWID;
    CREATE TABLE form_failures (
        slug TEXT NOT NULL REFERENCES published ON DELETE CASCADE,
        label TEXT NOT NULL,
        error TEXT NOT NULL,
        count INTEGER NOT NULL,
        PRIMARY KEY (slug, label)
    ) WITHOUT ROWID;
    CREATE TABLE form_calls (
        key TEXT PRIMARY KEY,
        slug TEXT NOT NULL REFERENCES published ON DELETE CASCADE,
        result TEXT NOT NULL,
        day INTEGER NOT NULL
    ) WITHOUT ROWID;
    """,
    # 5: attachments, asking back, and earlier answers
    """
    ALTER TABLE asks ADD COLUMN takes_extras INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE asks ADD COLUMN converses INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE asks ADD COLUMN thread TEXT;
    CREATE TABLE attachments (
        id TEXT PRIMARY KEY,
        ask_seq INTEGER NOT NULL REFERENCES asks ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE INDEX attachments_by_ask ON attachments (ask_seq);
    CREATE TABLE precedents (
        key TEXT NOT NULL,
        ask_seq INTEGER NOT NULL REFERENCES asks ON DELETE CASCADE,
        answer TEXT NOT NULL,
        PRIMARY KEY (key, ask_seq)
    );
    CREATE INDEX precedents_by_ask ON precedents (ask_seq);
    """,
    # 6: refused addresses, which push carries an ask, and forms with links for the owner to pass on
    """
    CREATE TABLE mail_refusals (address TEXT PRIMARY KEY, at REAL NOT NULL);
    ALTER TABLE forwards ADD COLUMN topic TEXT;
    UPDATE forwards SET topic = (SELECT 'ask:' || id FROM asks WHERE seq = ask_seq);
    ALTER TABLE published ADD COLUMN offers_links INTEGER NOT NULL DEFAULT 0;
    """,
    # 7: leases, and which message shows which ask where
    """
    ALTER TABLE asks ADD COLUMN leased INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE shown (
        ask_seq INTEGER NOT NULL REFERENCES asks ON DELETE CASCADE,
        surface TEXT NOT NULL,
        delivery_id TEXT NOT NULL,
        message_id TEXT
    );
    CREATE INDEX shown_by_ask ON shown (ask_seq, surface);
    CREATE INDEX shown_by_delivery ON shown (delivery_id);
    INSERT INTO shown (ask_seq, surface, delivery_id)
        SELECT ask_seq, 'push', coalesce(outbox.id, '') FROM forwards
        LEFT JOIN outbox ON outbox.topic = forwards.topic AND medium = 'push';
    DROP TABLE forwards;
    """,
    # 8: the response that a message tells of
    """
    ALTER TABLE outbox ADD COLUMN response_id TEXT;
    UPDATE outbox SET response_id = json_extract(payload, '$.body.id') WHERE topic LIKE 'form:%';
    """,
    # 9: agents, and the person's messages to them
    """
    CREATE TABLE agents (id TEXT PRIMARY KEY, key TEXT NOT NULL UNIQUE, ended_at REAL, body TEXT NOT NULL);
    CREATE INDEX agents_by_end ON agents (ended_at);
    CREATE TABLE agent_messages (
        id TEXT NOT NULL,
        agent_id TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
        text TEXT NOT NULL,
        created_at REAL NOT NULL,
        status TEXT NOT NULL,
        error TEXT,
        key TEXT,
        listener TEXT
    );
    CREATE INDEX agent_messages_by_agent ON agent_messages (agent_id);
    ALTER TABLE asks ADD COLUMN agent_id TEXT;
    ALTER TABLE asks ADD COLUMN agent_title TEXT;
    ALTER TABLE asks ADD COLUMN host TEXT;
    CREATE INDEX asks_by_agent_id ON asks (agent_id) WHERE agent_id IS NOT NULL;
    """,
    # 10: what the agent was told, which submission settled an ask, and asks with text that the search index lacks
    """
    ALTER TABLE asks ADD COLUMN told INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE asks ADD COLUMN submission_key TEXT;
    CREATE TABLE to_reindex (ask_seq INTEGER PRIMARY KEY REFERENCES asks ON DELETE CASCADE);
    INSERT INTO to_reindex SELECT asks.seq FROM asks JOIN forms ON forms.seq = form_seq
        WHERE filed AND (instr(body, '"editable":"') OR instr(body, '"preview":"'));
    """,
    # 11: rules, and the calls that they allowed
    """
    CREATE TABLE rules (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        credential TEXT NOT NULL,
        host TEXT,
        project TEXT NOT NULL,
        agent_id TEXT,
        agent_title TEXT,
        pattern TEXT NOT NULL,
        reach TEXT NOT NULL,
        created_at REAL NOT NULL,
        uses INTEGER NOT NULL DEFAULT 0,
        last_used_at REAL
    );
    CREATE INDEX rules_by_pattern ON rules (project, pattern);
    CREATE TABLE rule_uses (
        rule_seq INTEGER NOT NULL REFERENCES rules ON DELETE CASCADE,
        ask_seq INTEGER NOT NULL REFERENCES asks ON DELETE CASCADE,
        PRIMARY KEY (rule_seq, ask_seq)
    ) WITHOUT ROWID;
    CREATE INDEX rule_uses_by_ask ON rule_uses (ask_seq);
    ALTER TABLE asks ADD COLUMN by_rule INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX asks_settled ON asks (seq) WHERE status != 'open' AND by_rule = 0;
    CREATE INDEX asks_settled_by_time ON asks (settled_at) WHERE status != 'open' AND by_rule = 0;
    """,
    # 12: askd's messages in chats, and the updates that it has handled
    """
    CREATE TABLE chat_posts (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        service TEXT NOT NULL,
        ask_id TEXT REFERENCES asks (id) ON DELETE CASCADE,
        told_agent_id TEXT,
        body TEXT NOT NULL,
        stale INTEGER NOT NULL DEFAULT 1,
        urgent INTEGER NOT NULL,
        created_at REAL NOT NULL
    );
    CREATE INDEX chat_posts_by_ask ON chat_posts (ask_id, created_at);
    CREATE INDEX chat_posts_by_agent ON chat_posts (told_agent_id) WHERE told_agent_id IS NOT NULL;
    CREATE INDEX chat_posts_stale ON chat_posts (service) WHERE stale = 1;
    CREATE TABLE chat_message_ids (
        service TEXT NOT NULL,
        message_id TEXT NOT NULL,
        post_id TEXT NOT NULL REFERENCES chat_posts (id) ON DELETE CASCADE,
        PRIMARY KEY (service, message_id)
    ) WITHOUT ROWID;
    CREATE INDEX chat_message_ids_by_post ON chat_message_ids (post_id);
    CREATE TABLE chat_updates (
        service TEXT NOT NULL,
        id TEXT NOT NULL,
        handled_at REAL NOT NULL,
        PRIMARY KEY (service, id)
    ) WITHOUT ROWID;
    CREATE INDEX chat_updates_by_time ON chat_updates (handled_at);
    """,
    # 13: the timeout that an ask's call gave
    """
    ALTER TABLE asks ADD COLUMN timeout_seconds REAL;
    UPDATE asks SET timeout_seconds = coalesce(round(deadline - created_at, 3), 0)
        WHERE status = 'open' AND typing_grace IS NULL;
    """,
    # 14: the credential that made each ask, and its name
    """
    ALTER TABLE asks ADD COLUMN credential TEXT NOT NULL DEFAULT 'agent';
    ALTER TABLE asks ADD COLUMN token_name TEXT;
    """,
    # 15: whether a message to an agent continued a held turn
    """
    ALTER TABLE agent_messages ADD COLUMN into_held_turn INTEGER NOT NULL DEFAULT 0;
    """,
)
