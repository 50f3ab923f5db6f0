package dataset

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/stancestream/stancestream"
)

// MT-CSD's releases. The 2025 splits are subsets of the 2024 ones.
const (
	Release2024 = "2024"
	Release2025 = "2025"
)

func mtcsdSplitPath(target, release, split string) string {
	if release == Release2024 {
		return path.Join(target, "splits-2024", split+".json")
	}
	return path.Join(target, split+".json")
}

func readMTCSD(folder fs.FS, release, split string) (*Dataset, error) {
	texts, err := fs.Glob(folder, "*/text.csv")
	if err != nil || len(texts) == 0 {
		return nil, fmt.Errorf("it has no TARGET/text.csv, such as Tesla/text.csv: %w", fs.ErrNotExist)
	}
	d := &Dataset{Name: MTCSD, Split: split, Release: release, PromptLanguage: "en"}
	for _, textPath := range texts {
		target := path.Dir(textPath)
		rows := collection{name: MTCSD + "/" + target}
		if rows.comments, err = readMTCSDText(folder, textPath); err != nil {
			return nil, fmt.Errorf("%s: %w", textPath, err)
		}
		splitPath := mtcsdSplitPath(target, release, split)
		if rows.items, err = readMTCSDLabels(folder, splitPath, target, rows.comments); err != nil {
			return nil, fmt.Errorf("%s: %w", splitPath, err)
		}
		if err := d.add(rows); err != nil {
			return nil, fmt.Errorf("%s: %w", textPath, err)
		}
	}
	return d, nil
}

func readText(folder fs.FS, name string) ([]byte, error) {
	content, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	return unicode.UTF8BOM.NewDecoder().Bytes(content)
}

// An id is the path from the post, such as 1-4-2.
func readMTCSDText(folder fs.FS, name string) ([]stancestream.Comment, error) {
	content, err := readText(folder, name)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || !slices.Contains(rows[0], "id") || !slices.Contains(rows[0], "text") {
		return nil, fmt.Errorf("its first line does not name the columns %q and %q; use the file as published", "id", "text")
	}
	idColumn, textColumn := slices.Index(rows[0], "id"), slices.Index(rows[0], "text")
	var comments []stancestream.Comment
	for _, row := range rows[1:] {
		c := stancestream.Comment{ID: row[idColumn], Text: row[textColumn]}
		c.ThreadID, _, _ = strings.Cut(c.ID, "-")
		c.ParentID = c.ID[:max(strings.LastIndex(c.ID, "-"), 0)]
		comments = append(comments, c)
	}
	return comments, nil
}

func readMTCSDLabels(folder fs.FS, name, target string, comments []stancestream.Comment) ([]Item, error) {
	content, err := readText(folder, name)
	if err != nil {
		return nil, err
	}
	var rows []struct {
		Index  []string            `json:"index"`
		Stance stancestream.Stance `json:"stance"`
	}
	if err := json.Unmarshal(content, &rows); err != nil {
		return nil, fmt.Errorf("it is not a list of index and stance: %w", err)
	}
	known := map[string]bool{}
	for i := range comments {
		known[comments[i].ID] = true
	}
	items := make([]Item, len(rows))
	for i, row := range rows {
		if len(row.Index) == 0 || !known[row.Index[len(row.Index)-1]] || !slices.Contains(stancestream.Stances[:], row.Stance) {
			return nil, fmt.Errorf("item %d needs an index that ends in an id of text.csv, and a stance of favor, against or none", i+1)
		}
		items[i] = Item{CommentID: row.Index[len(row.Index)-1], Target: target, Group: target, Gold: row.Stance}
	}
	return items, nil
}
