package propagate

import (
	"fmt"
	"slices"
	"strings"

	"nodemeta/internal/hinttag"
	"nodemeta/internal/rules"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
)

// own marks a finding as this group's.
func (g *GroupPlan) own(f finding.Finding) finding.Finding {
	f.Cluster, f.NodeGroup = g.cluster, g.nodeGroup
	f.Muted, f.Scope = g.mute.Covers(f.Rule), g.scope
	return f
}

func (g *GroupPlan) finding(rule rules.Rule, keys []string, message, fix string) finding.Finding {
	f := rule.On(g.Name, message, fix)
	f.Keys = keys
	return g.own(f)
}

// report adds a finding about the keys, if there are any.
func (g *GroupPlan) report(rule rules.Rule, keys []string, message, fix string) {
	if len(keys) > 0 {
		g.findings = append(g.findings, g.finding(rule, keys, message, fix))
	}
}

// reportPlanned reports the wanted tags that the plan leaves out.
func (g *GroupPlan) reportPlanned() {
	var conflicts []string
	for _, tag := range g.tags.Conflicts {
		conflicts = append(
			conflicts,
			fmt.Sprintf("%q is %q and should be %q", tag.Key, g.before.Value(tag.Key), tag.Value),
		)
	}
	g.report(rules.TagConflict, g.tags.Conflicts.Keys(),
		"Tags that someone else wrote disagree with the nodes, and nodemeta leaves them alone: "+
			strings.Join(conflicts, "; ")+".",
		"Correct or delete them where they are managed. To let nodemeta take over such hints, set Adopt.")

	g.reportLeftOut(rules.TagLimit, g.tags.NoRoom,
		fmt.Sprintf("%s left out, because nodemeta fills a group to %d of its %d tags and hints labels only with all "+
			"of their taints", finding.Count(len(g.tags.NoRoom), "tag"), ledger.Fill, fleet.MaxTags),
		"Remove tags that the group does not need, or list labels that no pod selects in SkipLabels.")

	g.reportLeftOut(rules.TagTooLong, g.tags.TooLong,
		fmt.Sprintf("These tags are left out, because a key holds %d characters with its prefix", fleet.MaxKeyLength),
		fmt.Sprintf("Shorten the label or taint key to %d characters, or list it in SkipLabels or SkipTaints.",
			fleet.MaxKeyLength-len(hinttag.LabelPrefix)))
}

// reportLeftOut is an error where a taint is among the tags, because then the group gets no label hints at all.
func (g *GroupPlan) reportLeftOut(rule rules.Rule, tags fleet.Tags, reason, fix string) {
	message := reason + ": " + finding.Quote(tags.Keys()...) + "."
	if slices.ContainsFunc(tags, func(tag fleet.Tag) bool { return hinttag.FamilyOf(tag.Key) == hinttag.Taint }) {
		rule = rule.As(finding.Error)
		message += " A taint is among them, so no label is hinted either: " +
			"that would wake the group for pods that cannot run on it."
	}
	g.report(rule, tags.Keys(), message, fix)
}

// NotSaved is the warning about what a saved folder lacks for a resource. Each error says how to save one thing.
func NotSaved(resource string, unsaved ...error) finding.Finding {
	var steps []string
	for _, err := range unsaved {
		steps = append(steps, err.Error())
	}
	return rules.NotSaved.On(resource,
		"The folder lacks something that is needed here, so the result is incomplete.", strings.Join(steps, "\n"))
}

func (g *GroupPlan) reportLedger(err error) {
	g.report(rules.LedgerUnreadable, []string{ledger.Key},
		fmt.Sprintf("The tag %s says which tags are nodemeta's, and %v, so nothing is written to this group.",
			ledger.Key, err),
		"Upgrade nodemeta if a newer one has run here. Otherwise delete that tag together with the hints that "+
			"nodemeta wrote, and it starts afresh.")
}

func (g *GroupPlan) writeRefused(written ledger.Outcome) finding.Finding {
	keys := slices.Compact(slices.Sorted(slices.Values(written.Refused.Keys())))
	return g.finding(rules.WriteRefused, keys,
		fmt.Sprintf("AWS refused to write %s: %v.", finding.Quote(keys...), written.Refusal),
		"Allow these keys in the role's permissions boundary, the service control policy or the tag policy. "+
			"The next sweep tries again.")
}
