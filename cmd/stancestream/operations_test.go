package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAFullDiskStopsItCleanlyAndACopyOfTheFolderIsABackup(t *testing.T) {
	u := newUser(t)
	u.write("a.csv", "id,text\n1,Tesla is fine\n2,Nothing else\n")
	u.write("b.csv", "id,text\n1,Tesla is not\n")
	u.start("run", "--file", "a.csv", "--target", "Tesla").exits(0)
	u.start("ingest", "--file", "b.csv").exits(0)

	roomy := slices.Clone(u.env)
	u.env = append(u.env, "STANCESTREAM_PIPELINE_RESERVE_MB=1000000000", "STANCESTREAM_LOG=json")
	var last struct{ Level, Msg string }
	for line := range strings.Lines(u.start("detect").exits(exitFailure).stderr.String()) {
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			t.Errorf("not JSON: %s", line)
		}
	}
	if last.Level != "ERROR" || !strings.Contains(last.Msg, "nearly full") {
		t.Errorf("it ended with %+v", last)
	}

	u.awaitNoServers()
	data, backup := filepath.Join(u.dir, "data"), filepath.Join(u.dir, "backup")
	if err := errors.Join(os.CopyFS(backup, os.DirFS(data)), os.RemoveAll(data)); err != nil {
		t.Fatal(err)
	}
	u.env = roomy
	u.start("run", "--data-dir", backup).exits(0)
	u.start("status", "--data-dir", backup).exits(0, "Tesla: 3 stored = 0 deleted + 1 not selected + 0 pending + 0 skipped + 0 failed + 2 judged.")
}
