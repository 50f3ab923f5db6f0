-- Views named current_* are the product's own. They hide versions and erasures from all the others.

CREATE OR REPLACE VIEW current_comments AS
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

CREATE OR REPLACE VIEW current_targets AS
SELECT name, definition, detector_id, spec, active
FROM stored_targets
ORDER BY choice DESC, definition, detector_id
LIMIT 1 BY name;

CREATE OR REPLACE VIEW current_outcomes AS
SELECT *
FROM stored_outcomes FINAL
WHERE (source, comment_id) NOT IN (SELECT source, key FROM stored_erasures WHERE kind = 'comment')
  AND (source, thread_id) NOT IN (SELECT source, key FROM stored_erasures WHERE kind = 'thread');

CREATE OR REPLACE VIEW current_shown_outcomes AS
SELECT *
FROM current_outcomes
WHERE (target, detector_id, definition) IN (SELECT name, detector_id, definition FROM current_targets)
  AND state != 'unmatched';

-- An edit of the comment ends its overrule.
CREATE OR REPLACE VIEW current_overrules AS
SELECT target, source, thread_id, comment_id, stance, coder, overruled_at
FROM stored_overrules FINAL
WHERE stance != '' AND (source, comment_id, revision) IN (
    SELECT source, comment_id, current_revision FROM current_comments
    WHERE (source, thread_id, comment_id) IN (SELECT source, thread_id, comment_id FROM stored_overrules));

CREATE OR REPLACE VIEW current_votes AS
SELECT *
FROM stored_votes FINAL
WHERE state != 'unmatched'
  AND comment_key NOT IN (SELECT sipHash64(source, key) FROM stored_erasures WHERE kind = 'comment')
  AND thread_key NOT IN (SELECT sipHash64(source, key) FROM stored_erasures WHERE kind = 'thread');

CREATE OR REPLACE VIEW current_fitted AS
SELECT t.name AS target, f.text_key AS text_key
FROM stored_fitted AS f
JOIN (SELECT name, arrayJoin([detector_id, definition]) AS owner FROM current_targets) AS t ON t.owner = f.owner;

-- The sampled comments whose labels may correct shares. The label is the coders' majority, or in a tie
-- the earliest. A draw counts once enough of it is labelled, or its first few labels would stand for all of it.
CREATE OR REPLACE VIEW current_labelled AS
SELECT s.*, l.label AS label, count() OVER (PARTITION BY s.target, s.drawn_at) AS labelled
FROM stored_samples AS s FINAL
JOIN (
    SELECT item, arraySort((given, at) -> at, groupArray(toInt8(stance)), groupArray(labelled_at)) AS answers,
        arraySort((given, place) -> (-countEqual(answers, given), place), answers, arrayEnumerate(answers))[1] AS label
    FROM stored_labels FINAL WHERE stance != '' GROUP BY item
) AS l ON l.item = s.item
WHERE (s.target, s.text_key) NOT IN (SELECT target, text_key FROM current_fitted)
QUALIFY labelled >= least(20, s.drawn / 2);
