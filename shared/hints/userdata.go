package hints

import (
	"maps"
	"slices"

	"nodemeta/shared/fleet"
	"nodemeta/shared/keyrules"
	"nodemeta/shared/userdata"
)

// fromUserData hints what the user data of every template agrees on. Any node of the group may come from any of them.
func (b *builder) fromUserData(machines []Machine) {
	labels, taints := map[string]string{}, []fleet.Taint(nil)
	var unknownLabels, unknownTaints []string
	for _, m := range machines {
		if m.Unreadable != nil {
			b.Unreadable, b.Unknown = m.Unreadable, []string{userdata.AnyKey}
			return
		}
		maps.Copy(labels, m.Boot.Labels)
		taints = append(taints, m.Boot.Taints...)
		unknownLabels, unknownTaints = append(unknownLabels, m.Boot.UnknownLabels...), append(unknownTaints, m.Boot.UnknownTaints...)
	}
	for key, value := range labels {
		malformed := keyrules.KeySyntax(key) != nil || keyrules.ValueSyntax(value) != nil
		if malformed || keyrules.KubeletRefuses(key) {
			b.Refused = append(b.Refused, key)
		}
		differs := slices.ContainsFunc(machines, func(m Machine) bool { other, ok := m.Boot.Labels[key]; return !ok || other != value })
		if differs {
			unknownLabels = append(unknownLabels, key)
		}
		if differs || malformed {
			delete(labels, key)
		}
	}
	for _, taint := range taints {
		if taint.Effect.Strictness() == 0 || keyrules.KeySyntax(taint.Key) != nil || keyrules.ValueSyntax(taint.Value) != nil ||
			slices.ContainsFunc(machines, func(m Machine) bool { return !slices.Contains(m.Boot.Taints, taint) }) {
			unknownTaints = append(unknownTaints, taint.Key)
		}
	}
	b.labels(fromUserData, labels)
	b.taints(fromUserData, slices.DeleteFunc(taints, func(t fleet.Taint) bool { return slices.Contains(unknownTaints, t.Key) }))
	b.unknown(LabelPrefix, unknownLabels)
	b.unknown(TaintPrefix, unknownTaints)
}

// unknown reports the keys that nothing else settles, so that a hint tag or a skip list closes the finding.
func (b *builder) unknown(prefix string, keys []string) {
	for _, key := range keys {
		_, hinted := b.hints[prefix+key]
		if key == userdata.AnyKey || !hinted && !b.skipped(prefix+key) && !b.givenByOthers(prefix+key) {
			b.Unknown = append(b.Unknown, key)
		}
	}
}
