-- The reason of a cascade's verdict is its route: why it came from GLAN or from TamGraph.

CREATE VIEW IF NOT EXISTS cascade_routes AS
SELECT
    source, community, thread_id, comment_id, created_at, target, stance,
    if(reason = 'sure', 'glan', 'tamgraph') AS judged_by, toString(reason) AS route, decided_at AS judged_at
FROM current_shown_outcomes
WHERE state = 'judged' AND reason != '';
