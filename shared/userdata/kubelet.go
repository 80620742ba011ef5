package userdata

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"nodemeta/shared/fleet"
)

// kubelet is the settings that one way of booting gives the kubelet. A label or taint that is
// not known has the value unknown.
type kubelet struct {
	labels  map[string]string
	taints  map[string][]fleet.Taint
	maxPods string
}

func newKubelet() *kubelet {
	return &kubelet{labels: map[string]string{}, taints: map[string][]fleet.Taint{}}
}

func (k *kubelet) label(key, value string) {
	key, value = mask(substitution, key), mask(substitution, value)
	switch {
	case !known(key):
		k.labels[AnyKey] = unknown
	case key != "":
		k.labels[key] = value
	}
}

func (k *kubelet) taint(key, value, effect string) {
	key = mask(substitution, key)
	if !known(key) {
		key, value = AnyKey, unknown
	}
	if !known(mask(substitution, value+effect)) {
		value = unknown
	}
	if key != "" {
		k.taints[key] = append(k.taints[key], fleet.Taint{Key: key, Value: value, Effect: fleet.Effect(effect)})
	}
}

// applyFlags follows the kubelet: label flags add up, and a taint flag replaces every taint so
// far, the config file's included.
func (k *kubelet) applyFlags(flags string) {
	words := splitFlags(mask(substitution, flags))
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		isFlag := strings.HasPrefix(name, "-")
		if isFlag && !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			i++
			value = words[i]
		}
		switch strings.ReplaceAll(name, "_", "-") {
		case "--node-labels":
			for item := range strings.SplitSeq(value, ",") {
				key, value, _ := strings.Cut(item, "=")
				k.label(strings.TrimSpace(key), strings.TrimSpace(value))
			}
		case "--register-with-taints":
			clear(k.taints)
			for item := range strings.SplitSeq(value, ",") {
				pair, effect, _ := strings.Cut(strings.TrimSpace(item), ":")
				key, value, _ := strings.Cut(pair, "=")
				k.taint(key, value, effect)
			}
		case "--max-pods":
			k.maxPods = value
		default:
			if !known(name) {
				k.label(unknown, "")
				k.taint(unknown, "", "")
			}
		}
	}
}

// splitFlags splits as systemd does for the kubelet's unit: quotes group words and are removed.
func splitFlags(flags string) []string {
	var quote rune
	words := strings.FieldsFunc(strings.Map(func(c rune) rune {
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			return -1
		case quote != 0 && c == quote:
			quote = 0
			return -1
		case quote == 0 && unicode.IsSpace(c):
			return 0
		}
		return c
	}, flags), func(c rune) bool { return c == 0 })
	// What the kubelet gets after a quote that is never closed depends on systemd's version.
	if quote != 0 && len(words) > 0 {
		words[len(words)-1] = unknown
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == `\` })
}

var flagMention = regexp.MustCompile(`--(node-labels|register-with-taints|max-pods)[= ]["']?[\w./:,=${}` + unknown + `-]*`)

// mentionedFlags picks the flags that concern us out of text whose effect is not understood.
func mentionedFlags(text string) string {
	return strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(flagMention.FindAllString(text, -1), " "))
}

// agree keeps what k and other have in common, and makes the rest unknown.
func (k *kubelet) agree(other *kubelet) {
	for _, labels := range []map[string]string{k.labels, other.labels} {
		for key := range labels {
			mine, here := k.labels[key]
			theirs, there := other.labels[key]
			if here != there || mine != theirs {
				k.labels[key] = unknown
			}
		}
	}
	for _, taints := range []map[string][]fleet.Taint{k.taints, other.taints} {
		for key := range taints {
			if !slices.Equal(sortTaints(k.taints[key]), sortTaints(other.taints[key])) {
				k.taints[key] = []fleet.Taint{{Key: key, Value: unknown}}
			}
		}
	}
	if k.maxPods != other.maxPods {
		k.maxPods = unknown
	}
}

// doubt allows for flags that may or may not be added to the kubelet's.
func (k *kubelet) doubt(flags string) {
	other := &kubelet{labels: maps.Clone(k.labels), taints: maps.Clone(k.taints), maxPods: k.maxPods}
	other.applyFlags(flags)
	k.agree(other)
}

func sortTaints(taints []fleet.Taint) []fleet.Taint {
	return slices.Compact(slices.SortedFunc(slices.Values(taints), func(a, b fleet.Taint) int {
		return cmp.Or(cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
	}))
}

func (k *kubelet) node() Node {
	var node Node
	for _, key := range slices.Sorted(maps.Keys(k.labels)) {
		if !known(k.labels[key]) {
			node.UnknownLabels = append(node.UnknownLabels, key)
			continue
		}
		if node.Labels == nil {
			node.Labels = map[string]string{}
		}
		node.Labels[key] = k.labels[key]
	}
	for _, key := range slices.Sorted(maps.Keys(k.taints)) {
		if slices.ContainsFunc(k.taints[key], func(t fleet.Taint) bool { return !known(t.Value) }) {
			node.UnknownTaints = append(node.UnknownTaints, key)
			continue
		}
		node.Taints = append(node.Taints, sortTaints(k.taints[key])...)
	}
	if pods, err := strconv.ParseInt(k.maxPods, 10, 32); err == nil && pods > 0 {
		node.MaxPods = int(pods)
	}
	return node
}
