package imdsguard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"nodemeta/internal/rules"
	"nodemeta/internal/run"
	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imds"
)

// hit is a verdict that will become a finding, once its template's tags have said who owns it and whether it is muted.
type hit struct {
	imds.Verdict
	resource  string
	scope     finding.Scope
	severity  finding.Severity
	evidence  finding.Evidence
	lead      string // the message up to the reason
	named     string // the key in AWS's refusal
	nodeGroup bool
}

func (h hit) template() string { return cmp.Or(h.Content.TemplateID, h.Ref.ID) }

func withKey(keys []string, key string) []string {
	if key == "" || slices.Contains(keys, key) {
		return keys
	}
	return append(slices.Clone(keys), key)
}

// finish gives one finding for each rule, resource and template.
func (c *check) finish(ctx context.Context) (run.Outcome, error) {
	var ids []string
	for _, h := range c.hits {
		if h.Content.TemplateID != "" {
			ids = append(ids, h.Content.TemplateID)
		}
	}
	slices.Sort(ids)
	// This read outlives the run's deadline, or a sweep that ran out of time would notify about muted templates.
	tags, err := c.cloud.TemplateTags(context.WithoutCancel(ctx), slices.Compact(ids))
	c.outcome.Fault(c.reading.DefaultFault())
	c.outcome.Fault(err)

	type identity struct{ rule, resource, template string }
	placed := map[identity]int{}
	for _, h := range c.hits {
		f := h.finding(imds.Place{Region: c.cloud.Region, TemplateTags: tags[h.template()], NodeGroup: h.nodeGroup})
		id := identity{f.Rule, f.Resource, f.LaunchTemplate}
		at, repeated := placed[id]
		if !repeated {
			placed[id] = len(c.outcome.Report.Findings)
			c.outcome.Report.Findings = append(c.outcome.Report.Findings, f)
			continue
		}
		first := &c.outcome.Report.Findings[at]
		if f.Version != first.Version {
			first.Message += fmt.Sprintf(" So does version %d, over %s.", f.Version, finding.Quote(f.Keys...))
		}
		first.Keys = append(first.Keys, f.Keys...)
	}
	return c.outcome, cloud.Summary(c.retryable)
}

func (h hit) finding(place imds.Place) finding.Finding {
	rule := rules.MetadataTagConflict
	if h.severity == finding.Warning && !h.Conflict() {
		rule = rules.MetadataSettingUnknown
	}
	return finding.Finding{
		Rule:           rule.Name,
		Severity:       h.severity,
		Resource:       h.resource,
		LaunchTemplate: h.template(),
		Version:        h.Content.Number,
		Keys:           withKey(h.Keys(), h.named),
		Message:        h.lead + ": " + h.Why(h.named) + ".",
		Fix:            h.Fix(place),
		Muted:          h.Group.Muted() || fleet.IsTrue(place.TemplateTags.Value(fleet.MuteTag)),
		Scope:          h.scope,
		Evidence:       h.evidence,
		Cause:          h.Cause(),
	}
}
