package hints

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"nodemeta/shared/fleet"
)

// Prefix starts the key of every hint. One of the families follows it, and then a name.
const Prefix = "k8s.io/cluster-autoscaler/node-template/"

// The full prefix of each family.
const (
	LabelPrefix    = Prefix + "label/"
	TaintPrefix    = Prefix + "taint/"
	ResourcePrefix = Prefix + "resources/"
	OptionPrefix   = Prefix + "autoscaling-options/"
)

// Family is the kind of a tag. When not all tags fit on a group, the earlier families come first.
type Family int

// Copied is any tag that is no hint.
const (
	Taint Family = iota
	Resource
	Option
	Label
	Copied
)

// FamilyOf tells a tag's family from its key.
func FamilyOf(key string) Family {
	for family, prefix := range [...]string{Taint: TaintPrefix, Resource: ResourcePrefix, Option: OptionPrefix, Label: LabelPrefix} {
		if strings.HasPrefix(key, prefix) {
			return Family(family)
		}
	}
	return Copied
}

// Unusable says why Cluster Autoscaler would drop or misread a tag. It is empty for a good hint, and for a tag
// that is not meant as one.
func Unusable(key, value string) string {
	// The autoscaler finds the marker anywhere in a key, except for options.
	_, rest, isHint := strings.Cut(key, Prefix)
	if !isHint {
		return ""
	}
	family, name, _ := strings.Cut(rest, "/")
	switch {
	case family != "label" && family != "taint" && family != "resources" && family != "autoscaling-options":
		return fmt.Sprintf("%q is none of label, taint, resources and autoscaling-options", family)
	case name == "":
		return "it has no name after " + family + "/"
	case family == "taint":
		if _, ok := fleet.TaintFromTag(name, value); !ok {
			return fmt.Sprintf("%q is not value:Effect with NoSchedule, NoExecute or PreferNoSchedule", value)
		}
	case family == "resources":
		if _, err := resource.ParseQuantity(value); err != nil {
			return fmt.Sprintf("%q is not a Kubernetes quantity such as 100Gi", value)
		}
	case family == "autoscaling-options":
		if !strings.HasPrefix(key, OptionPrefix) {
			return "an option's key must start with " + OptionPrefix
		}
		return unusableOption(name, value)
	}
	return ""
}

func unusableOption(name, value string) string {
	var err error
	var want string
	switch name {
	case "scaledownutilizationthreshold", "scaledowngpuutilizationthreshold":
		_, err = strconv.ParseFloat(value, 64)
		want = "a number such as 0.5"
	case "scaledownunneededtime", "scaledownunreadytime":
		_, err = time.ParseDuration(value)
		want = "a duration such as 10m"
	case "ignoredaemonsetsutilization":
		_, err = strconv.ParseBool(value)
		want = "true or false"
	default:
		return fmt.Sprintf("the autoscaler's AWS provider reads no option %q", name)
	}
	if err != nil {
		return fmt.Sprintf("%q is not %s", value, want)
	}
	return ""
}
