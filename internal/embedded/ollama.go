package embedded

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// ContextTokens is the embedded model's context window.
	ContextTokens = 4096

	ollamaStopGrace = 3 * time.Second
)

// ollamaEnv points Ollama at our cache and port, and away from the user's own Ollama.
func ollamaEnv(cacheDir, address string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "OLLAMA_") || strings.HasPrefix(entry, "STANCESTREAM_")
	})
	return append(env,
		"HOME="+filepath.Join(cacheDir, "ollama-home"),
		"OLLAMA_MODELS="+ollamaModels(cacheDir),
		"OLLAMA_HOST="+address,
		"OLLAMA_NO_CLOUD=1",
		// Another data folder's server may be importing into the same cache.
		"OLLAMA_NOPRUNE=1",
		"OLLAMA_KEEP_ALIVE=30m",
		fmt.Sprint("OLLAMA_CONTEXT_LENGTH=", ContextTokens),
	)
}

func ollamaModels(cacheDir string) string { return filepath.Join(cacheDir, "ollama-models") }

func startOllama(h hosted, died chan<- error) (func(), error) {
	ctx, cancel := context.WithCancel(context.Background())
	server := exec.CommandContext(ctx, h.args[0], "serve")
	server.Env = ollamaEnv(h.args[1], loopback(h.port))
	if strings.HasPrefix(h.args[0], h.args[1]) {
		// Our own build runs on the CPU, where flash attention reads prompts more slowly.
		server.Env = append(server.Env, "OLLAMA_FLASH_ATTENTION=0")
	}
	server.Stdout, server.Stderr = os.Stderr, os.Stderr
	server.SysProcAttr = dieWithParent()
	// Ollama stops its model runner on SIGTERM, but cannot on SIGKILL.
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	server.WaitDelay = ollamaStopGrace
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	if err := server.Start(); err != nil {
		cancel()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		err := server.Wait()
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL) // A runner that it left behind.
		close(exited)
		died <- fmt.Errorf("ollama stopped: %w", err)
	}()
	return func() {
		cancel()
		<-exited
	}, nil
}
