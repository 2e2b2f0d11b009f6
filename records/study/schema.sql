-- Format 1 of a study. docs/study.md explains each table.

CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    birth_year INTEGER,
    sex TEXT,
    group_name TEXT
);

CREATE TABLE visits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    subject INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE,
    started_at TEXT NOT NULL,
    notes TEXT NOT NULL DEFAULT '{}',
    -- Names the visit's rescued files, which are written when the study cannot log them.
    token TEXT NOT NULL DEFAULT (lower(hex(randomblob(8))))
);
CREATE INDEX visits_of_subject ON visits (subject);

CREATE TABLE calibrations (
    id INTEGER PRIMARY KEY,
    visit INTEGER NOT NULL REFERENCES visits ON DELETE CASCADE,
    recorded_at TEXT NOT NULL,
    model TEXT NOT NULL,
    validation TEXT NOT NULL,
    override TEXT
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    visit INTEGER NOT NULL REFERENCES visits ON DELETE CASCADE,
    protocol TEXT NOT NULL,
    setup TEXT NOT NULL,
    remaining_steps TEXT NOT NULL,
    -- The path of the source, if the run is an import.
    imported_from TEXT
);
CREATE INDEX runs_of_visit ON runs (visit);

CREATE TABLE trials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    -- A trial is born interrupted, so a crash leaves nothing to repair.
    status TEXT NOT NULL DEFAULT 'interrupted',
    interruption TEXT DEFAULT 'the program stopped',
    excluded TEXT,
    origin TEXT NOT NULL,
    label TEXT NOT NULL,
    stimulus_identity TEXT NOT NULL,
    exposure INTEGER,
    latency_s REAL,
    calibration INTEGER REFERENCES calibrations,
    conditions TEXT NOT NULL,
    version TEXT NOT NULL,
    -- Judged without the visit's other trials, as it was in the file that it came from.
    alone INTEGER NOT NULL DEFAULT FALSE,
    -- An imported trial's messages and whatever else of its recording is not an array.
    facts TEXT
);
CREATE INDEX trials_of_run ON trials (run);
CREATE INDEX trials_of_calibration ON trials (calibration);

-- At most one row: the norm that each trial is compared with.
CREATE TABLE chosen_norm (path TEXT NOT NULL);

CREATE TABLE layouts (
    id INTEGER PRIMARY KEY,
    dtype TEXT NOT NULL UNIQUE
);

CREATE TABLE batches (
    id INTEGER PRIMARY KEY,
    trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    stream TEXT NOT NULL,
    layout INTEGER NOT NULL REFERENCES layouts,
    content BLOB NOT NULL,
    -- The CRC-32 of the content.
    checksum INTEGER NOT NULL
);
CREATE INDEX batches_of_trial ON batches (trial, stream);

CREATE TRIGGER batches_are_final BEFORE UPDATE ON batches
BEGIN
    SELECT RAISE(ABORT, 'raw samples are never rewritten');
END;

-- What a trial is recognised by when it is imported again.
CREATE TABLE fingerprints (
    trial INTEGER PRIMARY KEY REFERENCES trials ON DELETE CASCADE,
    file TEXT,
    gaze TEXT,
    target TEXT NOT NULL
);
CREATE INDEX fingerprints_of_file ON fingerprints (file);
CREATE INDEX fingerprints_of_gaze ON fingerprints (gaze);

CREATE TABLE corrections (
    id INTEGER PRIMARY KEY,
    trial INTEGER NOT NULL REFERENCES trials ON DELETE CASCADE,
    made_at TEXT NOT NULL,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    label TEXT NOT NULL
);
CREATE INDEX corrections_of_trial ON corrections (trial);

CREATE TABLE results (
    trial INTEGER PRIMARY KEY REFERENCES trials ON DELETE CASCADE,
    verdict TEXT NOT NULL,
    -- The trials that the analysis saw, each with its corrections.
    basis TEXT NOT NULL,
    summary TEXT NOT NULL,
    curves BLOB NOT NULL
);

-- The backups, exports, reports and norms made from this study, and whose data each holds.
CREATE TABLE copies (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    path TEXT NOT NULL,
    made_at TEXT NOT NULL
);

CREATE TABLE copied_subjects (
    subject INTEGER NOT NULL REFERENCES subjects ON DELETE CASCADE,
    copy INTEGER NOT NULL REFERENCES copies,
    PRIMARY KEY (subject, copy)
) WITHOUT ROWID;

-- Has a row from a subject's deletion until the file is rewritten without their bytes.
CREATE TABLE unfinished_erasures (id INTEGER PRIMARY KEY);
