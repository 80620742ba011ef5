package hintset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/observation"
	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/ledger"
)

// The tag nodemeta:learned is a group's memory of its real Nodes. It holds a digest for each key on which they
// overruled the forecast. While the digest matches, the key's hint stays as it is, and so does its absence.
// The digest covers the key, the instance types and what the configuration said about the key, so a change of
// configuration forgets just what it outdates.

// correction is what Nodes have taught about one hint: its value, or that they lack it.
type correction struct {
	value  string
	absent bool
}

// Sighting explains a change that an observation makes.
type Sighting struct {
	Node     string
	Forecast *string // the hint that the forecast gives, if any
}

// applyLearned corrects the forecast's hints by what the group remembers, and by a new observation if there is one.
func (b *builder) applyLearned() {
	note, noted := b.tags.Ours.Get(hinttag.LearnedKey)
	digests, readable := hinttag.ReadDigests(note.Value)
	if _, edited := b.tags.Others.Get(hinttag.LearnedKey); edited {
		return
	}
	if noted && !readable { // it is from a newer release
		b.set.Notes = append(b.set.Notes, note)
		return
	}
	b.recall(digests)
	// With a source missing, the digests that rest on it cannot be checked, so none is given up and none is added.
	sourceMissing := slices.ContainsFunc(b.node.Unknown, func(u forecast.Unknown) bool {
		return u.Cause == forecast.Missing
	})
	if !sourceMissing && describes(b.observed, b.group) {
		b.observe()
	}
	b.fitCorrections()

	var taught hinttag.Digests
	b.set.Learned = byImportance(b.corrections)
	for _, key := range b.set.Learned {
		taught = append(taught, b.digest(key, b.corrections[key]))
		delete(b.hints, key)
		if c := b.corrections[key]; !c.absent {
			tag := fleet.Tag{Key: key, Value: c.value}
			b.hints[key] = Hint{Tag: tag, Source: forecast.FromNode, Unseen: hinttag.FamilyOf(key) == hinttag.Taint}
		}
	}
	if sourceMissing {
		taught = digests
	}
	b.addNote(hinttag.LearnedKey, taught)
}

// digest tells an absence from a value, so that a hint which was lost or never written is not taken for withdrawn.
func (b *builder) digest(key string, c correction) string {
	parts := []string{key, strings.Join(b.group.TypeNames, ","), b.configured(key)}
	// The Nodes of a group in one zone cannot show which of their labels belong to that zone.
	if zones := b.group.ASG.Zones; len(zones) == 1 && hinttag.FamilyOf(key) == hinttag.Label {
		parts = append(parts, zones[0])
	}
	if c.absent {
		parts = append(parts, "absent")
	}
	return hinttag.Digest(parts...)
}

// ofOneVersion are the labels that EKS changes with each update of a node group.
var ofOneVersion = glob.List{"eks.amazonaws.com/nodegroup-image", "eks.amazonaws.com/sourceLaunchTemplate*"}

// configured is what the configuration says about a key, as text for its digest.
func (b *builder) configured(key string) string {
	family, name := hinttag.Split(key)
	if hint, hinted := b.hints[key]; hinted && hint.Source != forecast.FromNode {
		return "=" + hint.Value
	}
	if b.computedAtBoot(family, name) {
		return "?"
	}
	if family == hinttag.Label && ofOneVersion.Match(name) {
		return observation.BasisOf(b.group.ASG, b.group.NodeGroup)
	}
	return ""
}

func (b *builder) computedAtBoot(family hinttag.Family, name string) bool {
	return slices.Contains(b.node.Unknown, forecast.Unknown{Family: family, Key: name, Cause: forecast.AtBoot})
}

// mayLearn is false where a hint tag on the node group, someone else's tag or a skip list has the last word.
func (b *builder) mayLearn(key string) bool {
	family, name := hinttag.Split(key)
	_, theirs := b.tags.Others.Get(key)
	fits := utf8.RuneCountInString(key) <= fleet.MaxKeyLength
	stated := b.hints[key].Source == forecast.FromTag
	return family.IsHint() && family != hinttag.Option && fits && !theirs && !stated && !b.policy.Skips(family, name)
}

