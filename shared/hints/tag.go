package hints

import (
	"nodemeta/internal/autoscaler"
	"nodemeta/internal/hinttag"
)

// Prefix starts the key of every hint. One of the families follows it, and then a name.
const Prefix = hinttag.Prefix

// The full prefix of each family.
const (
	LabelPrefix    = hinttag.LabelPrefix
	TaintPrefix    = hinttag.TaintPrefix
	ResourcePrefix = hinttag.ResourcePrefix
	OptionPrefix   = hinttag.OptionPrefix
)

// Family is the kind of a tag. When not all tags fit on a group, the earlier families come first.
type Family int

// Copied is any tag that is no hint.
const (
	Taint    = Family(hinttag.Taint)
	Resource = Family(hinttag.Resource)
	Option   = Family(hinttag.Option)
	Label    = Family(hinttag.Label)
	Copied   = Family(hinttag.Copied)
)

// FamilyOf tells a tag's family from its key.
func FamilyOf(key string) Family {
	if family := hinttag.FamilyOf(key); family.IsHint() {
		return Family(family)
	}
	return Copied
}

// Unusable says why Cluster Autoscaler would drop or misread a tag. It is empty for a good hint, and for a tag
// that is not meant as one.
func Unusable(key, value string) string { return autoscaler.Unusable(key, value) }
