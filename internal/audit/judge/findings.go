package judge

import (
	"fmt"
	"slices"

	"nodemeta/internal/hinttag"
	"nodemeta/internal/rules"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
)

// findings are those about the group's node and its hints, whether or not it has opted in.
func (h *hearing) findings() []finding.Finding {
	found := slices.Concat(h.hints.Findings(h.Group), h.obstacles())
	if warning, unreadable := h.mute.Warning(h.ASG.Name); unreadable {
		found = append(found, warning)
	}
	for i := range found {
		found[i].Muted = h.mute.Covers(found[i].Rule)
	}
	return found
}

// obstacles are the findings about the hints that apply could not write.
func (h *hearing) obstacles() (found []finding.Finding) {
	add := func(rule rules.Rule, keys []string, problem, fix string) {
		if len(keys) > 0 {
			f := rule.On(h.ASG.Name, fmt.Sprintf("%s: %s.", problem, finding.Quote(keys...)), fix)
			f.Keys = keys
			found = append(found, f)
		}
	}
	if h.ledgerErr != nil {
		add(rules.LedgerUnreadable, []string{ledger.Key},
			"No hint is written, because the tag that says which tags are nodemeta's cannot be read",
			"Upgrade nodemeta if a newer one has run here. Otherwise delete that tag and the hints that it wrote.")
		return found
	}
	add(rules.TagConflict, h.plan.Conflicts.Keys(),
		"Tags that someone else wrote disagree with the nodes",
		"Correct or delete them where they are managed. To let nodemeta take over such hints, set Adopt.")
	add(leftOut(rules.TagLimit, h.plan.NoRoom), h.plan.NoRoom.Keys(),
		"The group has no room for these hints",
		"Remove tags that the group does not need, or list labels that no pod selects in SkipLabels.")
	add(leftOut(rules.TagTooLong, h.plan.TooLong), h.plan.TooLong.Keys(),
		"These hints are too long for a tag",
		"Shorten the label or taint key, or list it in SkipLabels or SkipTaints.")
	return found
}

// leftOut makes a rule an error where a taint is left out, because then no label is hinted either.
func leftOut(rule rules.Rule, tags fleet.Tags) rules.Rule {
	if slices.ContainsFunc(tags, func(tag fleet.Tag) bool { return hinttag.FamilyOf(tag.Key) == hinttag.Taint }) {
		return rule.As(finding.Error)
	}
	return rule
}
