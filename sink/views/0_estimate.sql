{{/*
Counted and corrected shares with their margins, for each group. docs/trends.md gives the method.

x is a comment's (p_favor, p_against). An array of three follows the true stances favor, against
and none, and an array of four the measures: those three shares and the net stance.

least and greatest stand for AND and OR, which ClickHouse optimises by hashing the whole query for each operand.
*/}}
{{define "estimate" -}}
WITH
    1.96 AS z,
    -- Student's t at 97.5%, by its expansion in the degrees of freedom.
    df -> 1.96 + 2.372 / df + 2.823 / pow(df, 2) + 2.556 / pow(df, 3) + 1.59 / pow(df, 4) AS student,
    (u, v, uu, uv, vv) -> u * u * uu + 2 * u * v * uv + v * v * vv AS quadratic,
    -- The variance of the mean of u·x1 + v·x2 over `total` votes, from the threads' sums of squares.
    (u, v, centre, total, sizes, squares) -> greatest(
        quadratic(u, v, squares.3, squares.4, squares.5) - 2 * centre * (u * squares.1 + v * squares.2) + centre * centre * sizes, 0) / pow(total, 2) AS between_threads,
    (keys, terms) -> arraySum(term -> term * term, arrayReduce('sumMap', [keys], [terms]).2) AS squares_by_thread,

    -- The edges of the periods that were drawn from, those edges that start one, and the last draw.
    assumeNotNull((
        SELECT (arraySort(arrayDistinct(arrayConcat([toUInt32(0)], groupArray(oldest), groupArray(toUInt32(newest + 1))))) AS edges,
            arrayFilter(edge -> arrayExists(span -> edge BETWEEN span.1 AND span.2, groupUniqArray((oldest, newest))), edges),
            argMax((oldest, newest, population, definition IN (SELECT definition FROM current_targets)), drawn_at))
        FROM current_labelled WHERE target = {target:String})) AS audit,
    -- The verdicts in those periods: their number and mean x, and whether they are still the ones that were drawn from.
    assumeNotNull((
        WITH audit AS drawn
        SELECT (count(), avg(p_favor), avg(p_against),
            countIf(at BETWEEN drawn.3.1 AND drawn.3.2) / greatest(drawn.3.3, 1) BETWEEN if(drawn.3.4, 0, 0.98) AND 1.02)
        FROM current_votes
        WHERE series = {{template "series"}} AND state = 'judged' AND at >= arrayMin(drawn.2) AND at < arrayMax(drawn.1) AND has(drawn.2, roundDown(at, drawn.1)))) AS frame,

    groups AS (
        SELECT *, frame AS drawn_from, arrayResize(sumForEach(own_moments) OVER (), 24) AS moments
        FROM (
            {{- if eq .Split "community"}}{{template "totals" .}}
            {{- else}}SELECT * FROM ({{template "totals" .}}) AS totals FULL JOIN ({{template "marks" .}}) AS marks USING (grp, inside){{end}}) AS counted
        FULL JOIN ({{template "labels" .}}) AS labels USING (grp, inside)
        QUALIFY inside = 1),

    -- How x behaves under each true stance, over all of the target's labels.
    classes AS (
        SELECT * EXCEPT (moments, own_moments), arraySum(arraySlice(moments, 1, 3)) AS all_labels,
            arrayMap(w -> greatest(w, 1e-12), arraySlice(moments, 4, 3)) AS mass,
            arrayMap(w -> w / arraySum(mass), mass) AS share,
            arrayMap((w, ww) -> w * w / greatest(ww, 1e-12), mass, arraySlice(moments, 7, 3)) AS size,
            arrayMap((s, w) -> s / w, arraySlice(moments, 10, 3), mass) AS mf,
            arrayMap((s, w) -> s / w, arraySlice(moments, 13, 3), mass) AS ma,
            arrayMap((s, w, m) -> s / w - m * m, arraySlice(moments, 16, 3), mass, mf) AS vff,
            arrayMap((s, w, m1, m2) -> s / w - m1 * m2, arraySlice(moments, 19, 3), mass, mf, ma) AS vfa,
            arrayMap((s, w, m) -> s / w - m * m, arraySlice(moments, 22, 3), mass, ma) AS vaa
        FROM groups),
    centred AS (
        SELECT *, dotProduct(share, mf) AS xf, dotProduct(share, ma) AS xa,
            arraySum((s, v, m) -> s * (v + pow(m - xf, 2)), share, vff, mf) + 1e-6 AS sff,
            arraySum((s, v, m1, m2) -> s * (v + (m1 - xf) * (m2 - xa)), share, vfa, mf, ma) AS sfa,
            arraySum((s, v, m) -> s * (v + pow(m - xa, 2)), share, vaa, ma) + 1e-6 AS saa,
            (mf[1] - mf[3]) * (ma[2] - ma[3]) - (mf[2] - mf[3]) * (ma[1] - ma[3]) AS area,
            least(drawn_from.4, drawn_from.1 > 0) AS anchored,
            if(judged > 0, pow(judged, 2) / size_squares, 0) AS effective_threads
        FROM classes),
    -- fit_* regresses each true stance on x. undo_* inverts the mean x of the three stances.
    slopes AS (
        SELECT *,
            arrayMap((s, m1, m2) -> s * (saa * (m1 - xf) - sfa * (m2 - xa)) / (sff * saa - sfa * sfa), share, mf, ma) AS fit_f,
            arrayMap((s, m1, m2) -> s * (sff * (m2 - xa) - sfa * (m1 - xf)) / (sff * saa - sfa * sfa), share, mf, ma) AS fit_a,
            arrayMap(d -> d / area, [ma[2] - ma[3], ma[3] - ma[1], ma[1] - ma[2]]) AS undo_f,
            arrayMap(d -> d / area, [mf[3] - mf[2], mf[1] - mf[3], mf[2] - mf[1]]) AS undo_a,
            if(anchored, drawn_from.2, xf) AS anchor_f, if(anchored, drawn_from.3, xa) AS anchor_a,
            least(threads >= 8, effective_threads >= 3) AS enough_threads,
            pow(student(greatest(effective_threads - 1, 2)), 2) * effective_threads / greatest(effective_threads - 1, 2) AS thread_factor
        FROM centred),
    measures AS (
        SELECT *, measure, [[1., 0, 0], [0., 1, 0], [0., 0, 1], [1., -1, 0]][measure] AS c,
            dotProduct(c, fit_f) AS bf, dotProduct(c, fit_a) AS ba, dotProduct(c, undo_f) AS gf, dotProduct(c, undo_a) AS ga,
            -- The audited comments' true shares, and how far the group's lie from them.
            arrayMap((s, u, v) -> s + u * (anchor_f - xf) + v * (anchor_a - xa), share, fit_f, fit_a) AS base,
            arrayMap((u, v) -> u * (mean_pf - anchor_f) + v * (mean_pa - anchor_a), undo_f, undo_a) AS drift,
            -- The relative variance of `area`. Near 1, the labels cannot tell the model from chance.
            arraySum((u, v, uu, uv, vv, k) -> quadratic(u, v, uu, uv, vv) / greatest(k - 1, 1), undo_f, undo_a, vff, vfa, vaa, size) AS doubt
        FROM slopes ARRAY JOIN [1, 2, 3, 4] AS measure),
    residuals AS (
        SELECT *, if(anchored, bf, gf) AS hf, if(anchored, ba, ga) AS ha,
            dotProduct(c, [favor, against, toUInt64(judged - favor - against)]) / judged AS counted,
            bf * mean_pf + ba * mean_pa AS predicted,
            arraySum(own.5) AS own_mass, pow(own_mass, 2) / greatest(arraySum(w -> w * w, own.5), 1e-12) AS own_size,
            arrayMap(l -> c[l.2] - bf * l.3 - ba * l.4, own) AS own_errors,
            arraySum((e, w) -> e * w, own_errors, own.5) / own_mass AS own_bias,
            arrayMap((uu, uv, vv) -> greatest(quadratic(gf, ga, uu, uv, vv), 0), vff, vfa, vaa) AS noise
        FROM measures),
    terms AS (
        SELECT *, arrayMap((e, w) -> w * (e - own_bias) / own_mass, own_errors, own.5) AS label_terms,
            arrayMap(t -> (bf * t.3 + ba * t.4 - t.2 * predicted) / judged, sampled_threads) AS thread_terms,
            arrayMap((truth, m1, m2) -> truth - hf * m1 - ha * m2, c, mf, ma) AS class_errors
        FROM residuals),
    -- Each *_part is a squared margin. The 1/n² keeps labels that all agree with the model from giving no doubt at all.
    parts AS (
        SELECT *, predicted + own_bias AS own_value, dotProduct(c, base) + dotProduct(c, drift) AS pooled_value,
            thread_factor * between_threads(c[1] - c[3], c[2] - c[3], counted - c[3], judged, size_squares, count_squares) AS counted_part,
            pow(student(greatest(own_size - 3, 2)), 2) * (arraySum(r -> r * r, label_terms) * own_size / greatest(own_size - 3, 1) + 1 / pow(own_size, 2)) AS own_label_part,
            thread_factor * (between_threads(bf, ba, predicted, judged, size_squares, probability_squares) + greatest(
                squares_by_thread(arrayConcat(own.1, sampled_threads.1), arrayConcat(label_terms, thread_terms))
                - arraySum(r -> r * r, label_terms) - arraySum(r -> r * r, thread_terms), 0)) AS own_thread_part,
            z * z * (
                arraySum((s, d, uu, uv, vv, k) -> quadratic(s * hf + d * gf, s * ha + d * ga, uu, uv, vv) / greatest(k - 1, 1), share, drift, vff, vfa, vaa, size)
                + greatest(arraySum((s, e) -> s * e * e, share, class_errors) - pow(dotProduct(share, class_errors), 2), 0) / arraySum(size)
                + if(anchored, dotProduct(share, noise) / drawn_from.1, 0) + 1 / pow(arraySum(size), 2)) AS pooled_label_part,
            thread_factor * between_threads(gf, ga, gf * mean_pf + ga * mean_pa, judged, size_squares, probability_squares) AS pooled_thread_part,
            -- What two pooled estimates do not have in common.
            arrayMap((d, v, k) -> z * d * sqrt(v / greatest(k - 1, 1)), drift, noise, size) AS leverage
        FROM terms),
    rated AS (
        SELECT grp, measure,
            least(anchored, own_size >= 19.99, audited >= 0.98 * judged) AS own_suffice,
            least(enough_threads, arrayMin(size) >= 5, doubt < 0.35, pooled_label_part + pooled_thread_part < 1) AS pooled_suffice,
            pow(own_value - pooled_value, 2) > 2.25 * (own_label_part + pooled_label_part + pooled_thread_part) AS disagree,
            multiIf(
                all_labels = 0, 'no audit',
                least(own_suffice, greatest(length(own) >= least(100, all_labels), disagree, NOT pooled_suffice)), 'own labels',
                pooled_suffice, 'pooled labels',
                enough_threads, 'too few labels',
                'too few threads') AS basis,
            (counted, counted_part, own_value, own_label_part, own_thread_part, pooled_value, pooled_label_part, pooled_thread_part,
                judged, favor, against, threads, pending, skipped, failed, incomplete, {{if eq .Split "community"}}false{{else}}gap{{end}}, length(own), basis, leverage, enough_threads, own_size, all_labels) AS row
        FROM parts),
    gathered AS (SELECT grp, groupArrayInsertAt(row, toUInt32(measure - 1)) AS figures FROM rated GROUP BY grp)
