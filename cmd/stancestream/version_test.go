package main

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsTheBuilds(t *testing.T) {
	build, _ := debug.ReadBuildInfo()
	want := "stancestream " + build.Main.Version + "\n"
	if got := newUser(t).start("--version").exits(0).stdout.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
