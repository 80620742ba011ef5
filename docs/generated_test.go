package docs

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"nodemeta/internal/rules"
	"nodemeta/internal/testbed"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

// generated holds a part of a page, between its two comments, to the text that the code gives.
func generated(t *testing.T, page, name, want string) {
	t.Helper()
	opening := "<!-- generated: " + name + " -->\n"
	before, rest, opened := strings.Cut(read(t, page), opening)
	got, after, closed := strings.Cut(rest, "<!-- end -->")
	if !opened || !closed {
		t.Fatalf("%s has no generated part %q", page, name)
	}
	if *update {
		testbed.Equal(t, "error", nil, os.WriteFile(page, []byte(before+opening+want+"<!-- end -->"+after), 0o600))
		return
	}
	testbed.Equal(t, page+" (go test ./docs -update rewrites it)", want, got)
}

func ruleTable(reporters rules.Reporter) string {
	table := "| Rule | From | Severity | Finds |\n|---|---|---|---|\n"
	for _, rule := range rules.From(reporters) {
		severity := string(rule.Severity)
		if rule.Exception != "" {
			severity += "; " + rule.Exception
		}
		table += fmt.Sprintf(
			"| `%s` | %s | %s | %s |\n",
			rule.Name,
			strings.Join(rule.From.Names(), ", "),
			severity,
			rule.Summary,
		)
	}
	return table
}

func TestRuleTables(t *testing.T) {
	generated(t, "reference.md", "rules", ruleTable(^rules.Lint))
	generated(t, "lint.md", "lint rules", ruleTable(rules.Lint))
}
