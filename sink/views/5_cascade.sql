-- docs/glan.md describes the routes.

CREATE OR REPLACE VIEW cascade_routes AS
SELECT
    source, community, thread_id, comment_id, created_at, target,
    if(route = 'sure', 'glan', 'tamgraph') AS judged_by, route, decided_at AS judged_at
FROM current_shown_outcomes
WHERE route != '';
