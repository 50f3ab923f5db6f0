package sink

import (
	"embed"
	"strings"
	"text/template"
)

// The views are templates, so that an estimate is written once for every way of
// splitting it. They are made anew after any migration, so a change to them needs one.
//
//go:embed views/*.sql
var views embed.FS

var viewFunctions = template.FuncMap{
	"list":      func(items ...string) []string { return items },
	"parameter": func(name string) string { return "{" + name + ":String}" },
	"split": func(by string, flags ...string) map[string]any {
		options := map[string]any{"Split": by}
		for _, flag := range flags {
			options[flag] = true
		}
		return options
	},
}

// viewScript returns the statements that make every view, in the order of their files' names.
func viewScript() (string, error) {
	templates, err := template.New("").Funcs(viewFunctions).ParseFS(views, "views/*.sql")
	if err != nil {
		return "", err
	}
	files, err := views.ReadDir("views")
	var script strings.Builder
	for i := 0; i < len(files) && err == nil; i++ {
		err = templates.ExecuteTemplate(&script, files[i].Name(), nil)
	}
	return script.String(), err
}
