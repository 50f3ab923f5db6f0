-- Views named current_* are the product's own. The others are documented in docs/sql.md.

CREATE VIEW IF NOT EXISTS current_comments AS
SELECT
    source, thread_id, comment_id, parent_id, community, language, boilerplate,
    created_at, edited_at, read_at, expires_at,
    c.deleted
        OR (source, comment_id) IN (SELECT source, key FROM stored_erasures WHERE kind = 'comment' AND NOT tombstone)
        OR (source, c.author) IN (SELECT source, key FROM stored_erasures WHERE kind = 'author') AS gone,
    NOT gone AND ifNull(expires_at <= now64(3), false) AS expired,
    if(gone OR expired, '', c.text) AS visible_text,
    if(gone, '', c.url) AS visible_url,
    if(gone, '', c.author) AS visible_author,
    -- stancestream.DeletedRevision
    if(gone, 288230376151711745, c.revision) AS current_revision
FROM stored_comments AS c FINAL
WHERE (source, thread_id) NOT IN (SELECT source, key FROM stored_erasures WHERE kind = 'thread');

CREATE VIEW IF NOT EXISTS current_targets AS
SELECT name, definition, detector_id, spec, active
FROM stored_targets
ORDER BY choice DESC, definition, detector_id
LIMIT 1 BY name;

CREATE VIEW IF NOT EXISTS current_outcomes AS
SELECT *
FROM stored_outcomes FINAL
WHERE (source, comment_id) NOT IN (SELECT source, key FROM stored_erasures WHERE kind = 'comment')
  AND (source, thread_id) NOT IN (SELECT source, key FROM stored_erasures WHERE kind = 'thread');

CREATE VIEW IF NOT EXISTS current_shown_outcomes AS
SELECT *
FROM current_outcomes
WHERE (target, detector_id, definition) IN (SELECT name, detector_id, definition FROM current_targets)
  AND state != 'unmatched';

CREATE VIEW IF NOT EXISTS comments AS
SELECT
    source, community, thread_id, comment_id, parent_id, created_at, edited_at,
    visible_text AS text, toBool(gone) AS deleted, toBool(c.expired) AS expired, visible_url AS url, language
FROM current_comments AS c;

CREATE VIEW IF NOT EXISTS all_stances AS
SELECT
    source, community, thread_id, comment_id, parent_id, created_at,
    target, stance, p_favor, p_against, p_none, entropy, depth, detector, model,
    arrayPopFront(step_turns) AS turns_visited,
    arrayFilter((turn, kept) -> kept, turns_visited, arrayPopFront(step_kept)) AS turns_kept,
    incomplete, clipped, label_mass, definition, detector_id, decided_at AS judged_at
FROM current_outcomes
WHERE state = 'judged';

CREATE VIEW IF NOT EXISTS stances AS
SELECT *
FROM all_stances
WHERE (target, detector_id, definition) IN (SELECT name, detector_id, definition FROM current_targets);

CREATE VIEW IF NOT EXISTS failures AS
SELECT source, community, thread_id, comment_id, parent_id, created_at, target, reason, detector, model, decided_at AS failed_at
FROM current_shown_outcomes
WHERE state = 'failed';

CREATE VIEW IF NOT EXISTS coverage AS
SELECT
    if(state = 'judged', 'incomplete', toString(state)) AS kind,
    toString(o.source) AS source, toString(o.community) AS community, toString(o.target) AS target,
    if(state = 'judged', 'an ancestor is missing or has expired', toString(o.reason)) AS reason,
    min(created_at) AS starts_at, max(created_at) AS ends_at, toNullable(count()) AS comments
FROM current_shown_outcomes AS o
WHERE state != 'judged' OR incomplete
GROUP BY kind, source, community, target, reason
UNION ALL
SELECT 'gap', source, community, '', reason, starts_at, ends_at, NULL
FROM stored_gaps FINAL
UNION ALL
SELECT toString(state), source, community, '', reason, NULL, reported_at, NULL
FROM stored_health FINAL
WHERE state IN ('parked', 'failing')
UNION ALL
SELECT 'not followed', '', '', name, 'a later run named other targets, so newer comments are not judged', NULL, NULL, NULL
FROM current_targets
WHERE NOT active
UNION ALL
SELECT 'dropped', key, '', '', reason, NULL, saved_at, rows
FROM stored_checkpoints FINAL
ARRAY JOIN mapKeys(dropped) AS reason, mapValues(dropped) AS rows;

CREATE VIEW IF NOT EXISTS stance_trend AS
SELECT
    toDateTime(dateTrunc({bucket:String}, at, timezone()), timezone()) AS bucket,
    countIf(state = 'judged') AS judged,
    countIf(stance = 'favor') AS favor,
    countIf(stance = 'against') AS against,
    countIf(stance = 'none') AS none,
    favor / nullIf(judged, 0) AS counted_favor_share,
    against / nullIf(judged, 0) AS counted_against_share,
    none / nullIf(judged, 0) AS counted_none_share,
    (favor - against) / nullIf(judged, 0) AS counted_net_stance,
    uniqExactIf(thread, state = 'judged') AS threads,
    countIf(state = 'pending') AS pending,
    countIf(state = 'skipped') AS skipped,
    countIf(state = 'failed') AS failed,
    countIf(state = 'judged' AND partial) AS incomplete,
    toBool(countIf(state = 'gap') > 0) AS gap
FROM
(
    SELECT created_at AS at, toString(o.state) AS state, stance, cityHash64(source, thread_id) AS thread, incomplete AS partial
    FROM current_shown_outcomes AS o
    WHERE target = {target:String}
    UNION ALL
    -- A point every quarter of an hour, so that a gap reaches each bucket that it touches in any time zone.
    SELECT least(starts_at + toIntervalSecond(offset), ends_at), 'gap', '', 0, false
    FROM stored_gaps AS g FINAL
    ARRAY JOIN range(0, toUInt64(greatest(dateDiff('second', starts_at, ends_at), 0)) + 900, 900) AS offset
    WHERE (g.source, lowerUTF8(g.community)) IN (
        SELECT DISTINCT source, arrayJoin(['', lowerUTF8(community)]) FROM stored_outcomes WHERE target = {target:String})
)
GROUP BY bucket
ORDER BY bucket;
