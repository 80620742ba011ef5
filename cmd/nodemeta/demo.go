package main

import (
	"context"

	"github.com/jedib0t/go-pretty/v6/text"

	"nodemeta/events"
	"nodemeta/shared/event"
	"nodemeta/shared/function"
	"nodemeta/shared/glob"
	"nodemeta/shared/hints"
	"nodemeta/shared/sandbox"
	"nodemeta/shared/settings"
)

type demoCommand struct{}

var scenes = []struct{ function, event, story string }{
	{"propagate", "create-nodegroup", "A GPU node group is created at size zero. Its Auto Scaling group gets its hints."},
	{"propagate", "update-nodegroup-config", "A taint is taken off a node group. Its stale hint would block scale-ups, so it goes."},
	{"propagate", "update-nodegroup-version", "This group's label and taint are only in its user data, and its accelerators in no API of EKS."},
	{"imdsguard", "launch-unsuccessful", "A launch fails with \"is not a valid tag key\". The launch template is flagged."},
	{"nodelabel", "tag-resource", "An admin declares a node role, which the kubelet would refuse. The nodes get it."},
}

func (*demoCommand) Run(ctx context.Context, t *terminal) error {
	account, err := sandbox.Sample()
	if err != nil {
		return err
	}
	all := glob.List{"*"}
	where := newPlace(function.Sandboxed(account), settings.Settings{Clusters: all, NodeLabelKeys: all})
	t.printf("These events and this account are synthetic, and AWS is not called.\nHints are shown without their prefix, %s\n\n", hints.Prefix)
	for i, scene := range scenes {
		name := scene.function + "-" + scene.event + ".json"
		payload, err := events.Files.ReadFile(name)
		if err != nil {
			return err
		}
		e, err := event.Parse(payload)
		if err != nil {
			return err
		}
		if scene.function == "nodelabel" {
			where.settings.NodeLabelClusters = all
		}
		result, err := newPlayer(where, []string{scene.function}).play(ctx, e)
		if err != nil {
			return err
		}
		t.printf("%d. %s\n   %s\n\n", i+1, t.paint(text.FgCyan, scene.story), t.paint(text.Faint, "events/"+name))
		t.changes(result.Changes)
		t.findings(result.Findings)
	}
	t.printf("Next, on your own account and read-only: nodemeta plan, and nodemeta scan.\n")
	return nil
}
