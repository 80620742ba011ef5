package propagate

import (
	"fmt"
	"slices"
	"strings"

	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/hints"
	"nodemeta/shared/keyrules"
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

func (g *GroupPlan) finding(rule string, severity finding.Severity, keys []string, message, fix string) finding.Finding {
	return finding.Finding{Rule: rule, Severity: severity, Resource: g.Name, Keys: keys, Message: message, Fix: fix, Muted: g.muted, Scope: g.scope}
}

// leftOut is an error where a taint is among the tags: then the group gets no label hints at all.
func leftOut(tags fleet.Tags) (finding.Severity, string) {
	if slices.ContainsFunc(tags, func(tag fleet.Tag) bool { return hints.FamilyOf(tag.Key) == hints.Taint }) {
		return finding.Error, " A taint is among them, so no label is hinted either: that would wake the group for pods that cannot run on it."
	}
	return finding.Warning, ""
}

// report turns whatever got in the way of the wanted tags into one finding for each rule.
func (g *GroupPlan) report(wanted hints.Wanted, unsaved []error) {
	add := func(rule string, severity finding.Severity, keys []string, message, fix string) {
		if len(keys) > 0 {
			g.findings = append(g.findings, g.finding(rule, severity, keys, message, fix))
		}
	}
	var conflicts, unusable []string
	for _, tag := range g.tags.Conflicts {
		conflicts = append(conflicts, fmt.Sprintf("%q is %q and should be %q", tag.Key, g.before.Value(tag.Key), tag.Value))
	}
	add("tag-conflict", finding.Warning, keysOf(g.tags.Conflicts),
		"Tags that someone else wrote disagree with the nodes, and nodemeta leaves them alone: "+strings.Join(conflicts, "; ")+".",
		"Correct or delete them where they are managed. To let nodemeta take over such hints, set Adopt.")

	severity, taint := leftOut(g.tags.NoRoom)
	add("tag-limit", severity, keysOf(g.tags.NoRoom),
		fmt.Sprintf("%s left out, because nodemeta fills a group to %d of its %d tags and hints labels only with all of their taints: %s.%s",
			finding.Count(len(g.tags.NoRoom), "tag"), ledger.Fill, fleet.MaxTags, finding.Quote(keysOf(g.tags.NoRoom)...), taint),
		"Remove tags that the group does not need, or list labels that no pod selects in SkipLabels.")

	severity, taint = leftOut(g.tags.TooLong)
	add("tag-too-long", severity, keysOf(g.tags.TooLong),
		fmt.Sprintf("These tags are left out, because a key holds %d characters with its prefix: %s.%s", fleet.MaxKeyLength, finding.Quote(keysOf(g.tags.TooLong)...), taint),
		fmt.Sprintf("Shorten the label or taint key to %d characters, or list it in SkipLabels or SkipTaints.", fleet.MaxKeyLength-len(hints.LabelPrefix)))

	for _, tag := range wanted.Unusable {
		unusable = append(unusable, fmt.Sprintf("in %q, %s", tag.Key, hints.Unusable(tag.Key, tag.Value)))
	}
	add("tag-unusable", finding.Warning, keysOf(wanted.Unusable),
		"Cluster Autoscaler drops or misreads hints on the group or its node group: "+strings.Join(unusable, "; ")+".",
		"Correct or delete them where they are managed.")

	add("taint-effects", finding.Warning, wanted.SeveralEffect,
		"A tag holds one effect, so only the strictest is hinted for "+finding.Quote(wanted.SeveralEffect...)+".",
		"Make pods tolerate every effect of the key, or give the key one effect.")

	unknown := "The user data sets these labels or taints in a way that cannot be known before boot, so they get no hint: " + finding.Quote(sorted(wanted.Unknown)...) + "."
	if wanted.Unreadable != nil {
		unknown = fmt.Sprintf("The user data cannot be read (%v), so its labels and taints get no hint.", wanted.Unreadable)
	}
	add("userdata-unknown", finding.Warning, wanted.Unknown, unknown,
		"If pods select or tolerate them, state the values in the user data or as "+hints.Prefix+" tags. Otherwise list them in SkipLabels or SkipTaints.")

	add(keyrules.KubeletRule, finding.Error, wanted.Refused,
		"The kubelet exits when it is given a reserved or malformed label, so the next node will never join: "+finding.Quote(sorted(wanted.Refused)...)+".",
		"Take them out of the labels and the user data. For a reserved one, enable nodelabel and declare it as the tag "+fleet.DeclaredLabel+"KEY.")

	if len(unsaved) > 0 {
		g.findings = append(g.findings, NotSaved(g.Name, unsaved...))
	}
}

// NotSaved is the warning about what a saved folder lacks for a resource. Each error says how to save one thing.
func NotSaved(resource string, unsaved ...error) finding.Finding {
	var steps []string
	for _, err := range unsaved {
		steps = append(steps, err.Error())
	}
	return finding.Finding{
		Rule: "not-saved", Severity: finding.Warning, Resource: resource,
		Message: "The folder lacks something that is needed here, so the result is incomplete.", Fix: strings.Join(steps, "\n"),
	}
}

func (g *GroupPlan) ledgerUnreadable(err error) finding.Finding {
	return g.finding("ledger-unreadable", finding.Error, []string{ledger.Key},
		fmt.Sprintf("The tag %s says which tags are nodemeta's, and %v, so nothing is written to this group.", ledger.Key, err),
		"Upgrade nodemeta if a newer one has run here. Otherwise delete that tag together with the hints that nodemeta wrote, and it starts afresh.")
}

func (g *GroupPlan) writeRefused(outcome ledger.Outcome) finding.Finding {
	keys := sorted(keysOf(outcome.Refused))
	return g.finding("write-refused", finding.Error, keys,
		fmt.Sprintf("AWS refused to write %s: %v.", finding.Quote(keys...), outcome.Refusal),
		"Allow these keys in the role's permissions boundary, the service control policy or the tag policy. The next sweep tries again.")
}
