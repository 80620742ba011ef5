// Package demo tells nodemeta's story on the sample account, with the real code and no call to AWS.
package demo

import (
	"context"

	"github.com/jedib0t/go-pretty/v6/text"

	"nodemeta/events"
	"nodemeta/internal/account"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/place"
	"nodemeta/internal/replay"
	"nodemeta/internal/report"
	"nodemeta/shared/event"
	"nodemeta/shared/glob"
	"nodemeta/shared/settings"
)

// scene is one sample event, for one function.
type scene struct{ function, event, story string }

var scenes = []scene{
	{"propagate", "create-nodegroup",
		"A GPU node group is created at size zero. Its Auto Scaling group gets its hints."},
	{"propagate", "update-nodegroup-config",
		"A taint is taken off a node group. Its stale hint would block scale-ups, so it goes."},
	{"propagate", "update-nodegroup-version",
		"This group's label and taint are only in its user data, and its accelerators in no API of EKS."},
	{"imdsguard", "launch-unsuccessful",
		`A launch fails with "is not a valid tag key". The launch template is flagged.`},
	{"nodelabel", "tag-resource",
		"An admin declares a node role, which the kubelet would refuse. The nodes get it."},
}

// Run plays the scenes one after another, so that each sees what the earlier ones changed.
func Run(ctx context.Context, t *report.Terminal) error {
	all := glob.List{"*"}
	where, err := place.Open(
		ctx,
		account.Choice{Sample: true},
		settings.Settings{Clusters: all, NodeLabelKeys: all},
		"",
	)
	if err != nil {
		return err
	}
	t.Printf("These events and this account are synthetic, and AWS is not called.\n")
	t.Printf("Hints are shown without their prefix, %s\n\n", hinttag.Prefix)
	for i, s := range scenes {
		if s.function == "nodelabel" {
			where.Settings.NodeLabelClusters = all
		}
		if err := s.play(ctx, t, where, i+1); err != nil {
			return err
		}
	}
	t.Printf("Next, on your own account and read-only: nodemeta plan, and nodemeta scan.\n")
	return nil
}

func (s scene) play(ctx context.Context, t *report.Terminal, where place.Place, number int) error {
	name := s.function + "-" + s.event + ".json"
	payload, err := events.Files.ReadFile(name)
	if err != nil {
		return err
	}
	e, err := event.Parse(payload)
	if err != nil {
		return err
	}
	result, err := replay.NewPlayer(where, []string{s.function}).Play(ctx, e)
	if err != nil {
		return err
	}
	t.Printf("%d. %s\n   %s\n\n", number, t.Paint(text.FgCyan, s.story), t.Paint(text.Faint, "events/"+name))
	t.Changes(result.Changes)
	t.Findings(result.Findings)
	return nil
}
