package propagate

import (
	"slices"

	"nodemeta/internal/blueprint"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hintset"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imds"
	"nodemeta/shared/ledger"
	"nodemeta/shared/queue"
	"nodemeta/shared/settings"
)

func ignored(group blueprint.Group) bool {
	return fleet.IsTrue(group.NodeGroup.Tags[fleet.IgnoreTag]) || fleet.IsTrue(group.ASG.Tags.Value(fleet.IgnoreTag))
}

// decide plans one group's tags from what was read. It makes no call.
func decide(subject queue.Subject, facts groupFacts, s settings.Settings) GroupPlan {
	state, err := ledger.Read(facts.ASG.Tags)
	if err != nil || ignored(facts.Group) {
		return decideRemoval(subject, facts.Group)
	}
	node := forecast.Of(facts.Group, hintset.Declarations(facts.Group, s))
	set := hintset.For(node, facts.NodeGroup, state.Others, hintset.PolicyOf(s))

	g := newGroupPlan(subject, facts.Group)
	g.wanted = slices.Concat(set.Hints, copies(facts, s))
	var tags fleet.Tags
	for _, hint := range g.wanted {
		tags = append(tags, hint.Tag)
	}
	unsaved := facts.Unsaved()
	for _, tag := range state.Ours { // what is missing from a saved folder may be the source of these
		if _, wanted := tags.Get(tag.Key); len(unsaved) > 0 && !wanted && hinttag.FamilyOf(tag.Key) != hinttag.Copied {
			tags = append(tags, tag)
		}
	}
	g.tags = state.Plan(tags, s.Adopt)
	g.reportTags(set)
	g.reportNode(node, set)
	if len(unsaved) > 0 {
		g.findings = append(g.findings, NotSaved(g.Name, unsaved...))
	}
	return g
}

// decideRemoval plans to take all our tags off. If the ledger is unreadable, the plan writes nothing.
func decideRemoval(subject queue.Subject, group blueprint.Group) GroupPlan {
	g := newGroupPlan(subject, group)
	if state, err := ledger.Read(group.ASG.Tags); err != nil {
		g.reportLedger(err)
	} else {
		g.tags = state.Plan(nil, false)
	}
	return g
}

func newGroupPlan(subject queue.Subject, group blueprint.Group) GroupPlan {
	g := GroupPlan{Name: group.ASG.Name, muted: group.ASG.Muted(), scope: subject.Scope(), before: group.ASG.Tags}
	if subject.Kind == queue.NodeGroup {
		g.NodeGroup = title(subject)
	}
	return g
}

// copies sets the launch flag of copied tags. An illegal key never gets it where metadata tags are, or may be, on.
func copies(facts groupFacts, s settings.Settings) []hintset.Hint {
	copied := hintset.Copies(facts.NodeGroup, s.CopyTags)
	for i := range copied {
		safe := facts.metadataTagsOff || imds.LegalKey(copied[i].Key)
		copied[i].AtLaunch = s.CopyTagsAtLaunch && safe
	}
	return copied
}