// learnableKeys lists the keys that the group may have learned about: all that are hinted or wanted, and those that
// only a Node can show to be absent.
func (b *builder) learnableKeys() []string {
	keys := slices.AppendSeq(b.tags.Ours.Keys(), maps.Keys(b.hints))
	keys = append(keys, hinttag.Resource.Key(forecast.NvidiaGPU))
	for _, unknown := range b.node.Unknown {
		if unknown.Key != forecast.AnyKey {
			keys = append(keys, unknown.Family.Key(unknown.Key))
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return !b.mayLearn(key) })
}

func (b *builder) recall(digests hinttag.Digests) {
	for _, key := range b.learnableKeys() {
		tag, hinted := b.tags.Ours.Get(key)
		value, absence := correction{value: tag.Value}, correction{absent: true}
		switch {
		case slices.Contains(digests, b.digest(key, absence)):
			b.corrections[key] = absence
		case hinted && slices.Contains(digests, b.digest(key, value)):
			b.corrections[key] = value
		}
	}
}

// fitCorrections gives up the learned hints that have no room, the least important first. The forecast's hints, those
// that are kept and the copied tags keep theirs.
func (b *builder) fitCorrections() {
	const ledgerAndNote = 2
	room := ledger.Fill - ledgerAndNote - len(b.hints) - b.copies
	for _, tag := range b.tags.Others {
		if _, shared := b.hints[tag.Key]; !shared && !strings.HasPrefix(tag.Key, "aws:") {
			room--
		}
	}
	for _, tag := range b.tags.Ours {
		if _, hinted := b.hints[tag.Key]; !hinted && b.keeps(tag.Key) {
			room--
		}
	}
	if b.hidesKeys(forecast.AtBoot) {
		room-- // for the other note
	}
	for key, c := range b.corrections {
		if _, hinted := b.hints[key]; hinted && c.absent {
			room++
		}
	}
	if room < 0 && !b.withdrawsTaintOrResource() { // not even the note fits
		clear(b.corrections)
	}
	for i, key := range byImportance(b.corrections) {
		_, replaces := b.hints[key]
		needsRoom := !replaces && !b.keeps(key) && !b.corrections[key].absent
		switch {
		case i >= hinttag.MaxDigests, needsRoom && room <= 0:
			delete(b.corrections, key)
		case needsRoom:
			room--
		}
	}
}

// withdrawsTaintOrResource reports whether the note can have the place of a hint that it takes off. Those hints get
// room before any label does, and a false one can add nodes without end.
func (b *builder) withdrawsTaintOrResource() bool {
	for key, c := range b.corrections {
		if _, hinted := b.hints[key]; hinted && c.absent && hinttag.FamilyOf(key) != hinttag.Label {
			return true
		}
	}
	return false
}

// byImportance orders keys as the ledger does, but a node's size comes first among its resources, and the rest of
// those last: a node may advertise any number of them.
func byImportance(corrections map[string]correction) []string {
	rank := func(key string) hinttag.Family {
		family, name := hinttag.Split(key)
		if family == hinttag.Resource && name != forecast.Storage && !slices.Contains(observation.Sized, name) {
			return hinttag.Copied
		}
		return family
	}
	return slices.SortedFunc(maps.Keys(corrections), func(x, y string) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(x, y))
	})
}

// missingDevices lists the devices that the machines have, and that their Nodes did not advertise.
func (b *builder) missingDevices() (names []string) {
	for _, key := range byImportance(b.corrections) {
		family, name := hinttag.Split(key)
		if family == hinttag.Resource && b.corrections[key].absent && b.expectsDevice(name) {
			names = append(names, name)
		}
	}
	return names
}

func (b *builder) expectsDevice(name string) bool {
	if name == forecast.NvidiaGPU {
		return len(b.group.Types) > 0 && b.group.Types[0].NvidiaGPUs > 0
	}
	source := b.node.Resources[name].Source
	return source == forecast.FromInstanceType || source == forecast.FromInterfaces
}
