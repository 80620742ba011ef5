// Package docs holds the manual to the code.
package docs

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"nodemeta/internal/hintset"
	"nodemeta/internal/testbed"
	"nodemeta/shared/settings"
)

// read joins the files that the patterns match, apart from tests.
func read(t *testing.T, patterns ...string) (text string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text += string(content)
		}
	}
	return text
}

// captures lists, sorted and once each, what the expression's first group matches.
func captures(expression, text string) []string {
	found := map[string]bool{}
	for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(text, -1) {
		found[match[1]] = true
	}
	return slices.Sorted(maps.Keys(found))
}

func TestSettings(t *testing.T) {
	page := read(t, "reference.md")
	var template struct {
		Parameters map[string]struct {
			Default string `yaml:"Default"`
		} `yaml:"Parameters"`
	}
	testbed.Equal(t, "error", nil, yaml.Unmarshal([]byte(read(t, "../template.yaml")), &template))
	testbed.Equal(
		t,
		"parameters",
		slices.Sorted(maps.Keys(template.Parameters)),
		captures("(?m)^\\| `([A-Z]\\w+)`", page),
	)

	var variables []string
	columns := map[string]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[settings.Settings]()) {
		if name := field.Tag.Get("env"); name != "" {
			if variables = append(variables, name); len(field.Index) == 1 {
				columns[field.Name] = fmt.Sprintf(
					" `%s` | `--%s` |",
					name,
					strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(name, "NODEMETA_"), "_", "-")),
				)
			}
		}
	}
	testbed.Equal(t, "variables", slices.Sorted(slices.Values(variables)), captures(`(NODEMETA_\w+)`, page))
	for name, parameter := range template.Parameters {
		testbed.Contains(
			t,
			page,
			fmt.Sprintf(
				"| `%s` |%s %s |",
				name,
				columns[name],
				strings.ReplaceAll(cmp.Or(parameter.Default, "none"), "*", "`*`"),
			),
		)
	}
	testbed.Contains(t, read(t, "propagate.md"), "`"+strings.Join(hintset.BootTaints, "`, `")+"`.")
}

func TestEveryCommandIsListed(t *testing.T) {
	testbed.Equal(
		t,
		"commands",
		captures(`(\w+)Command +.cmd:`, read(t, "../cmd/nodemeta/main.go")),
		captures("`nodemeta (\\w+)`", read(t, "cli.md")),
	)
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	shown := captures("(?s)```text\n(.*?)```", read(t, "../README.md"))
	testbed.Equal(t, "blocks of output", 1, len(shown))
	testbed.Contains(t, read(t, "../cmd/nodemeta/testdata/script/demo.txtar"), shown...)
}

func TestLinksAndPathsLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		for _, link := range captures(`\]\(([^):]+)\)`, read(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			headings := captures(
				`(?m)^#+ (.*)`,
				read(t, filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))),
			)
			if anchor != "" && !slices.ContainsFunc(headings, func(h string) bool {
				return strings.NewReplacer(" ", "-", "?", "").Replace(strings.ToLower(h)) == anchor
			}) {
				t.Errorf("%s: %s has no such heading", page, link)
			}
		}
		for _, path := range captures(`\b((?:events|deploy|shared|bench)/[\w./-]+\.(?:json|yaml|go))`, read(t, page)) {
			read(t, "../"+path)
		}
	}
}
