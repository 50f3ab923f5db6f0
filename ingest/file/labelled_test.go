package file_test

import (
	"slices"
	"testing"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest/file"
)

func TestReadLabelled(t *testing.T) {
	path := write(t, "gold.csv", `id,parent_id,text,target,stance,deleted
b,a,reply,Trams,FAVOUR
b,a,reply,Cars,con
b,,,Bikes,None
b,a,reply,Trams,pro
a,,post,Trams,
c,b,torn,Trams,support
c,b,torn,Trams,neutral
d,b,odd,Trams,perhaps
e,b,aimless,,against
f,b,,Trams,favor,true
`)
	got := must(file.ReadLabelled(t.Context(), path, config.Files{}))
	want := []file.Label{{"b", "Trams", "favor"}, {"b", "Cars", "against"}, {"b", "Bikes", "none"}}
	if !slices.Equal(got.Labels, want) {
		t.Errorf("got labels %v, want %v", got.Labels, want)
	}
	if want := "b<a@a a<@a c<b@a d<b@a e<b@a f<b@a!"; tree(got.Comments) != want || got.Comments[0].Text != "reply" {
		t.Errorf("got %+v, want the tree %s", got.Comments, want)
	}
	wantProblems(t, got.Problems, "line 8: line 7 gives", "line 9: the stance is not", "line 10: the row has a stance but no target", "line 11: the labelled comment is deleted")
}

func TestReadLabelledRefuses(t *testing.T) {
	for want, content := range map[string]string{
		"line 2: the stance 1 is a number": "id,text,target,stance\na,x,T,1\n",
		"has no labels":                    cleanCSV,
		"no target":                        "id,text,stance\na,x,favor\n",
		"is an archive":                    dump(1),
	} {
		_, err := file.ReadLabelled(t.Context(), write(t, "in", content), config.Files{})
		wantError(t, err, want)
	}
}
