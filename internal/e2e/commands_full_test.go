//go:build full

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
)

// The generated comments start in the afternoon of 15 June 2025.
const (
	ofTesla     = "target = 'Tesla', since = '', until = ''"
	ofTwoTimes  = "target = 'Tesla', before_since = '', before_until = '2025-06-15 15:07:00', since = '2025-06-15 15:07:00', until = ''"
	someComment = "t0000009c0"
)

var (
	timedCommands = []string{
		"--help", "run --file comments.jsonl --target Tesla --dry-run", "run --file comments.jsonl --target Tesla --detector single",
		"run --file comments.jsonl --detector single", "detect --until-drained --detector single", "migrate", "status", "explain " + someComment, "trends --target Tesla",
		"audit --target Tesla --draw 300 --export sheet.csv", "audit --target Tesla --report", "overrule " + someComment + " against --target Tesla",
		"export trend trend.csv --target Tesla", "export stances stances.csv --target Tesla", "export stances stances.parquet --target Tesla --no-text",
		"rescore --detector multi", "switch", "switch new", "forget --comment t0000011c0", "forget --author user7 --source comments.jsonl", "forget --thread t0000012c0",
		"ingest --file comments.jsonl --source again",
	}
	timedViews = []string{
		"system.one", "comments", "stances", "all_stances", "failures", "coverage", "audit_labels", "alerts", "cascade_routes",
		"stance_trend(target = 'Tesla', bucket = 'hour')", "stance_period(" + ofTesla + ")", "stance_by_community(" + ofTesla + ")", "stance_threads(" + ofTesla + ")",
		"author_trend(" + ofTesla + ", bucket = 'hour')", "author_period(" + ofTesla + ")", "stance_change(" + ofTwoTimes + ")", "stance_drivers(" + ofTwoTimes + ")",
		"audit_sample(target = 'Tesla')", "stance_shifts(target = 'Tesla', since = '2025-06-16', until = '2025-06-17')",
	}
	timedPages = []string{
		"/", "/trend?target=Tesla", "/period?target=Tesla", "/communities?target=Tesla", "/audit?target=Tesla", "/label?target=Tesla&coder=ann", "/replays", "/health",
		"/thread?target=Tesla&source=comments.jsonl&thread=" + someComment, "/verdict?target=Tesla&source=comments.jsonl&thread=" + someComment + "&comment=" + someComment,
	}
)

// writeTraffic writes a plain file in which one comment in thirty is deleted.
func writeTraffic(b *testing.B, path string, comments int) {
	file, err := os.Create(path)
	check(b, err)
	defer file.Close()
	buffered, written := bufio.NewWriter(file), 0
	for c := range traffic("", comments, redditLike) {
		written++
		check(b, json.NewEncoder(buffered).Encode(map[string]any{
			"id": c.ID, "thread_id": c.ThreadID, "parent_id": c.ParentID, "text": c.Text, "author": c.Author, "community": c.Community,
			"created_at": c.CreatedAt, "deleted": written%30 == 0 && c.ParentID != "",
		}))
	}
	check(b, buffered.Flush())
}

// BenchmarkCommands times commands, views and pages in the order of a user's day. Each command starts the embedded servers for itself.
func BenchmarkCommands(b *testing.B) {
	program, model, sizes := build(b, productFolder), llmtest.New(b), []int{1000, 10 * *benchComments}
	var rows []table.Row
	for _, comments := range sizes {
		folder, row := b.TempDir(), 0
		writeTraffic(b, filepath.Join(folder, "comments.jsonl"), comments)
		command := func(args ...string) *exec.Cmd {
			process := exec.CommandContext(b.Context(), program, args...)
			process.Dir, process.Env = folder, []string{"HOME=" + folder, "STANCESTREAM_CACHE_DIR=" + config.Default().CacheDir, "STANCESTREAM_MODEL_URL=" + model.URL}
			return process
		}
		timed := func(name string, work func()) {
			started := time.Now()
			if work(); row == len(rows) {
				rows = append(rows, table.Row{name})
			}
			rows[row], row = append(rows[row], fmt.Sprintf("%.2f", time.Since(started).Seconds())), row+1
		}
		run := func(name string, args ...string) {
			timed(name, func() {
				if output, err := command(args...).CombinedOutput(); err != nil {
					b.Errorf("%s: %v\n%.1000s", name, err, output)
				}
			})
		}
		for _, line := range timedCommands {
			if strings.HasPrefix(line, "rescore") {
				for _, view := range timedViews {
					name, _, _ := strings.Cut(view, "(")
					run("sql: all of "+name, "sql", "--format", "Null", "SELECT * FROM "+view)
				}
				timePages(b, command, timed)
			}
			run(line, strings.Fields(line)...)
		}
	}
	report := table.NewWriter()
	report.AppendHeader(table.Row{"Seconds, at this many comments", sizes[0], sizes[1]})
	report.AppendRows(rows)
	fmt.Println(report.Render())
}

func timePages(b *testing.B, command func(...string) *exec.Cmd, timed func(string, func())) {
	address := freeAddress(b)
	get := func(path string) bool {
		request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+path, nil)
		check(b, err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		return err == nil && response.StatusCode == http.StatusOK
	}
	server := command("serve", "--listen", address)
	timed("serve, until it answers", func() {
		check(b, server.Start())
		eventually(b, "the dashboard answers", func() bool { return get("/static/style.css") })
	})
	for _, path := range timedPages {
		name, _, _ := strings.Cut(path, "?")
		timed("page "+name, func() {
			if !get(path) {
				b.Errorf("%s failed", path)
			}
		})
	}
	terminate(b, server)
}
