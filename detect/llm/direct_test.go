package llm_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
)

// A login in the address keeps a client on net/http, so the two ways can be compared.
func FuzzBothWaysSendAndReadTheSame(f *testing.F) {
	server := llmtest.New(f)
	var clients []*llm.Client
	for _, address := range []string{server.URL, strings.Replace(server.URL, "//", "//user:password@", 1)} {
		client, err := probe(f, address, "m")
		if err != nil {
			f.Fatal(err)
		}
		clients = append(clients, client)
	}
	f.Add("say \"<no>\"\\\n\u2028 長", " Favor")
	f.Add("\xff\x00", "\\n")
	f.Fuzz(func(t *testing.T, text, token string) {
		var sent, read [2]any
		for i, client := range clients {
			server.Script(func(call llmtest.Call) llmtest.Answer {
				sent[i] = gjson.ParseBytes(call.Body).Value()
				return llmtest.Answer{Tokens: map[string]float64{"none": 0.25, "against": 0.125, token: 0.5}}
			})
			request := question(text)
			request.Start = llm.NewStart([]llm.Message{{Role: "system", Content: "." + text}, {Role: "user", Content: "?"}})
			reply, err := client.Ask(t.Context(), request)
			read[i] = []any{reply.Probabilities, reply.LabelMass, err}
		}
		if !reflect.DeepEqual(sent[0], sent[1]) || !reflect.DeepEqual(read[0], read[1]) || sent[0] == nil {
			t.Errorf("sent %v\nread %v", sent, read)
		}
	})
}

func TestCancellingACallHangsUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	hungUp := make(chan struct{})
	client, _ := connect(t, func(call llmtest.Call) llmtest.Answer {
		cancel()
		<-call.Done
		close(hungUp)
		return llmtest.Answer{}
	})
	if _, err := client.Ask(ctx, question("x")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-hungUp
}

func TestARedirectADroppedConnectionAndTheKey(t *testing.T) {
	server := llmtest.New(t)
	address, _ := url.Parse(strings.TrimSuffix(server.URL, "/v1"))
	proxy := httputil.NewSingleHostReverseProxy(address)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, moved := strings.CutPrefix(r.URL.Path, "/moved"); moved {
			http.Redirect(w, r, rest, http.StatusTemporaryRedirect)
		} else if proxy.ServeHTTP(w, r); r.Header.Get("Authorization") != "Bearer hunter2" {
			t.Error("the key was not sent")
		}
	}))
	defer front.Close()
	for _, path := range []string{"/v1", "/moved/v1"} {
		client, err := probe(t, front.URL+path, "m")
		for i := 0; i < 3 && err == nil; i++ {
			_, err = client.Ask(t.Context(), question("x"))
			front.CloseClientConnections()
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
