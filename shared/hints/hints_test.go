package hints_test

import (
	"testing"

	"nodemeta/internal/testbed"
	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/hints"
	"nodemeta/shared/userdata"
)

func TestTheReleasedNamesStillWork(t *testing.T) {
	facts := hints.Facts{
		NodeGroup: fleet.NodeGroup{Name: "n", Tags: map[string]string{"team": "a"}},
		Machines: []hints.Machine{{
			Boot:        userdata.Node{Labels: map[string]string{"a": "1"}, UnknownTaints: []string{"b"}},
			DiskUnknown: true,
		}},
		Others: fleet.Tags{{Key: hints.TaintPrefix + "c", Value: "NO_SCHEDULE"}},
	}
	wanted := hints.For(facts, hints.Policy{SkipLabels: glob.List{"eks.*"}})
	label := hints.Hint{Tag: fleet.Tag{Key: hints.LabelPrefix + "a", Value: "1"}, Source: "user data"}
	want := hints.Wanted{Hints: []hints.Hint{label}, Unusable: facts.Others, Unknown: []string{"b"}}
	testbed.Equal(t, "wanted", want, wanted)

	testbed.Equal(t, "copies", 1, len(hints.Copies(facts.NodeGroup, glob.List{"*"})))
	testbed.Equal(t, "types needed", []bool{true, false},
		[]bool{facts.NeedsTypes([]string{"inf2.xlarge"}), facts.NeedsTypes([]string{"m5.large"})})
	testbed.Equal(t, "families", []hints.Family{hints.Label, hints.Copied},
		[]hints.Family{hints.FamilyOf(label.Key), hints.FamilyOf("nodemeta:known")})
}
