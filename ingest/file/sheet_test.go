package file

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stancestream/stancestream"
)

func TestSheetsAsPeopleSaveThem(t *testing.T) {
	for content, want := range map[string]string{
		"item,comment,label,coder\ns1,\"a,\nb\",favor,\ns2,c,,\ns3,d,None,Bob\n":       "[{2 s1  favor} {5 s3 Bob none}] 1 <nil>",
		"\ufeffOur audit\r\n\r\n Label ;ITEM\r\nFavour ;S1\r\n;\r\nA;s2\r\nNaN;s3\r\n": "[{4 s1  favor} {6 s2  against}] 1 <nil>",
		"item,label\ns1,favor\ns2,1\n":                                                 "line 3: the label is not one that is known",
		"item,label,label\ns1,favor,none\n":                                            "two columns",
		"id,stance\n1,favor\n":                                                         "needs a header",
	} {
		if got := strings.TrimSpace(fmt.Sprintln(readSheet(strings.NewReader(content)))); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func FuzzSheet(f *testing.F) {
	f.Add("item,label,coder\ns1,f,ann\n\"s2\",,\n")
	f.Fuzz(func(t *testing.T, content string) {
		rows, _, _ := readSheet(strings.NewReader(content))
		for _, row := range rows {
			if !slices.Contains(stancestream.Stances[:], row.Stance) {
				t.Errorf("got %+v", row)
			}
		}
	})
}
