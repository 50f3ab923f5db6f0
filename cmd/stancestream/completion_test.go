package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCompletionOffersWhatMayFollow(t *testing.T) {
	for line, want := range map[string][]string{
		"stancestream tr":                   {"train", "trends"},
		"stancestream --data-dir d re":      {"replay", "rescore"},
		"stancestream run --reddit-":        {"--reddit-search", "--reddit-thread"},
		"stancestream run --detector tam":   {"tamgraph", "tamgraph-fast"},
		"stancestream trends --bucket ":     {"day", "hour", "month", "week"},
		"stancestream export ":              {"labels", "stances", "trend"},
		"stancestream run --file comments.": nil,
	} {
		shell := newUser(t).command()
		shell.Env = append(shell.Env, "COMP_LINE="+line)
		var got []string
		for candidate := range strings.Lines(shell.begin().exits(0).stdout.String()) {
			got = append(got, strings.TrimSpace(candidate))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestShellsLoadTheirCompletion(t *testing.T) {
	for _, test := range []struct{ shell, script, want string }{
		{"bash", `source <(stancestream completion bash) && complete -p stancestream`, "-C 'stancestream' stancestream"},
		{"zsh", `source <(stancestream completion zsh) && print $_comps[stancestream]`, "-C stancestream"},
		{"fish", `stancestream completion fish | source; complete -C 'stancestream de'`, "demo\ndetect\n"},
		{"fish", `stancestream completion fish | source; complete -C 'stancestream run --file comm'`, "comments.csv"},
	} {
		t.Run(test.shell, func(t *testing.T) {
			if _, err := exec.LookPath(test.shell); err != nil {
				t.Skip(err)
			}
			u := newUser(t)
			u.write("comments.csv", "")
			if err := os.Symlink(u.command().Path, filepath.Join(u.dir, "stancestream")); err != nil {
				t.Fatal(err)
			}
			shell := exec.CommandContext(t.Context(), test.shell, "-c", test.script)
			u.env = append(u.env, "HOME="+u.dir, "PATH="+u.dir+":"+os.Getenv("PATH"))
			shell.Dir, shell.Env = u.dir, u.env
			if got, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(got), test.want) {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}
