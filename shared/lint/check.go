// Package lint finds, in files, the labels, taints and tags that some layer will refuse once they are deployed.
// The manifest package reads the files and keyrules judges the keys. This package knows which layers each kind
// of resource passes through, says what will happen and how to avoid it, and writes the report.
package lint

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"nodemeta/internal/rules"
	"nodemeta/shared/finding"
	"nodemeta/shared/keyrules"
	"nodemeta/shared/manifest"
)

// checker judges the resources of one file.
type checker struct {
	name      string
	file      *manifest.File
	karpenter keyrules.Karpenter

	resource  *manifest.Resource // the one being judged
	findings  []finding.Finding
	excerpts  map[string]string // by finding id
	removable []removal
	seen      map[string]int // how many findings share each identity
}

// removal is an injected label that --fix takes out.
type removal struct {
	resource string
	label    manifest.Entry
}

func check(name string, file *manifest.File, karpenter keyrules.Karpenter) *checker {
	c := &checker{name: name, file: file, karpenter: karpenter, excerpts: map[string]string{}, seen: map[string]int{}}
	for _, c.resource = range file.Resources {
		for _, flaw := range c.resource.Flaws {
			c.add(finding.Finding{Rule: rules.MalformedField.Name, Severity: rules.MalformedField.Severity,
				Line: flaw.Line, Keys: flaw.Keys,
				Message: flaw.Problem, Fix: flaw.Fix, Muted: c.allowed(rules.MalformedField, flaw.Line)})
		}
		c.labels()
		c.taints()
		c.tags()
		c.instanceTags()
		c.room()
	}
	return c
}

// add gives a finding an id that leaves out its line, so that it survives edits elsewhere in the file.
func (c *checker) add(f finding.Finding) {
	f.File, f.Resource = c.name, c.resource.Name
	identity := finding.Hash(append([]string{f.Rule, f.File, f.Resource}, f.Keys...)...)
	f.ID = finding.Hash(identity, strconv.Itoa(c.seen[identity]))
	c.seen[identity]++
	c.findings = append(c.findings, f)

	text, showable := c.file.Line(f.Line)
	if !showable {
		text = finding.Quote(f.Keys...)
	}
	c.excerpts[f.ID] = strings.TrimSpace(strings.ReplaceAll(text, "\t", " "))
}

// report adds a finding about one entry, on the line of its key.
func (c *checker) report(rule rules.Rule, e manifest.Entry, message, fix string) {
	c.reportAt(e.Key, rule, e, message, fix)
}

// reportAt is report for a fault in one part of an entry, which may have a line of its own.
func (c *checker) reportAt(part manifest.Text, rule rules.Rule, e manifest.Entry, message, fix string) {
	line := cmp.Or(part.Line, e.Key.Line)
	c.add(finding.Finding{Rule: rule.Name, Severity: rule.Severity, Line: line, Keys: []string{e.Key.Value}, Message: message, Fix: fix,
		Muted: c.allowed(rule, line, e.Key.Line, e.FieldLine)})
}

// reportAll adds one finding for entries that share a cause. Those that a comment allows get a muted one of
// their own, so that the comment hides no other key.
func (c *checker) reportAll(rule rules.Rule, entries []manifest.Entry, message func(keys string) string, fix string) {
	for _, muted := range []bool{false, true} {
		f := finding.Finding{Rule: rule.Name, Severity: rule.Severity, Fix: fix, Muted: muted}
		for _, e := range entries {
			if c.allowed(rule, e.Key.Line, e.FieldLine) == muted {
				if f.Keys == nil {
					f.Line = e.Key.Line
				}
				f.Keys = append(f.Keys, e.Key.Value)
			}
		}
		if f.Keys != nil {
			f.Message = message(finding.QuoteSome(f.Keys, keysShown))
			c.add(f)
		}
	}
}

// keysShown keeps a message short. The finding lists every key.
const keysShown = 2

var allowComment = regexp.MustCompile(`(?:^|\s)#\s*nodemeta:allow\s+([a-z-]+(?:,\s*[a-z-]+)*)`)

// allowed looks for a comment that names the rule, on any of the lines or alone on the line above.
func (c *checker) allowed(rule rules.Rule, lines ...int) bool {
	names := func(text string) bool {
		comment := allowComment.FindStringSubmatch(text)
		return comment != nil && slices.Contains(strings.Fields(strings.ReplaceAll(comment[1], ",", " ")), rule.Name)
	}
	return slices.ContainsFunc(lines, func(line int) bool {
		own, _ := c.file.Line(line)
		above, _ := c.file.Line(line - 1)
		return names(own) || strings.HasPrefix(strings.TrimSpace(above), "#") && names(above)
	})
}

// refusal words a verdict that does not pass: only a certain refusal is an error.
func refusal(layer, what, key string, verdict keyrules.Verdict, consequence string) (finding.Severity, string) {
	subject := " the " + what + " " + finding.Quote(key) + " because " + verdict.Reason
	switch verdict.Outcome {
	case keyrules.Refused:
		return finding.Error, layer + " refuses" + subject + ", so " + consequence + "."
	case keyrules.LikelyRefused:
		return finding.Warning, layer + " likely refuses" + subject + "; if so, " + consequence + "."
	}
	return finding.Warning, layer + " may refuse" + subject + "; if so, " + consequence + "."
}
