package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/function"
	"nodemeta/shared/imdsguard"
	"nodemeta/shared/nodelabel"
	"nodemeta/shared/propagate"
	"nodemeta/shared/sandbox"
	"nodemeta/shared/sandbox/kube"
	"nodemeta/shared/textfile"
)

type replayCommand struct {
	Events []string `arg:"" name:"event" help:"Files, or - for standard input."`
	placeFlags
	Function []string `enum:"propagate,imdsguard,nodelabel" default:"propagate,imdsguard,nodelabel" placeholder:"NAME" help:"Which of propagate, imdsguard and nodelabel get the events (default: all)."`
}

func (*replayCommand) Help() string {
	return `Takes EventBridge events, bare CloudTrail records and CloudTrail log files (.json or .json.gz).
Against a real account it is always a dry run. With --sandbox or --from, each event sees what the earlier ones changed.
nodelabel acts only with --node-label-clusters, as in the stack.

Examples:

  nodemeta replay --sandbox events/propagate-create-nodegroup.json
  nodemeta replay --stack nodemeta --function imdsguard trail-log.json.gz
  pbpaste | nodemeta replay --from ./saved --output json -`
}

func (c *replayCommand) Run(ctx context.Context, t *terminal) error {
	var events []event.Event
	var faults []error
	for _, path := range c.Events {
		read, err := readEvents(path, t.in)
		events = append(events, read...)
		if err != nil {
			faults = append(faults, fmt.Errorf("%q: %w", path, err))
		}
	}
	if len(events) == 0 {
		return cloud.Summary(faults)
	}
	where, err := c.place(ctx)
	if err != nil {
		return err
	}
	player, progress := newPlayer(where, c.Function), t.bar("Replaying")
	var all finding.Result
	for i, e := range events {
		result, err := player.play(ctx, e)
		all.Add(result)
		faults = append(faults, err)
		progress(i+1, len(events))
	}
	all.Tidy()
	all.Changes = slices.CompactFunc(all.Changes, func(a, b finding.Change) bool { // in a dry run, each event of a group plans the same
		a.Previous, b.Previous = nil, nil
		return a == b
	})
	if at := slices.IndexFunc(events, func(e event.Event) bool { return e.Region != "" && e.Region != where.Account.Region }); at >= 0 {
		fmt.Fprintf(t.err, "Note: an event is from %q, but its subject was looked for in %q.\n", events[at].Region, where.Account.Region)
	}
	err = cloud.Summary(faults)
	if c.Output == "text" {
		t.changes(all.Changes)
		t.findings(all.Findings)
		how := inMemory(where)
		if player.settings.DryRun {
			how = " as a dry run"
		}
		set, deleted := changeTotals(all.Changes)
		t.printf("Replayed %s%s: %d set and %d deleted. %s\n", finding.Count(len(events), "event"), how, set, deleted, findingTotals(all.Findings, err))
	}
	return c.finish(t, report{Result: all}, err)
}

// readEvents also returns the good events of a file that has a bad one.
func readEvents(path string, in io.Reader) ([]event.Event, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		in = file
		if strings.HasSuffix(path, ".gz") {
			if in, err = gzip.NewReader(file); err != nil {
				return nil, err
			}
		}
	}
	documents, err := textfile.JSON(in)
	if err != nil {
		return nil, err
	}
	var events []event.Event
	var faults []error
	for _, document := range documents {
		for _, payload := range event.Split(document) {
			if e, err := event.Parse(payload); err != nil {
				faults = append(faults, fmt.Errorf("event %d: %w", len(events)+len(faults)+1, err))
			} else {
				events = append(events, e)
			}
		}
	}
	if len(events)+len(faults) == 0 {
		return nil, errors.New("it holds no event")
	}
	return events, cloud.Summary(faults)
}

// player hands events to the functions' handlers, with no queue between.
type player struct {
	place
	handlers []function.Handler
}

func newPlayer(where place, functions []string) player {
	where.settings.QueueURL = ""
	where.settings.DryRun = where.settings.DryRun || where.Sandbox == nil
	s, client := where.settings, where.Cloud(where.settings)
	connect := nodelabel.SignIn(where.Config)
	if where.Sandbox != nil {
		connect = kube.New(where.Sandbox.Nodes).Connect
	}
	handlers := map[string]function.Handler{
		"propagate": propagate.New(s, client, where.Queue(s)),
		"imdsguard": imdsguard.New(client),
		"nodelabel": nodelabel.New(s, client, where.Queue(s), connect),
	}
	p := player{place: where}
	for _, name := range functions {
		p.handlers = append(p.handlers, handlers[name])
	}
	return p
}

func (p player) play(ctx context.Context, e event.Event) (all finding.Result, err error) {
	var unsaved []error
	for _, handler := range p.handlers {
		result, fault := handler.Event(ctx, e)
		all.Add(result)
		if fault = errors.Join(fault, errors.Join(result.Faults...)); errors.Is(fault, cloud.ErrNotSaved) {
			unsaved = append(unsaved, fault)
		} else if fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", e.Name, fault))
		}
	}
	if len(unsaved) > 0 {
		all.Findings = append(all.Findings, propagate.NotSaved(strings.TrimSpace(e.Name+" "+e.ID), unsaved...))
	}
	all.Findings = append(all.Findings, p.gaps(func(gap sandbox.Gap) bool {
		return e.Kind == event.Schedule || gap.Cluster == e.Cluster && gap.NodeGroup == e.NodeGroup && len(unsaved) == 0
	})...)
	all.Identify(p.Account.ID, p.Account.Region)
	return all, err
}
