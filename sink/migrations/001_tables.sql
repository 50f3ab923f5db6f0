-- Every table keeps the newest row of each key, so a write can always be repeated.

CREATE TABLE IF NOT EXISTS stored_comments
(
    source      LowCardinality(String),
    thread_id   String,
    comment_id  String,
    parent_id   String,
    community   LowCardinality(String),
    author      String,
    url         String CODEC(ZSTD(1)),
    language    LowCardinality(String),
    text        String CODEC(ZSTD(1)),
    created_at  Nullable(DateTime64(3, 'UTC')),
    edited_at   Nullable(DateTime64(3, 'UTC')),
    read_at     Nullable(DateTime64(3, 'UTC')),
    expires_at  Nullable(DateTime64(3, 'UTC')),
    deleted     Bool,
    boilerplate Bool,
    revision    UInt64,
    -- A later read of the same revision wins, which renews or restores its text.
    precedence  UInt128 MATERIALIZED bitShiftLeft(toUInt128(revision), 64) + toUInt64(ifNull(toUnixTimestamp64Milli(read_at), 0))
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (source, thread_id, comment_id)
SETTINGS index_granularity = 1024;

-- Every deletion, for good. A row with a thread_id tells that thread's worker about it.
CREATE TABLE IF NOT EXISTS stored_erasures
(
    kind      Enum8('comment' = 1, 'author' = 2, 'thread' = 3),
    -- It came as a row of stored_comments, which hides the comment by itself.
    tombstone Bool,
    source    LowCardinality(String),
    key       String,
    thread_id String,
    noted_at  DateTime64(3, 'UTC') DEFAULT now64(3),
    INDEX recent noted_at TYPE minmax
)
ENGINE = ReplacingMergeTree
ORDER BY (kind, tombstone, source, key, thread_id);

CREATE TABLE IF NOT EXISTS stored_outcomes
(
    target             LowCardinality(String),
    detector_id        LowCardinality(String),
    definition         LowCardinality(String),
    source             LowCardinality(String),
    thread_id          String,
    comment_id         String,
    parent_id          String,
    community          LowCardinality(String),
    created_at         Nullable(DateTime64(3, 'UTC')),
    depth              UInt32,
    incomplete         Bool,
    version            UInt64,
    reads              UInt64,
    expired_turns      UInt8,
    state              Enum8('pending' = 1, 'unmatched' = 2, 'skipped' = 3, 'failed' = 4, 'judged' = 5),
    reason             LowCardinality(String),
    detector           LowCardinality(String),
    model              LowCardinality(String),
    stance             LowCardinality(String),
    p_favor            Float64,
    p_against          Float64,
    p_none             Float64,
    entropy            Float64,
    label_mass         Float64,
    clipped            Bool,
    reach              UInt8,
    fingerprint        UInt64,
    step_turns         Array(String),
    step_kept          Array(Bool),
    -- Three to a step: favor, against, none, as the model gave them.
    step_probabilities Array(Float64),
    decided_at         DateTime64(3, 'UTC'),
    precedence         UInt128 MATERIALIZED bitShiftLeft(toUInt128(version), 64) + reads * 8 + toUInt8(state)
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (target, detector_id, definition, source, thread_id, comment_id)
SETTINGS index_granularity = 2048;

-- Text that came from the comments earlier_id and reply_id, and goes with either.
CREATE TABLE IF NOT EXISTS stored_evidence
(
    source      LowCardinality(String),
    thread_id   String,
    comment_id  String,
    fingerprint UInt64,
    earlier_id  String,
    reply_id    String,
    link        String CODEC(ZSTD(1))
)
ENGINE = ReplacingMergeTree
ORDER BY (source, thread_id, comment_id, fingerprint, earlier_id);

-- A thread whose digest differs from its mark has comments that are not routed yet.
CREATE TABLE IF NOT EXISTS stored_marks
(
    detector_id LowCardinality(String),
    definition  LowCardinality(String),
    source      LowCardinality(String),
    thread_id   String,
    digest      UInt64
)
ENGINE = ReplacingMergeTree
ORDER BY (detector_id, definition, source, thread_id);

CREATE TABLE IF NOT EXISTS stored_usage
(
    detector_id       LowCardinality(String),
    definition        LowCardinality(String),
    write_id          UInt64,
    comments          UInt64,
    calls             UInt64,
    prompt_tokens     UInt64,
    completion_tokens UInt64,
    model_seconds     Float64,
    used_at           DateTime('UTC') DEFAULT now()
)
ENGINE = ReplacingMergeTree
ORDER BY (detector_id, definition, write_id);

-- Every definition and detector that a target has had. The last chosen is the one that views show.
CREATE TABLE IF NOT EXISTS stored_targets
(
    name        String,
    definition  String,
    detector_id String,
    spec        String,
    active      Bool,
    choice      UInt64
)
ENGINE = ReplacingMergeTree(choice)
ORDER BY (name, definition, detector_id);

-- Definitions and detectors that history has been judged with, whether or not the views show them.
CREATE TABLE IF NOT EXISTS stored_rescores
(
    name        String,
    definition  String,
    detector_id String,
    spec        String,
    rescored_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(rescored_at)
ORDER BY (name, definition, detector_id);

CREATE TABLE IF NOT EXISTS stored_detectors
(
    detector_id String,
    method      String,
    model       String,
    identity    String
)
ENGINE = ReplacingMergeTree
ORDER BY detector_id;

CREATE TABLE IF NOT EXISTS stored_checkpoints
(
    key      String,
    cursor   String,
    dropped  Map(String, UInt64),
    saved_at DateTime64(3, 'UTC') DEFAULT now64(3)
)
ENGINE = ReplacingMergeTree
ORDER BY key;

CREATE TABLE IF NOT EXISTS stored_health
(
    source      String,
    community   String,
    state       LowCardinality(String),
    reason      String,
    reported_at DateTime64(3, 'UTC') DEFAULT now64(3)
)
ENGINE = ReplacingMergeTree
ORDER BY (source, community);

CREATE TABLE IF NOT EXISTS stored_gaps
(
    source    String,
    community String,
    starts_at DateTime64(3, 'UTC'),
    ends_at   DateTime64(3, 'UTC'),
    reason    String
)
ENGINE = ReplacingMergeTree(ends_at)
ORDER BY (source, community, starts_at);

-- The oldest row is the key of the authors' hashes.
CREATE TABLE IF NOT EXISTS stored_author_keys
(
    created_at DateTime64(9, 'UTC') DEFAULT now64(9),
    key        String
)
ENGINE = ReplacingMergeTree
ORDER BY (created_at, key);
