package hintset

import (
	"maps"
	"slices"
	"strings"

	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/fleet"
)

// Kept is the source of a hint of ours that stays because nothing shows whether it still holds.
const Kept forecast.Source = "kept, since its source is unknown"

// keepUnknown keeps each hint of ours that the forecast may only have lost noteSighting of: unknown is not absent.
//
// Where user data leaves even the keys unknown, that alone would keep every hint for ever, also a taint that has
// been taken off the node group. So such a group gets the note nodemeta:known, which lists the hints that came from
// sources that we can always read. Those go when their source drops them.
func (b *builder) keepUnknown() {
	note, noted := b.tags.Ours.Get(hinttag.KnownKey)
	_, readable := hinttag.ReadDigests(note.Value)
	for _, tag := range b.tags.Ours {
		if b.keeps(tag.Key) {
			b.add(Hint{Tag: fleet.Tag{Key: tag.Key, Value: tag.Value}, Source: Kept})
		}
	}

	switch {
	case noted && !readable: // it is from a newer release
		b.set.Notes = append(b.set.Notes, note)
	case b.hidesKeys(forecast.AtBoot), noted && b.hidesKeys(forecast.Missing):
		b.addNote(hinttag.KnownKey, b.alwaysReadable())
	}
}

// keeps reports whether the key has a hint of ours that stays even if nothing else gives one.
func (b *builder) keeps(key string) bool {
	_, ours := b.tags.Ours.Get(key)
	known, _ := hinttag.ReadDigests(b.tags.Ours.Value(hinttag.KnownKey))
	disproved := b.withdrawn[key] || slices.Contains(known, hinttag.Digest(key))
	return ours && b.node.MayHave(hinttag.Split(key)) && !disproved && !b.policy.Skips(hinttag.Split(key))
}

// hidesKeys reports whether even the keys of some labels or taints are unknown, for this cause.
func (b *builder) hidesKeys(cause forecast.Cause) bool {
	return slices.ContainsFunc(b.node.Unknown, func(u forecast.Unknown) bool {
		return u.Key == forecast.AnyKey && u.Family != hinttag.Resource && u.Cause == cause
	})
}

// alwaysReadable lists the hints that come from the node group, or from a declaration, and that may go one day.
func (b *builder) alwaysReadable() (digests hinttag.Digests) {
	sources := []forecast.Source{forecast.FromTag, forecast.FromAPI, forecast.FromDeclaration}
	for _, key := range slices.Sorted(maps.Keys(b.hints)) {
		permanent := strings.HasPrefix(key, hinttag.Label.Key("eks.amazonaws.com/"))
		if slices.Contains(sources, b.hints[key].Source) && !permanent {
			digests = append(digests, hinttag.Digest(key))
		}
	}
	slices.Reverse(digests) // taints first, in case not all fit
	return digests
}

func (b *builder) addNote(key string, digests hinttag.Digests) {
	if len(digests) > 0 {
		b.set.Notes = append(b.set.Notes, fleet.Tag{Key: key, Value: digests.String()})
	}
}

// KeptKeys lists the keys of the hints in these families that stay only because their source is unknown.
func (s Set) KeptKeys(families ...hinttag.Family) (keys []string) {
	for _, hint := range s.Hints {
		if hint.Source == Kept && slices.Contains(families, hinttag.FamilyOf(hint.Key)) {
			keys = append(keys, hint.Key)
		}
	}
	return keys
}
