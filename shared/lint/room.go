package lint

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/hints"
	"nodemeta/shared/ledger"
	"nodemeta/shared/manifest"
)

// Tags that land on an Auto Scaling group though no file lists them.
const (
	eksTags      = 5
	eksLabels    = 2 // the hints for nodegroup and capacityType
	eksctlLabels = 2 // on a managed group, under alpha.eksctl.io
	eksctlTags   = 7 // on a self-managed group: six of eksctl's, and the cluster's
)

// atMost reports the entries past a limit on their number.
func (c *checker) atMost(rule string, limit int, entries []manifest.Entry, layer, what, consequence string) {
	if len(entries) > limit {
		c.reportAll(rule, finding.Error, entries[limit:], func(string) string {
			return fmt.Sprintf("%s takes at most %d %s and here are %d, so %s.", layer, limit, what, len(entries), consequence)
		}, fmt.Sprintf("Remove %d.", len(entries)-limit))
	}
}

// wanted is a hint that propagate would write, and the entry that asks for it.
type wanted struct {
	key    string
	source manifest.Entry
}

// room checks that the hints for a group fit on its Auto Scaling group, if propagate will act on it.
func (c *checker) room() {
	r := c.resource
	var own fleet.Tags
	for _, tag := range r.Tags {
		own = append(own, fleet.Tag{Key: tag.Key.Value, Value: tag.Value.Value})
	}
	taken, present := 1, map[string]bool{} // the ledger
	switch {
	case fleet.IsTrue(own.Value(fleet.IgnoreTag)):
		return
	case r.Kind == manifest.ManagedGroup:
		taken += eksTags + eksLabels + countIf(r.Eksctl, eksctlLabels) + countIf(!r.OwnTemplate, 1) // the last is ephemeral storage
	case r.Kind == manifest.Group && fleet.IsTrue(own.Value(fleet.EnableTag)):
		taken += len(c.countedTags()) + countIf(r.Eksctl, eksctlTags)
		for _, tag := range own {
			present[tag.Key] = true
		}
	default:
		return
	}

	var sources []manifest.Entry
	for _, hint := range wantedHints(r) {
		if present[hint.key] {
			continue
		}
		present[hint.key] = true
		length := utf8.RuneCountInString(hint.key)
		if length <= fleet.MaxKeyLength || hint.source.Key.Unresolved {
			sources = append(sources, hint.source)
		} else if hint.key != hint.source.Key.Value { // a tag that is too long itself is already reported
			c.report(ruleTagTooLong, finding.Warning, hint.source,
				fmt.Sprintf("Auto Scaling takes tag keys of %d characters and the hint for %s has %d, so nodemeta cannot write it and the group may not scale from zero.",
					fleet.MaxKeyLength, finding.Quote(hint.source.Key.Value), length),
				fmt.Sprintf("Shorten the key by %s.", finding.Count(length-fleet.MaxKeyLength, "character")))
		}
	}
	if free := max(ledger.Fill-taken, 0); len(sources) > free {
		c.reportAll(ruleTagLimit, finding.Warning, sources[free:], func(keys string) string {
			return fmt.Sprintf("With its hints the Auto Scaling group needs at least %d tags, and nodemeta fills it to %d of %d, so hints such as for %s are left out.",
				taken+len(sources), ledger.Fill, fleet.MaxTags, keys)
		}, "Remove labels or tags, or list the labels that no pod selects in NODEMETA_SKIP_LABELS.")
	}
}

func countIf(condition bool, count int) int {
	if condition {
		return count
	}
	return 0
}

// wantedHints lists a group's hints in the order in which propagate gives them room.
func wantedHints(group *manifest.Resource) []wanted {
	var all []wanted
	for _, r := range append([]*manifest.Resource{group}, group.Templates...) {
		for _, taint := range slices.Concat(r.Taints, r.BootTaints) {
			if !hints.BootTaints.Match(taint.Key.Value) && (taint.FieldLine == 0 || !taint.Value.Unresolved) {
				all = append(all, wanted{hints.TaintPrefix + taint.Key.Value, taint.Entry})
			}
		}
		for _, label := range slices.Concat(r.Labels, r.BootLabels) {
			if label.FieldLine == 0 || !label.Value.Unresolved {
				all = append(all, wanted{hints.LabelPrefix + label.Key.Value, label})
			}
		}
	}
	for _, tag := range group.Tags {
		if hints.FamilyOf(tag.Key.Value) != hints.Copied && unusable(tag.Entry) == "" {
			all = append(all, wanted{tag.Key.Value, tag.Entry})
		}
	}
	slices.SortStableFunc(all, func(a, b wanted) int {
		return cmp.Or(cmp.Compare(hints.FamilyOf(a.key), hints.FamilyOf(b.key)), cmp.Compare(a.key, b.key))
	})
	return all
}
