{{/* Pieces that the parameterised views share. All take the parameter `target`. */}}

{{define "zone"}}if(getSetting('session_timezone') = '', 'UTC', timezone()){{end}}

{{/* The named parameter as Unix time. An empty one is 0. */}}
{{define "time" -}}
if({{parameter .}} = '', 0, toUInt32(toDateTime(if({{parameter .}} = '', '2000-01-01', {{parameter .}}), {{template "zone"}})))
{{- end}}

{{/* Whether `at` is in the period whose parameters have the given prefix. An undated comment is only in the unbounded one. */}}
{{define "within" -}}
(at >= greatest({{template "time" (print . "since")}}, {{parameter (print . "until")}} != '')
    AND at < if({{parameter (print . "until")}} = '', 4294967295, {{template "time" (print . "until")}}))
{{- end}}

{{define "series"}}assumeNotNull((SELECT any(sipHash64(detector_id, definition)) FROM current_targets WHERE name = {target:String})){{end}}

{{/* The target's shown votes. `shown` is the stance after any overrule: 1 for favor, 2 for against and 3 for none. */}}
{{define "votes" -}}
(
    WITH assumeNotNull((
        SELECT (arrayPushBack(groupArray(sipHash64(source, comment_id)), 0), arrayPushBack(groupArray(toInt8(stance)), toInt8(0)))
        FROM current_overrules WHERE target = {target:String})) AS overrules
    SELECT source, community, thread_id, at, author_key, thread_key, incomplete, state, p_favor, p_against,
        state = 'judged' AS judged, transform(comment_key, overrules.1, overrules.2, toInt8(stance)) * judged AS shown
    FROM current_votes WHERE series = {{template "series"}}
)
{{- end}}

{{/* The gaps of the sources and communities that the target has comments in. */}}
{{define "gaps" -}}
(
    SELECT toUInt32(starts_at) AS gap_start, toUInt32(greatest(starts_at, ends_at)) AS gap_end FROM stored_gaps FINAL
    WHERE (source, lowerUTF8(community)) IN (
        SELECT source, arrayJoin(['', lowerUTF8(community)]) FROM (
            SELECT source, community FROM stored_votes
            WHERE series = {{template "series"}} AND assumeNotNull((SELECT count() FROM stored_gaps)) > 0
            GROUP BY source, community))
)
{{- end}}

{{/*
The labelled comments that still have a verdict on the text that was drawn. The weight is the
inverse of a comment's chance of being labelled, in any of the draws that could have taken it.
*/}}
{{define "labelled" -}}
(
    SELECT s.item AS item, v.at AS at, v.community AS community, v.thread_key AS thread_key, s.label AS label, v.stance AS stance,
        toFloat64(v.p_favor) AS p_favor, toFloat64(v.p_against) AS p_against, s.weight AS weight
    FROM (
        SELECT at, community, thread_key, comment_key, revision, stance, p_favor, p_against FROM current_votes
        WHERE series = {{template "series"}} AND state = 'judged' AND (intDiv(at, 86400), thread_key, comment_key) IN (
            SELECT intDiv(at, 86400), sipHash64(source, thread_id), sipHash64(source, comment_id) FROM stored_samples WHERE target = {target:String})
    ) AS v
    JOIN (
        SELECT item, label, revision, sipHash64(source, comment_id) AS comment_key,
            1 / (1 - arrayProduct(arrayMap(draw -> 1 - draw.4 * (known_since <= draw.1 AND at BETWEEN draw.2 AND draw.3), draws))) AS weight
        FROM (SELECT *, groupUniqArray((drawn_at, oldest, newest, labelled / eligible)) OVER () AS draws FROM current_labelled WHERE target = {target:String})
    ) AS s ON s.comment_key = v.comment_key AND s.revision = v.revision
)
{{- end}}
