package embedded_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/plain"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/internal/embedded"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "ollama" {
		standInForOllama()
	}
	embedded.HostIfAsked()
	os.Exit(m.Run())
}

// standInForOllama listens, and on "create" checks that it was given whole weights.
func standInForOllama() {
	if os.Args[1] == "serve" {
		panic((&http.Server{Addr: os.Getenv("OLLAMA_HOST"), ReadHeaderTimeout: time.Second}).ListenAndServe())
	}
	if got, _ := os.ReadFile(filepath.Join(filepath.Dir(os.Args[len(os.Args)-1]), "model.safetensors")); string(got) != weights {
		panic("broken weights")
	}
	for _, folder := range []string{"manifests", "blobs"} {
		_ = os.MkdirAll(filepath.Join(os.Getenv("OLLAMA_MODELS"), folder), 0o700)
	}
	os.Exit(0)
}

var weights = strings.Repeat("weights ", 10_000)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCache(dir, hubURL string, messages io.Writer) *embedded.Cache {
	return &embedded.Cache{Dir: dir, HubURL: hubURL, Messages: messages, Progress: func(string, int64, int64) {}}
}

func TestEveryObstacleIsListedAtOnce(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	err := newCache(t.TempDir(), hub.URL, io.Discard).Prepare(t.Context(), embedded.Needs{Engine: true, Model: "no/such"})
	for _, want := range []string{"install npm", "micromamba", "check that --model names"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnInterruptedOrCorruptDownloadIsNotAnInstall(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	programs := t.TempDir()
	check(t, os.Symlink(self, filepath.Join(programs, "ollama")))
	t.Setenv("PATH", programs)

	var attempts, resumed atomic.Int64
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/api/") {
			fmt.Fprintf(w, `[{"path":"../x.safetensors"},{"path":"model.safetensors","size":%d,"lfs":{"oid":"%x"}}]`, len(weights), sha256.Sum256([]byte(weights)))
			return
		}
		switch attempts.Add(1) {
		case 1:
			_, _ = io.WriteString(w, strings.ToUpper(weights))
		case 2:
			w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
			_, _ = io.WriteString(w, weights[:len(weights)/2])
		default:
			resumed.Add(int64(len(r.Header.Values("Range"))))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(weights))
		}
	}))
	defer hub.Close()

	cacheDir, dataDir := t.TempDir(), t.TempDir()
	for _, want := range []struct{ listed, failure string }{{"80 kB", "hash is not"}, {"80 kB", "again to resume"}, {"80 kB", ""}, {"", ""}} {
		var messages strings.Builder
		cache := newCache(cacheDir, hub.URL, &messages)
		check(t, cache.Prepare(t.Context(), embedded.Needs{Model: "some/model"}))
		folder, err := embedded.OpenFolder(t.Context(), dataDir, cache)
		check(t, err)
		lease, _, err := folder.ModelServer(t.Context(), "some/model")
		if err == nil {
			check(t, lease.Close())
		}
		if (err != nil) != (want.failure != "") || !strings.Contains(fmt.Sprint(err), want.failure) || !strings.Contains(messages.String(), want.listed) || want.listed == "" && messages.Len() > 0 {
			t.Fatalf("got %v after %q, want %+v", err, messages.String(), want)
		}
	}
	if attempts.Load() != 3 || resumed.Load() != 1 {
		t.Errorf("%d downloads, %d resumed", attempts.Load(), resumed.Load())
	}
}

func get(t *testing.T, url string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestServersAreSharedAdmitTheOwnerAloneAndEndWithTheirLastUser(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil {
		t.Fatal("the tests need npm, which installs the ClickHouse engine")
	}
	cache, dir := newCache(config.Default().CacheDir, "", io.Discard), t.TempDir()
	check(t, cache.Prepare(t.Context(), embedded.Needs{Engine: true}))
	folder, err := embedded.OpenFolder(t.Context(), dir, cache)
	check(t, err)
	first, dsn, err := folder.Engine(t.Context())
	check(t, err)
	second, _, err := folder.Engine(t.Context())
	check(t, err)
	check(t, first.Close())

	const query = "/?query=SELECT+6*7"
	if got, err := get(t, dsn+query); got != "42\n" || first.Address != second.Address {
		t.Errorf("after its starter left: got %q, %v", got, err)
	}
	for _, login := range []string{"", embedded.User + ":wrong@"} {
		if got, _ := get(t, "http://"+login+second.Address+query); !strings.HasPrefix(got, "Code:") {
			t.Errorf("login %q: got %q", login, got)
		}
	}
	check(t, second.Close())
	if got, err := get(t, dsn+query); err == nil {
		t.Errorf("after its last user left: got %q", got)
	}

	broker, err := folder.Broker(t.Context())
	check(t, err)
	for password, admitted := range map[string]bool{folder.Password: true, "wrong": false} {
		conn, err := (&kafka.Dialer{SASLMechanism: plain.Mechanism{Username: embedded.User, Password: password}}).DialContext(t.Context(), "tcp", broker.Address)
		if err == nil {
			check(t, conn.Close())
		}
		if (err == nil) != admitted {
			t.Errorf("admitted %v: got %v", admitted, err)
		}
	}
	check(t, broker.Close())
	for _, name := range []string{"run", "run/password", "kafka", "clickhouse"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", name, info, err)
		}
	}
}
