package reddit

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream/ingest/ingesttest"
	"github.com/stancestream/stancestream/ingest/reddit/reddittest"
)

// recordings holds real responses, which are not ours to distribute.
const recordings = "../../../shared/data/reddit-api"

type recorded struct {
	URL      string            `json:"url"`
	Form     map[string]string `json:"form"`
	Status   int               `json:"status"`
	Headers  map[string]string `json:"headers"`
	Body     json.RawMessage   `json:"body"`
	BodyText string            `json:"body_text"`
}

func recordingNames(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(recordings, pattern+".jsonl"))
	if len(paths) == 0 {
		t.Skipf("there are no recorded responses in %s", recordings)
	}
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(filepath.Base(path), ".jsonl")
	}
	return paths
}

func readRecording(t *testing.T, name string) []recorded {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(recordings, name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var responses []recorded
	for line := range bytes.Lines(data) {
		var r recorded
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		r.Body = append(r.Body, r.BodyText...)
		responses = append(responses, r)
	}
	return responses
}

func (r *recorded) header() http.Header {
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	return header
}

func (r *recorded) replay(w http.ResponseWriter, _ *http.Request) bool {
	maps.Copy(w.Header(), r.header())
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body)
	return true
}

// itemKind counts a response's items without the decoder's help.
var itemKind = regexp.MustCompile(`"kind": ?"t[13]"`)

func TestRecordedResponsesDecode(t *testing.T) {
	t.Parallel()
	failures := map[string]failure{
		"error_302_unknown_subreddit_to_search_2017": refused,
		"error_401_html_body_2020":                   staleToken,
		"error_401_invalid_token_2017":               staleToken,
		"error_403_forbidden_2025":                   refused,
		"error_403_insufficient_scope_2016":          blocked,
		"error_403_quarantined_2020":                 refused,
		"error_404_unknown_thread_2017":              refused,
		"error_414_morechildren_uri_too_long_2021":   badRequest,
		"error_429_html_retry_after_2021":            transient,
		"error_500_json_2021":                        transient,
		"redirect_301_share_link_2023":               blocked,
	}
	responses, items := 0, 0
	for _, name := range recordingNames(t, "*") {
		if strings.HasPrefix(name, "token_") {
			continue
		}
		for i, r := range readRecording(t, name) {
			responses++
			err := classify(r.Status, r.header(), r.Body)
			if want, fails := failures[name]; fails || err != nil {
				if !fails || !is(err, want) {
					t.Errorf("%s: got %v, want a failure of kind %d", name, err, want)
				}
				continue
			}
			p, err := decodePage(r.Body)
			if err != nil {
				t.Fatalf("%s, response %d: %v", name, i, err)
			}
			if want := len(itemKind.FindAll(r.Body, -1)); len(p.items) != want || p.unreadable > 0 {
				t.Errorf("%s, response %d: %d items and %d unreadable, want %d items", name, i, len(p.items), p.unreadable, want)
			}
			items += len(p.items)
		}
	}
	t.Logf("%d responses with %d items", responses, items)
}

func TestRecordedLogins(t *testing.T) {
	for _, name := range recordingNames(t, "token_*") {
		r := readRecording(t, name)[0]
		server := reddittest.NewServer(t, time.Now())
		server.Inject(reddittest.Fault{Name: name, Respond: r.replay})
		cfg := server.Config()
		c := newClient(&cfg, server.Clock, func(context.Context, time.Time) error { return nil })
		err := c.authorize(t.Context())
		life := time.Duration(gjson.GetBytes(r.Body, "expires_in").Int()) * time.Second
		var ok bool
		switch name {
		case "token_error_429_2021":
			ok = is(err, transient)
		case "token_error_invalid_grant_status_200_2021":
			ok = is(err, fatal) && strings.Contains(err.Error(), "invalid_grant")
		default:
			ok = err == nil && c.renewAt.Sub(server.Clock.Now()) == life*9/10
		}
		if !ok {
			t.Errorf("%s: got %v and a token until %v", name, err, c.renewAt)
		}
	}
}

// replayThread answers from a recording. Our client groups hidden ids unlike
// the recorded one, so it gets every recorded answer that it has an id of.
func replayThread(responses []recorded) reddittest.Response {
	return func(w http.ResponseWriter, request *http.Request) bool {
		asked := strings.Split(request.FormValue("children"), ",")
		var things []string
		for _, r := range responses {
			address, _ := url.Parse(r.URL)
			switch {
			case strings.TrimSuffix(address.Path, "/") != request.URL.Path:
			case r.Form == nil:
				return r.replay(w, request)
			case slices.ContainsFunc(strings.Split(r.Form["children"], ","), func(id string) bool { return slices.Contains(asked, id) }):
				for _, thing := range gjson.GetBytes(r.Body, "json.data.things").Array() {
					things = append(things, thing.Raw)
				}
			}
		}
		return things != nil && reddittest.JSON(`{"json":{"errors":[],"data":{"things":[`+strings.Join(things, ",")+`]}}}`)(w, request)
	}
}

func TestRecordedThreadIsReadWhole(t *testing.T) {
	t.Parallel()
	for _, name := range recordingNames(t, "thread_3hahrw_fully_expanded_*") {
		responses := readRecording(t, name)
		server := reddittest.NewServer(t, time.Now())
		server.Inject(reddittest.Fault{Name: name, Respond: replayThread(responses)})
		cfg := server.Config()
		cfg.Threads = []string{"https://redd.it/3hahrw"}
		source, err := New(cfg, server.Clock)
		if err != nil {
			t.Fatal(err)
		}
		var recorder ingesttest.Recorder
		if err := server.Clock.RunFor(t.Context(), time.Minute, func(ctx context.Context) error { return source.Run(ctx, recorder.Session()) }); err != nil {
			t.Fatal(err)
		}
		got := map[string]bool{}
		for _, c := range recorder.Comments() {
			got[c.ID] = true
		}
		for _, c := range recorder.Comments() {
			if c.ThreadID != "t3_3hahrw" || c.ID != c.ThreadID && !got[c.ParentID] {
				t.Errorf("%s: %s is not attached to the thread", name, c.ID)
			}
		}
		// The post and every distinct comment of the recording.
		if want := map[string]int{"2016": 542, "2020": 536}[name[len(name)-4:]]; len(got) != want {
			t.Errorf("%s: %d items, want %d", name, len(got), want)
		}
	}
}
