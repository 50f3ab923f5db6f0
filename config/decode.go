package config

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml/ast"
)

// decoder fills a Config from YAML nodes. It reads every value from its
// spelling, as it does a variable's, so a secret of 0123 or a target named 2024
// stays what was typed.
type decoder struct {
	anchors map[string]ast.Node
	aliases int
}

// maxAliases keeps anchors that refer to each other from multiplying.
const maxAliases = 10_000

func (d *decoder) decode(node ast.Node, into reflect.Value, path string) error {
	fail := func(format string, args ...any) error {
		return fmt.Errorf("line %d: %s "+format, append([]any{node.GetToken().Position.Line, path}, args...)...)
	}
	text := ""
	switch node := node.(type) {
	case nil, *ast.NullNode:
		return nil
	case *ast.AnchorNode:
		d.anchors[node.Name.GetToken().Value] = node.Value
		return d.decode(node.Value, into, path)
	case *ast.AliasNode:
		anchored := d.anchors[node.Value.GetToken().Value]
		if d.aliases++; anchored == nil || d.aliases > maxAliases {
			return fail("refers to an unknown or circular anchor")
		}
		return d.decode(anchored, into, path)
	case *ast.MappingNode:
		if into.Kind() == reflect.Slice && isSection(reflect.New(into.Type().Elem()).Elem()) {
			return fail("is a list; start each entry with \"- \"")
		} else if !isSection(into) {
			return fail("takes a value, not keys; put quotes around a value with a colon or braces in it")
		}
		return d.decodeSection(node, into, path)
	case *ast.SequenceNode:
		if into = mainValue(into); into.Kind() != reflect.Slice {
			return fail("takes one value, not a list")
		}
		into.Set(reflect.MakeSlice(into.Type(), len(node.Values), len(node.Values)))
		for i, item := range node.Values {
			if err := d.decode(item, into.Index(i), path); err != nil {
				return err
			}
		}
		return nil
	case *ast.LiteralNode:
		text = strings.TrimSpace(node.Value.Value)
	case ast.ScalarNode:
		if _, tagged := node.(*ast.TagNode); tagged {
			return fail("starts with !; put quotes around it")
		}
		text = node.GetToken().Value
	default:
		return fail("has a form that is not supported")
	}
	if err := assign(into, text); err != nil {
		return fail("is wrong: %w", err)
	}
	return nil
}

var keySpelling = strings.NewReplacer("-", "_", " ", "_")

func (d *decoder) decodeSection(node *ast.MappingNode, into reflect.Value, path string) error {
	keys, seen := keysOf(into), map[string]bool{}
	for _, entry := range node.Values {
		token := entry.Key.GetToken()
		key := keySpelling.Replace(strings.ToLower(strings.TrimSpace(token.Value)))
		full := strings.TrimPrefix(path+"."+key, ".")
		value, known := keys[key]
		if !known {
			return fmt.Errorf("line %d: unknown key %.60q; did you mean %q?", token.Position.Line, full, nearest(key, dottedKeys(keys)))
		}
		if seen[key] {
			return fmt.Errorf("line %d: %s is set twice", token.Position.Line, full)
		}
		seen[key] = true
		if err := d.decode(entry.Value, value, full); err != nil {
			return err
		}
	}
	return nil
}

func isSection(value reflect.Value) bool {
	_, parsesItself := value.Addr().Interface().(encoding.TextUnmarshaler)
	return value.Kind() == reflect.Struct && !parsesItself
}

// mainValue is what a section's shorthand sets: its first key.
func mainValue(value reflect.Value) reflect.Value {
	if isSection(value) {
		return value.Field(0)
	}
	return value
}

func keysOf(section reflect.Value) map[string]reflect.Value {
	keys := map[string]reflect.Value{}
	for i := range section.NumField() {
		tag := section.Type().Field(i).Tag
		if key, _, _ := strings.Cut(cmp.Or(tag.Get("yaml"), tag.Get("json")), ","); key != "-" {
			keys[key] = section.Field(i)
		}
	}
	return keys
}

func dottedKeys(keys map[string]reflect.Value) []string {
	all := slices.Sorted(maps.Keys(keys))
	for _, key := range all {
		if isSection(keys[key]) {
			for _, inner := range slices.Sorted(maps.Keys(keysOf(keys[key]))) {
				all = append(all, key+"."+inner)
			}
		}
	}
	return all
}

func nearest(word string, candidates []string) string {
	word = fmt.Sprintf("%.100s", word)
	return slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

func assign(value reflect.Value, text string) error {
	value = mainValue(value)
	if parser, ok := value.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return parser.UnmarshalText([]byte(text))
	}
	text = strings.TrimSpace(text)
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		return assign(value.Elem(), text)
	case reflect.Bool:
		truth, known := booleans[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		value.SetBool(truth)
	case reflect.Int:
		number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
		value.SetInt(int64(number))
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number; write it like 0.5", text)
		}
		value.SetFloat(number)
	case reflect.Slice:
		items := []string{text}
		if value.Type().Elem().Kind() == reflect.String {
			items = strings.Split(text, ",")
		}
		value.Set(reflect.MakeSlice(value.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(value.Index(i), item); err != nil {
				return err
			}
		}
	default:
		value.SetString(text)
	}
	return nil
}
