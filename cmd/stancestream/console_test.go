package main

import (
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestTextCannotDriveTheTerminalAndStaysReadable(t *testing.T) {
	if got, want := inert("one\r\ntwo\rthree\x1b[2J"), "one \ntwo three\ufffd[2J"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALogRepeatsUnchangedProgressRarely(t *testing.T) {
	var log strings.Builder
	c := &console{records: slog.New(slog.NewTextHandler(&log, nil))}
	for _, step := range []struct {
		after  time.Duration
		line   string
		logged bool
	}{
		{loggedProgressInterval, "read 1", true},
		{0, "read 2", false},
		{loggedProgressInterval, "read 2", true},
		{loggedProgressInterval, "read 2", false},
		{repeatedProgressInterval, "read 2", true},
	} {
		log.Reset()
		c.drawnAt = time.Now().Add(-step.after)
		if c.showProgress(step.line); (log.Len() > 0) != step.logged {
			t.Errorf("%+v: got %q", step, &log)
		}
	}
}
