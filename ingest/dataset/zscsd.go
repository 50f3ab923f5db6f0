package dataset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/stancestream/stancestream"
)

var zscsdGroups = map[string]string{"n": "noun", "c": "claim"}

func zscsdPath(split string) string {
	if split == "valid" {
		split = "dev"
	}
	return split + "_data.json"
}

type zscsdRow struct {
	Target     string   `json:"target"`
	TargetType string   `json:"target_type"`
	Sentences  []string `json:"sentences"`
	// Label counts in the order of stancestream.Stances.
	Label *int `json:"label"`
}

// zscsdTarget rebuilds one target's trees. A row holds its whole conversation
// and no ids, so a turn is known by its parent and its text.
type zscsdTarget struct {
	collection
	turns    map[[2]string]string
	labelled map[string]bool
}

func readZSCSD(folder fs.FS, split string) (*Dataset, error) {
	name := zscsdPath(split)
	content, err := readText(folder, name)
	if err != nil {
		return nil, err
	}
	var rows []zscsdRow
	if err := json.Unmarshal(content, &rows); err != nil {
		return nil, fmt.Errorf("%s is not a list of ZS-CSD rows: %w", name, err)
	}
	var targets []*zscsdTarget
	byName := map[string]*zscsdTarget{}
	for i, row := range rows {
		if row.Target == "" || len(row.Sentences) == 0 || zscsdGroups[row.TargetType] == "" || row.Label == nil || *row.Label < 0 || *row.Label > 2 {
			return nil, fmt.Errorf("%s: row %d needs a target, a target_type of n or c, sentences, and a label of 0, 1 or 2", name, i+1)
		}
		if byName[row.Target] == nil {
			byName[row.Target] = &zscsdTarget{collection: collection{name: ZSCSD + "/" + row.Target}, turns: map[[2]string]string{}, labelled: map[string]bool{}}
			targets = append(targets, byName[row.Target])
		}
		byName[row.Target].addRow(row)
	}
	d := &Dataset{Name: ZSCSD, Split: split, PromptLanguage: "zh"}
	for _, target := range targets {
		if err := d.add(target.collection); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return d, nil
}

func (t *zscsdTarget) addRow(row zscsdRow) {
	var threadID, parentID string
	for i, text := range row.Sentences {
		id, known := t.turns[[2]string{parentID, text}]
		// A conversation that is labelled twice is two items, so its last turn is two comments.
		if !known || i == len(row.Sentences)-1 && t.labelled[id] {
			id = strconv.Itoa(len(t.comments) + 1)
			if !known {
				t.turns[[2]string{parentID, text}] = id
			}
			t.comments = append(t.comments, stancestream.Comment{ID: id, ThreadID: cmp.Or(threadID, id), ParentID: parentID, Text: text})
		}
		threadID, parentID = cmp.Or(threadID, id), id
	}
	t.labelled[parentID] = true
	t.items = append(t.items, Item{CommentID: parentID, Target: row.Target, Group: zscsdGroups[row.TargetType], Gold: stancestream.Stances[*row.Label]})
}
