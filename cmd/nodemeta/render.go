package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"nodemeta/shared/finding"
	"nodemeta/shared/hints"
)

// indent also keeps control characters in AWS's or a user's text from reaching the terminal.
func indent(paragraph, by string) string {
	lines := strings.Split(paragraph, "\n")
	for i, line := range lines {
		lines[i] = finding.Plain(line)
	}
	return strings.Join(lines, "\n"+by)
}

// shortKey drops the prefix that every hint has.
func shortKey(change finding.Change) string {
	if key, isHint := strings.CutPrefix(change.Key, hints.Prefix); isHint && change.Node == "" {
		return finding.Plain(key)
	}
	return cmp.Or(change.Kind, "tag") + " " + finding.Plain(change.Key)
}

// diff shows the changes to one group or node, and below them what is settled.
func (t *terminal) diff(title string, changes, settled []finding.Change) {
	type row struct {
		color      text.Color
		line, note string
	}
	var rows []row
	width := 0
	add := func(color text.Color, mark string, c finding.Change, value string) {
		r := row{color, fmt.Sprintf("%s %s = %s", mark, shortKey(c), value), c.Source}
		if c.Unseen {
			r.note += "; the autoscaler could not see this taint"
		}
		rows, width = append(rows, r), max(width, utf8.RuneCountInString(r.line))
	}
	for _, c := range changes {
		switch value := finding.Quote(c.Value); {
		case c.Action == finding.Delete:
			add(text.FgRed, "-", c, value)
		case c.Previous == nil:
			add(text.FgGreen, "+", c, value)
		case *c.Previous == c.Value:
			add(text.FgYellow, "~", c, value+" (PropagateAtLaunch changes)")
		default:
			add(text.FgYellow, "~", c, finding.Quote(*c.Previous)+" -> "+value)
		}
	}
	for _, c := range settled {
		add(text.Faint, " ", c, finding.Quote(c.Value))
	}
	if len(rows) == 0 {
		return
	}
	t.printf("%s\n", t.paint(text.Bold, title))
	for _, r := range rows {
		note := ""
		if r.note != "" {
			note = strings.Repeat(" ", width-utf8.RuneCountInString(r.line)) + t.paint(text.Faint, "  # "+r.note)
		}
		t.printf("  %s%s\n", t.paint(r.color, r.line), note)
	}
	t.printf("\n")
}

// changes shows sorted changes, under the group or node of each.
func (t *terminal) changes(all []finding.Change) {
	for len(all) > 0 {
		n, title := 1, finding.Plain(all[0].Group)
		for n < len(all) && all[n].Group == all[0].Group && all[n].Node == all[0].Node {
			n++
		}
		if all[0].Node != "" {
			title = fmt.Sprintf("%s (node of %s)", finding.Plain(all[0].Node), title)
		}
		t.diff(title, all[:n], nil)
		all = all[n:]
	}
}

func (t *terminal) severity(f finding.Finding) string {
	switch {
	case f.Muted:
		return t.paint(text.Faint, "muted "+string(f.Severity))
	case f.Severity == finding.Error:
		return t.paint(text.FgRed, string(f.Severity))
	}
	return t.paint(text.FgYellow, string(f.Severity))
}

func (t *terminal) findings(all []finding.Finding) {
	for _, f := range all {
		t.printf("%s [%s] %s\n  %s\n  fix: %s\n\n", t.severity(f), f.Rule, t.paint(text.Bold, finding.Plain(f.Resource)), indent(f.Message, "  "), indent(f.Fix, "    "))
	}
}

func (t *terminal) table(header table.Row, body []table.Row) {
	rows := table.NewWriter()
	rows.Style().Options = table.OptionsNoBordersAndSeparators
	rows.Style().Box.PaddingLeft, rows.Style().Box.PaddingRight = "", "  "
	rows.SuppressTrailingSpaces()
	rows.AppendHeader(header)
	rows.AppendRows(body)
	t.printf("%s\n", rows.Render())
}

func changeTotals(changes []finding.Change) (set, deleted int) {
	for _, change := range changes {
		if change.Action == finding.Set {
			set++
		}
	}
	return set, len(changes) - set
}

// findingTotals never lets a run that could not read everything pass for clean.
func findingTotals(findings []finding.Finding, err error) string {
	totals := finding.Totals(findings, "muted")
	if err != nil {
		return totals + ". This is incomplete, because something failed."
	}
	return totals + "."
}

// report is the JSON of the commands that work on an account.
type report struct {
	finding.Result
	// Incomplete is set when the command exits with 2, so that a reader of the JSON alone does not take it for clean.
	Incomplete bool             `json:"incomplete,omitempty"`
	Settled    []finding.Change `json:"settled,omitempty"`
	Queued     int              `json:"queued,omitempty"` // groups that were left to the stack's function
}

// finish prints the JSON if that was asked for, and gives the error that decides the exit code.
func (f *awsFlags) finish(t *terminal, r report, err error) error {
	r.Incomplete = err != nil
	if f.Output == "json" {
		r.Tidy()
		err = errors.Join(err, t.json(r))
	}
	if err == nil && r.Fails() {
		return errFindings
	}
	return err
}
