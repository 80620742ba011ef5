package propagate

import (
	"fmt"
	"slices"
	"strings"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hintset"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/rules"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
)

func keysOf(tags fleet.Tags) []string {
	keys := make([]string, len(tags))
	for i, tag := range tags {
		keys[i] = tag.Key
	}
	return keys
}

func sorted(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }

func (g *GroupPlan) finding(rule rules.Rule, keys []string, message, fix string) finding.Finding {
	f := rule.On(g.Name, message, fix)
	f.Keys, f.Muted, f.Scope = keys, g.muted, g.scope
	return f
}

// report adds a finding about the keys, if there are any.
func (g *GroupPlan) report(rule rules.Rule, keys []string, message, fix string) {
	if len(keys) > 0 {
		g.findings = append(g.findings, g.finding(rule, keys, message, fix))
	}
}

// reportTags gives one finding for each thing that got in the way of the wanted tags.
func (g *GroupPlan) reportTags(set hintset.Set) {
	var conflicts, unusable []string
	for _, tag := range g.tags.Conflicts {
		conflicts = append(
			conflicts,
			fmt.Sprintf("%q is %q and should be %q", tag.Key, g.before.Value(tag.Key), tag.Value),
		)
	}
	g.report(rules.TagConflict, keysOf(g.tags.Conflicts),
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

	for _, tag := range set.Unusable {
		unusable = append(unusable, fmt.Sprintf("in %q, %s", tag.Key, autoscaler.Unusable(tag.Key, tag.Value)))
	}
	g.report(rules.TagUnusable, keysOf(set.Unusable),
		"Cluster Autoscaler drops or misreads hints on the group or its node group: "+strings.Join(unusable, "; ")+".",
		"Correct or delete them where they are managed.")

	g.report(rules.TaintEffects, set.SeveralEffects,
		"A tag holds one effect, so only the strictest is hinted for "+finding.Quote(set.SeveralEffects...)+".",
		"Make pods tolerate every effect of the key, or give the key one effect.")
}

// reportLeftOut is an error where a taint is among the tags, because then the group gets no label hints at all.
func (g *GroupPlan) reportLeftOut(rule rules.Rule, tags fleet.Tags, reason, fix string) {
	message := reason + ": " + finding.Quote(keysOf(tags)...) + "."
	if slices.ContainsFunc(tags, func(tag fleet.Tag) bool { return hinttag.FamilyOf(tag.Key) == hinttag.Taint }) {
		rule = rule.As(finding.Error)
		message += " A taint is among them, so no label is hinted either: " +
			"that would wake the group for pods that cannot run on it."
	}
	g.report(rule, keysOf(tags), message, fix)
}

// reportNode gives the findings about the node itself.
func (g *GroupPlan) reportNode(node forecast.Node, set hintset.Set) {
	unknown := forecast.Keys(set.Unknown)
	message := "The user data sets these labels or taints in a way that cannot be known before boot, so they get no " +
		"hint: " + finding.Quote(unknown...) + "."
	if node.Unreadable != nil {
		message = fmt.Sprintf(
			"The user data cannot be read (%v), so its labels and taints get no hint.",
			node.Unreadable,
		)
	}
	g.report(rules.UserDataUnknown, unknown, message,
		"If pods select or tolerate them, state the values in the user data or as "+hinttag.Prefix+" tags. "+
			"Otherwise list them in SkipLabels or SkipTaints.")

	g.report(
		rules.KubeletLabel,
		node.Refused,
		"The kubelet exits when it is given a reserved or malformed label, so the next node will never join: "+
			finding.Quote(sorted(node.Refused)...)+".",
		"Take them out of the labels and the user data. For a reserved one, enable nodelabel and declare it as the tag "+
			fleet.DeclaredLabel+"KEY.",
	)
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
	keys := sorted(keysOf(written.Refused))
	return g.finding(rules.WriteRefused, keys,
		fmt.Sprintf("AWS refused to write %s: %v.", finding.Quote(keys...), written.Refusal),
		"Allow these keys in the role's permissions boundary, the service control policy or the tag policy. "+
			"The next sweep tries again.")
}
