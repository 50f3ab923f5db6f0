// Package prompt turns templates and comments into chat messages. A comment's
// text stays data: it cannot open a turn, forge a line or overflow the context.
package prompt

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream/detect/llm"
)

//go:embed templates
var embedded embed.FS

// roleMark starts a chat turn in a rendered template. Clean removes it from text.
const roleMark = "\x00"

const (
	// The preamble is filled once for each target, under this name, and leaves the same in a prompt as a mark.
	preambleMark     = roleMark + "preamble"
	usualPromptBytes = 512
)

// Defaults returns the built-in templates, as LANGUAGE/NAME.tmpl.
func Defaults() fs.FS {
	templates, _ := fs.Sub(embedded, "templates") // Sub fails only on a malformed name.
	return templates
}

// Set holds every template in every language.
type Set struct {
	languages map[string]*template.Template
	// texts is keyed by file name.
	texts map[string]string
}

// partials are the templates that the others include.
var partials = []string{"preamble", "examples", "topic"}

// Hash changes with any of the named templates, in any language.
func (s *Set) Hash(names ...string) string {
	digest := xxhash.New()
	for _, file := range slices.Sorted(maps.Keys(s.texts)) {
		if name := templateName(file); slices.Contains(names, name) || slices.Contains(partials, name) {
			_, _ = digest.WriteString(file + roleMark + s.texts[file] + roleMark)
		}
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}

func templateName(file string) string { return strings.TrimSuffix(path.Base(file), ".tmpl") }

// Load reads the built-in templates. A file of the same name under overrideDir,
// unless that is empty, replaces each.
func Load(overrideDir string) (*Set, error) {
	sources := map[string]fs.FS{}
	names, err := fs.Glob(Defaults(), "*/*.tmpl")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		sources[name] = Defaults()
	}
	if overrideDir != "" {
		if err := override(sources, overrideDir); err != nil {
			return nil, fmt.Errorf("prompts in %s: %w", overrideDir, err)
		}
	}
	set := &Set{languages: map[string]*template.Template{}, texts: map[string]string{}}
	for _, name := range names {
		content, err := fs.ReadFile(sources[name], name)
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n"))
		set.texts[name] = text
		language := path.Dir(name)
		if set.languages[language] == nil {
			set.languages[language] = template.New(language).Funcs(functions)
		}
		defined := templateName(name)
		if defined == "preamble" {
			template.Must(set.languages[language].New(defined).Parse(preambleMark))
			defined = preambleMark
		}
		if _, err := set.languages[language].New(defined).Parse(text); err != nil {
			return nil, fmt.Errorf("prompt %s: %w", name, err)
		}
	}
	return set, nil
}

func override(sources map[string]fs.FS, dir string) error {
	overrides, found := os.DirFS(dir), 0
	err := fs.WalkDir(overrides, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".tmpl" {
			return err
		}
		if sources[name] == nil {
			return fmt.Errorf("%s replaces no template; `stancestream prompts DIR` writes them all, such as en/stance.tmpl", name)
		}
		sources[name] = overrides
		found++
		return nil
	})
	if err == nil && found == 0 {
		return fmt.Errorf("there is no .tmpl file; `stancestream prompts %s` writes the defaults there", dir)
	}
	return err
}

var functions = template.FuncMap{
	"system":    func() string { return roleMark + "system " },
	"user":      func() string { return roleMark + "user " },
	"assistant": func() string { return roleMark + "assistant " },
	"nearestFirst": func(turns []Turn) []Turn {
		turns = slices.Clone(turns)
		slices.Reverse(turns)
		return turns
	},
	"number": func(index int) int { return index + 1 },
}

// execute fills a template, with a mark in place of its preamble.
func (s *Set) execute(language, name string, data any) (string, error) {
	var text strings.Builder
	text.Grow(usualPromptBytes)
	if err := s.languages[language].ExecuteTemplate(&text, name, data); err != nil {
		return "", fmt.Errorf("prompt %s/%s.tmpl: %w", language, strings.TrimPrefix(name, roleMark), err)
	}
	return text.String(), nil
}

// split cuts a filled template into messages. Text before any role is the user's.
func split(text string) (messages []llm.Message) {
	role := "user"
	for more := true; more; {
		var content string
		content, text, more = strings.Cut(text, roleMark)
		if content = strings.TrimSpace(content); content != "" {
			messages = append(messages, llm.Message{Role: role, Content: content})
		}
		role, text, _ = strings.Cut(text, " ")
	}
	return messages
}
