-- The store's first format. `PRAGMA user_version` counts the steps applied from `FORMATS` in src/store/mod.rs.
-- A released step never changes: a later format is a new step.
--
-- Instants are whole seconds since 1970 in UTC. A `uid` is a random 16-byte UUID, unique across sites.

CREATE TABLE desk (
    one          INTEGER PRIMARY KEY CHECK (one = 1),
    kiosk        BLOB NOT NULL,
    operator_pin TEXT,                       -- Argon2id, as a PHC string
    -- Seconds that the kiosk has seen pass, and the clock when it last looked. A leap of the clock adds nothing.
    service      INTEGER NOT NULL DEFAULT 0,
    service_at   INTEGER
) STRICT;

CREATE TABLE people (
    id           TEXT PRIMARY KEY,
    uid          BLOB NOT NULL UNIQUE,       -- names a person where the id must not stay, such as after erasure
    name         TEXT NOT NULL,
    active       INTEGER NOT NULL DEFAULT 1,
    pin          TEXT,                       -- Argon2id, as a PHC string
    added_at     INTEGER NOT NULL,
    -- When a hand or finger was last enrolled or recognised, by the clock and by `desk.service`.
    used_at      INTEGER NOT NULL,
    used_service INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX people_by_folded_id ON people (id COLLATE NOCASE);

CREATE TABLE notices (
    number INTEGER PRIMARY KEY,
    text   TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE consents (
    uid          BLOB PRIMARY KEY,
    person       TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    notice       INTEGER NOT NULL REFERENCES notices,
    given_at     INTEGER NOT NULL,
    withdrawn_at INTEGER
) STRICT;
CREATE INDEX consents_by_person ON consents (person);

-- Wrong tries in a row at the operator's PIN (no person), a person's PIN or a person's finger.
CREATE TABLE tries (
    gate     TEXT NOT NULL,
    person   TEXT REFERENCES people ON DELETE CASCADE,
    failures INTEGER NOT NULL,
    last_at  INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX tries_by_gate ON tries (person, gate);

-- A punch keeps its time and direction for good. A correction voids it and adds another.
CREATE TABLE punches (
    number      INTEGER PRIMARY KEY AUTOINCREMENT, -- the order of recording
    uid         BLOB NOT NULL,
    kiosk       BLOB NOT NULL,
    person      TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    at          INTEGER NOT NULL,
    place       INTEGER NOT NULL,            -- orders a person's punches: `at` in milliseconds, or later to keep order
    direction   TEXT NOT NULL,               -- in, out
    method      TEXT NOT NULL,               -- hand, finger, pin, operator
    typed       INTEGER NOT NULL,            -- the time was typed, not read from the clock
    scripted    INTEGER NOT NULL,
    clock_jump  INTEGER NOT NULL,
    reason      TEXT,
    replaces    BLOB,                        -- the uid of the punch that this one corrects
    void_reason TEXT                         -- set once the punch no longer counts
) STRICT;
CREATE INDEX punches_by_person ON punches (person, place);
CREATE INDEX punches_by_time ON punches (at);

-- The punches that count, paired as they are recorded. Each is in exactly one shift.
CREATE TABLE shifts (
    start     INTEGER NOT NULL,              -- `place` of the first punch
    first     INTEGER NOT NULL,              -- `number` of the in, or of an out that has none
    second    INTEGER,                       -- `number` of the out that closes it
    person    TEXT NOT NULL,
    minutes   INTEGER,
    unsettled INTEGER NOT NULL,              -- unpaired, or touched by a clock jump
    PRIMARY KEY (start, first)
) STRICT, WITHOUT ROWID;
CREATE INDEX unsettled_shifts ON shifts (start) WHERE unsettled;

CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    uid    BLOB NOT NULL,
    at     INTEGER NOT NULL,
    actor  TEXT NOT NULL,                    -- command, screen, script
    action TEXT NOT NULL,
    person TEXT REFERENCES people ON DELETE SET NULL,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_person ON audit (person);

-- Which site key seals this store. One row, written when the key is first needed.
CREATE TABLE site (
    only     INTEGER PRIMARY KEY CHECK (only = 1),
    id       BLOB NOT NULL,                  -- random; the same in every backup of this site
    key_id   BLOB NOT NULL,                  -- names the site key without giving it away
    secrets  BLOB NOT NULL,                  -- what outlives a rotation, sealed under the site key
    recovery BLOB NOT NULL,                  -- the site key, sealed to the recovery key
    epoch    INTEGER NOT NULL                -- changes when a running kiosk must read every template again
) STRICT;

CREATE TABLE templates (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT, -- new with each content, so a kiosk reads only what changed
    id         BLOB NOT NULL UNIQUE,         -- a UUID
    kiosk      BLOB,                         -- where it was enrolled
    person     TEXT NOT NULL REFERENCES people (id),
    kind       TEXT NOT NULL,                -- hand, finger
    format     INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    reissue    INTEGER NOT NULL DEFAULT 0,
    sealed     BLOB NOT NULL
) STRICT;
CREATE INDEX templates_by_person ON templates (person, kind);

-- Random-looking marks of what was revoked, replaced or erased, so that none of it comes back. They name nobody.
CREATE TABLE retired (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    mark   BLOB NOT NULL UNIQUE,
    purged INTEGER NOT NULL DEFAULT 0        -- 1 once the file, its WAL and the kiosk's backups are clean of it
) STRICT;
