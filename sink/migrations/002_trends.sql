-- What trends need of each outcome, in the order that they read it. Numeric keys
-- and the day in the key make FINAL nearly free, which it is not on stored_outcomes.
CREATE TABLE IF NOT EXISTS stored_votes
(
    target      LowCardinality(String),
    detector_id LowCardinality(String),
    definition  LowCardinality(String),
    source      LowCardinality(String),
    community   LowCardinality(String),
    thread_id   String CODEC(ZSTD(1)),
    comment_id  String CODEC(ZSTD(1)),
    -- Unix time, or 0 if it is unknown.
    at          UInt32,
    -- 0 if the author is unknown.
    author_key  UInt64,
    revision    UInt64,
    version     UInt64 EPHEMERAL,
    reads       UInt64 EPHEMERAL,
    state       Enum8('pending' = 1, 'unmatched' = 2, 'skipped' = 3, 'failed' = 4, 'judged' = 5),
    reason      LowCardinality(String),
    incomplete  Bool,
    stance      Enum8('' = 0, 'favor' = 1, 'against' = 2, 'none' = 3),
    p_favor     Float32,
    p_against   Float32,
    decided_at  UInt32,
    series      UInt64 DEFAULT sipHash64(detector_id, definition),
    thread_key  UInt64 DEFAULT sipHash64(source, thread_id),
    comment_key UInt64 DEFAULT sipHash64(source, comment_id),
    precedence  UInt128 DEFAULT bitShiftLeft(toUInt128(version), 64) + reads * 8 + toUInt8(state)
)
ENGINE = ReplacingMergeTree(precedence)
ORDER BY (series, intDiv(at, 86400), thread_key, comment_key)
SETTINGS index_granularity = 2048;

-- When the last finished purge began.
CREATE TABLE IF NOT EXISTS stored_purges
(
    started_at DateTime64(3, 'UTC')
)
ENGINE = ReplacingMergeTree(started_at)
ORDER BY tuple();

-- One row for each comment drawn for an audit. It repeats its draw, so that one insert records both.
CREATE TABLE IF NOT EXISTS stored_samples
(
    target      String,
    item        String,
    source      String,
    thread_id   String,
    comment_id  String,
    at          UInt32,
    revision    UInt64,
    text_key    UInt32,
    -- When it was first judged, which says whether an earlier draw could have taken it.
    known_since DateTime64(3, 'UTC'),
    -- Items are labelled in this random order, so that any number of them is a random sample.
    position    UInt32,

    drawn_at    DateTime64(3, 'UTC'),
    definition  String,
    -- The draw took `drawn` of the `population` verdicts from `oldest` to `newest`,
    -- choosing among the `eligible` ones that no earlier draw had taken.
    oldest      UInt32,
    newest      UInt32,
    population  UInt64,
    eligible    UInt64,
    drawn       UInt32
)
ENGINE = ReplacingMergeTree
ORDER BY (target, item);

-- In this table and the next, an empty stance withdraws the row.
CREATE TABLE IF NOT EXISTS stored_labels
(
    item        String,
    coder       String,
    stance      Enum8('' = 0, 'favor' = 1, 'against' = 2, 'none' = 3),
    labelled_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(labelled_at)
ORDER BY (item, coder);

CREATE TABLE IF NOT EXISTS stored_overrules
(
    target       String,
    source       String,
    thread_id    String,
    comment_id   String,
    revision     UInt64,
    stance       Enum8('' = 0, 'favor' = 1, 'against' = 2, 'none' = 3),
    coder        String,
    overruled_at DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(overruled_at)
ORDER BY (target, source, comment_id);

-- The texts that a detector was fitted on, or that a definition has as examples.
CREATE TABLE IF NOT EXISTS stored_fitted
(
    -- A detector_id or a definition.
    owner    String,
    text_key UInt32
)
ENGINE = ReplacingMergeTree
ORDER BY (owner, text_key);

CREATE TABLE IF NOT EXISTS stored_alerts
(
    key       String,
    kind      LowCardinality(String),
    target    String,
    -- What a later alert of the kind is compared with: a source, or the version of a target's verdicts.
    subject   String,
    message   String,
    level     Float64,
    change    Float64,
    starts_at Nullable(DateTime64(3, 'UTC')),
    ends_at   Nullable(DateTime64(3, 'UTC')),
    -- JSON, with ids and counts only.
    threads   String,
    raised_at DateTime64(3, 'UTC')
)
ENGINE = ReplacingMergeTree
ORDER BY (key, raised_at);

-- A process claims an alert before it sends it, and marks it delivered afterwards.
CREATE TABLE IF NOT EXISTS stored_deliveries
(
    key       String,
    sender    String,
    delivered Bool,
    noted_at  DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = ReplacingMergeTree(noted_at)
ORDER BY (key, sender, delivered);

CREATE TABLE IF NOT EXISTS stored_replays
(
    -- A hash of the detector and the items.
    key         String,
    report      String,
    finished_at DateTime64(3, 'UTC') DEFAULT now64(3)
)
ENGINE = ReplacingMergeTree(finished_at)
ORDER BY key;
