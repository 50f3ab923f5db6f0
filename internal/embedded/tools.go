package embedded

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

var condaPrograms = []string{"micromamba", "mamba", "conda"}

func (c *Cache) condaStep(title string, bytes uint64, item string, packages ...string) step {
	s := step{title: title, bytes: bytes, install: func(ctx context.Context) error { return c.installConda(ctx, item, packages...) }}
	if onPath(condaPrograms...) == "" {
		s.obstacle = "install one of micromamba, mamba and conda"
	}
	return s
}

func (c *Cache) installConda(ctx context.Context, item string, packages ...string) error {
	return c.once(ctx, item, func(dir string) error {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		args := append([]string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, packages...)
		return runTool(exec.CommandContext(ctx, onPath(condaPrograms...), args...), io.Discard)
	})
}

// onPath returns the first of the programs that is installed, or "".
func onPath(programs ...string) string {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	return ""
}

// runTool runs an installer, and returns the end of its output with any error.
func runTool(tool *exec.Cmd, progress io.Writer) error {
	var output strings.Builder
	both := io.MultiWriter(&output, progress)
	tool.Stdout, tool.Stderr = both, both
	if err := tool.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", tool.Args[0], err, lastLines(output.String(), 8))
	}
	return nil
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
