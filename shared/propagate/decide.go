package propagate

import (
	"slices"
	"time"

	"nodemeta/internal/blueprint"
	"nodemeta/internal/hintset"
	"nodemeta/internal/mute"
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
	set, copied := hintset.Observing(facts.Group, s, subject.Observed), copies(facts, s)
	tags := set.Tags()
	for _, tag := range copied {
		tags = append(tags, tag.Tag)
	}
	g := newGroupPlan(subject, facts.Group)
	g.wanted = slices.Concat(set.Hints, copied)
	g.sightings = set.Sightings
	g.tags = state.Plan(tags, s.Adopt)

	g.reportPlanned()
	if warning, found := g.mute.Warning(g.Name); found {
		g.findings = append(g.findings, g.own(warning))
	}
	for _, f := range set.Findings(facts.Group) {
		g.findings = append(g.findings, g.own(f))
	}
	if unsaved := facts.Unsaved(); len(unsaved) > 0 {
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
	g := GroupPlan{
		Name: group.ASG.Name, cluster: group.Cluster(), nodeGroup: subject.NodeGroup,
		scope: subject.Scope(), before: group.ASG.Tags,
		mute: mute.Of(time.Now(), group.ASG.Tags.Value(fleet.MuteTag), group.NodeGroup.Tags[fleet.MuteTag]),
	}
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
