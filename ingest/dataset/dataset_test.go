package dataset_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest/dataset"
)

const sharedData = "../../../shared/data"

// authorsServer serves the shared copies at the paths of the authors' repositories.
func authorsServer(t *testing.T) string {
	if _, err := os.Stat(sharedData); err != nil {
		t.Skip("the data sets are not in ../shared/data")
	}
	folders := map[string]string{
		"/nfq729/MT-CSD/0707ec6372e747f59ada31f2301614413438e120":     "mt-csd",
		"/nfq729/MT-CSD/b33c23cd12e71a55fb1cdfa9f970aebd3a8d2404":     "mt-csd",
		"/whu-yzding/ZS-CSD/a759a6371571c633c08cc4cbbe0de6d304300d97": "zs-csd",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		commit, name, _ := strings.Cut(r.URL.Path, "/data/")
		if strings.Contains(commit, "b33c23") && strings.HasSuffix(name, ".json") {
			name = strings.Replace(name, "/", "/splits-2024/", 1)
		}
		http.ServeFile(w, r, filepath.Join(sharedData, folders[commit], name))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestThePublishedSplitsDownloadAndRead(t *testing.T) {
	url := authorsServer(t)
	for _, test := range []struct {
		name, release, split string
		items, threads       int
	}{
		{dataset.MTCSD, "2025", "test", 2371, 35},
		{dataset.MTCSD, "2024", "test", 2395, 35},
		{dataset.MTCSD, "2025", "valid", 2209, 33},
		{dataset.ZSCSD, "", "test", 2584, 45},
		{dataset.ZSCSD, "", "valid", 2576, 45},
	} {
		request := dataset.Request{Name: test.name, Release: test.release, Split: test.split, CacheDir: t.TempDir(), BaseURL: url, OnDownload: func(string) {}}
		downloaded, err := dataset.Load(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		items, threads := map[[2]string]bool{}, map[stancestream.ThreadKey]bool{}
		for _, item := range downloaded.Items {
			items[[2]string{item.Thread.Source, item.CommentID}], threads[item.Thread] = true, true
		}
		request.Dir = filepath.Join(sharedData, test.name)
		if local, err := dataset.Load(t.Context(), request); err != nil || !reflect.DeepEqual(local, downloaded) || len(items) != test.items || len(threads) != test.threads {
			t.Errorf("%v: %d distinct items in %d threads, %v", test, len(items), len(threads), err)
		}
	}
}

const zscsdRows = `[
{"target":"T","target_type":"c","sentences":["post","reply","again"],"label":0},
{"target":"T","target_type":"c","sentences":["post","reply"],"label":1},
{"target":"T","target_type":"c","sentences":["post","reply"],"label":2},
{"target":"U","target_type":"n","sentences":["post"],"label":2}]`

func TestADownloadIsCheckedAndCached(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, zscsdRows)
	}))
	defer server.Close()
	request := dataset.Request{Name: dataset.ZSCSD, Split: "test", CacheDir: t.TempDir(), BaseURL: server.URL, OnDownload: func(string) {}}
	if _, err := dataset.Load(t.Context(), request); err == nil || !strings.Contains(err.Error(), "hash is not the published one") {
		t.Fatalf("got %v for other content", err)
	}
	request.Hashes = fmt.Sprintf("%x  zs-csd/test_data.json\n", sha256.Sum256([]byte(zscsdRows)))
	for range 2 {
		data, err := dataset.Load(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range data.Comments {
			got = append(got, c.ID+"<"+c.ParentID+" "+c.Text)
		}
		for _, item := range data.Items {
			got = append(got, fmt.Sprint(item.Target, item.CommentID, " ", item.Group, " ", item.Gold))
		}
		if want := "1< post|2<1 reply|3<2 again|4<1 reply|1< post|T3 claim favor|T2 claim against|T4 claim none|U1 noun none"; strings.Join(got, "|") != want {
			t.Errorf("got %s\nwant %s", strings.Join(got, "|"), want)
		}
	}
	if requests.Load() != 2 {
		t.Errorf("%d requests, want one refused and one kept", requests.Load())
	}
}

func FuzzBenchmarkFiles(f *testing.F) {
	f.Add("id,text\n1,post\n1-1,reply\n", `[{"index":["1","1-1"],"stance":"favor"}]`)
	f.Add("", zscsdRows)
	dir := f.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "T"), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text, labels string) {
		for name, content := range map[string]string{"T/text.csv": text, "T/test.json": labels, "test_data.json": labels} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range []string{dataset.MTCSD, dataset.ZSCSD} {
			data, err := dataset.Load(t.Context(), dataset.Request{Name: name, Split: "test", Dir: dir})
			for i := 0; err == nil && i < len(data.Items); i++ {
				if item := data.Items[i]; item.Thread.ID == "" || item.Gold == "" {
					t.Errorf("accepted %+v", item)
				}
			}
		}
	})
}

func TestATitleLeavesOutWhatDoesNotApply(t *testing.T) {
	for want, data := range map[string]*dataset.Dataset{
		"mt-csd 2025 valid": {Name: dataset.MTCSD, Release: dataset.Release2025, Split: "valid"},
		"zs-csd valid":      {Name: dataset.ZSCSD, Split: "valid"},
		"gold.csv":          {Name: "gold.csv"},
	} {
		if got := data.Title(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