-- With n units that all agree, as many as 3/n of others could still differ, so no margin is below that.
SELECT grp, figures[4] AS net, net.9 AS judged, net.10 AS favor, net.11 AS against, net.12 AS threads, net.13 AS pending, net.14 AS skipped, net.15 AS failed,
    net.16 AS incomplete, net.17 AS gap, net.18 AS labels, net.19 AS correction, net.20 AS leverage, net.21 AS enough_threads,
    correction = 'own labels' AS is_own, greatest(is_own, correction = 'pooled labels') AS is_corrected,
    least(is_corrected, enough_threads) AS has_interval,
    arrayMap(m -> if(judged > 0, m.1, NULL), figures) AS counted_values,
    arrayMap(m -> if(enough_threads, greatest(sqrt(m.2), 3 / threads), NULL), figures) AS counted_margins,
    arrayMap(m -> greatest(if(is_own, m.3, m.6), 0), arraySlice(figures, 1, 3)) AS clipped,
    arrayMap(v -> if(is_corrected, v / arraySum(clipped), NULL), arrayPushBack(clipped, clipped[1] - clipped[2])) AS corrected_values,
    arrayMap(m -> if(has_interval, greatest(sqrt(if(is_own, m.4 + m.5, m.7 + m.8)), 3 / threads, 3 / if(is_own, net.22, net.23)), NULL), figures) AS corrected_margins,
    if(has_interval, sqrt(if(is_own, net.4, net.7)), NULL) AS label_margin,
    if(has_interval, sqrt(if(is_own, net.5, net.8)), NULL) AS thread_margin
FROM gathered
{{- end}}
