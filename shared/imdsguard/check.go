package imdsguard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imds"
)

// check is one run. It reads each thing at most once, and keeps nothing for the next run.
type check struct {
	cloud          *cloud.Client
	accountDefault *imds.Default
	versions       map[fleet.TemplateRef]fleet.Launch // keyed by versionKey

	hits   []hit
	result finding.Result
	// retryable fails the invocation. The result's own Faults are those that a finding already speaks of.
	retryable []error
}

func newCheck(client *cloud.Client) *check {
	return &check{cloud: client, versions: map[fleet.TemplateRef]fleet.Launch{}}
}

func (c *check) assume(setting fleet.Setting) {
	c.accountDefault = &imds.Default{MetadataDefault: fleet.MetadataDefault{Tags: setting}, Assumed: true}
}

// readDefault is lazy, because most launches have no illegal key or set the option themselves.
func (c *check) readDefault(ctx context.Context) func() imds.Default {
	return func() imds.Default {
		if c.accountDefault == nil {
			value, err := c.cloud.MetadataDefault(ctx)
			c.accountDefault = &imds.Default{MetadataDefault: value, Unreadable: err}
			if err != nil && !errors.Is(err, cloud.ErrNotSaved) {
				c.result.Faults = append(c.result.Faults, err)
			}
		}
		return *c.accountDefault
	}
}

func versionKey(ref fleet.TemplateRef) fleet.TemplateRef {
	if ref.ID != "" {
		ref.Name = ""
	}
	ref.Version = ref.Selector()
	return ref
}

func (c *check) version(ctx context.Context, ref fleet.TemplateRef) (fleet.Launch, error) {
	if launch, ok := c.versions[versionKey(ref)]; ok {
		return launch, nil
	}
	launch, err := c.cloud.TemplateVersion(ctx, ref)
	launch.UserData = ""
	if err == nil {
		c.versions[versionKey(ref)] = launch
	}
	return launch, err
}

// learn files a listing of $Latest and $Default under every reference that would lead to them.
// It returns a reference to each, with the defaults first.
func (c *check) learn(listing []fleet.Launch) (current []fleet.TemplateRef) {
	var latest []fleet.TemplateRef
	for _, launch := range listing {
		ref := fleet.TemplateRef{ID: launch.TemplateID, Version: strconv.Itoa(launch.Number)}
		c.versions[ref] = launch
		if launch.IsDefault {
			ref.Version = fleet.Default
			c.versions[ref], current = launch, append(current, ref)
		}
		ref.Version = fleet.Latest
		newest, seen := c.versions[ref]
		if !seen {
			latest = append(latest, ref)
		}
		if launch.Number > newest.Number {
			c.versions[ref] = launch
		}
	}
	return append(current, latest...)
}

// cover records a read. One that failed, or could not tell, closes no finding.
func (c *check) cover(scope finding.Scope, complete bool) {
	if complete {
		c.result.Coverage.Read = append(c.result.Coverage.Read, scope)
	} else {
		c.result.Coverage.Except = append(c.result.Coverage.Except, scope)
	}
}

func (c *check) sweep(ctx context.Context, progress func(done, total int)) Checked {
	c.result.Swept = true
	listing, listErr := c.cloud.CurrentVersions(ctx, fleet.TemplateRef{})
	if listErr != nil {
		listing = nil // a listing that breaks off may end between a template's two versions
	}
	current := c.learn(listing)
	all, groupsErr := c.cloud.AllGroups(ctx)
	c.retryable = append(c.retryable, listErr, groupsErr)
	for i, group := range all {
		c.group(ctx, group)
		progress(i+1, len(all))
	}
	templates := c.templates(ctx, current)
	// Whatever a complete listing lacks is gone, and its findings with it.
	if groupsErr == nil {
		c.cover(finding.ScopeOf("group"), true)
	}
	if listErr == nil {
		c.cover(finding.ScopeOf("template"), true)
	}
	return Checked{len(all), templates}
}

func (c *check) groupsNamed(ctx context.Context, names []string) []fleet.Group {
	groups, err := c.cloud.Groups(ctx, names...)
	c.retryable = append(c.retryable, err)
	for _, name := range names {
		c.cover(groupScope(name), err == nil)
	}
	for _, group := range groups {
		c.group(ctx, group)
	}
	return groups
}

// group judges each version that the group really launches. Its size plays no part: a group at zero is the worst case.
func (c *check) group(ctx context.Context, group fleet.Group) {
	var launches []imds.Launch
	complete := true
	if group.LaunchConfiguration != "" {
		launches = append(launches, imds.Launch{Group: group, Content: fleet.Launch{Name: group.LaunchConfiguration}})
	}
	for _, ref := range group.Templates {
		content, err := c.version(ctx, ref)
		if err == nil {
			launches = append(launches, imds.Launch{Group: group, Ref: ref, Content: content})
		} else if !errors.Is(err, cloud.ErrGone) {
			c.retryable, complete = append(c.retryable, fmt.Errorf("check group %q: %w", group.Name, err)), false
		}
	}
	for _, launch := range launches {
		v := imds.Check(launch, c.readDefault(ctx))
		if v.Source == imds.Off || group.Deleting {
			continue
		}
		h := hit{Verdict: v, resource: group.Name, scope: groupScope(group.Name), severity: finding.Error,
			lead: fmt.Sprintf("Auto Scaling group %q cannot launch instances", group.Name)}
		if !v.Conflict() {
			h.severity, h.lead, complete = finding.Warning, fmt.Sprintf("Auto Scaling group %q may fail to launch instances", group.Name), false
		}
		c.hits = append(c.hits, h)
	}
	c.cover(groupScope(group.Name), complete)
}

// templates warns about versions that conflict with their own keys, unless a group's finding already tells of that template.
// It returns how many templates it saw.
func (c *check) templates(ctx context.Context, refs []fleet.TemplateRef) int {
	type told struct {
		template string
		conflict bool
	}
	already, seen := map[told]bool{}, map[string]bool{}
	for _, h := range c.hits {
		already[told{h.Content.TemplateID, h.Conflict()}] = true
	}
	for _, ref := range refs {
		seen[ref.ID] = true
		v := imds.Check(imds.Launch{Ref: ref, Content: c.versions[ref]}, c.readDefault(ctx))
		hushed := already[told{ref.ID, true}] || already[told{ref.ID, v.Conflict()}]
		c.cover(templateScope(ref.ID), v.Source == imds.Off || v.Conflict() && !hushed)
		if v.Source == imds.Off || hushed {
			continue
		}
		outcome := "will"
		if !v.Conflict() {
			outcome = "may"
		}
		c.hits = append(c.hits, hit{Verdict: v, resource: ref.ID, scope: templateScope(ref.ID), severity: finding.Warning,
			lead: fmt.Sprintf("Launches from %s of template %s %s fail", ref.Version, ref.ID, outcome)})
	}
	return len(seen)
}

// templateEvent judges a template and, if it has changed, the groups that use it.
func (c *check) templateEvent(ctx context.Context, kind event.Kind, template fleet.TemplateRef) {
	listing, err := c.cloud.CurrentVersions(ctx, template)
	c.retryable = append(c.retryable, err)
	c.cover(templateScope(template.Template()), err == nil)
	if err != nil || len(listing) == 0 {
		return
	}
	current := c.learn(listing)
	// No call finds a template's groups, so all must be listed. Karpenter and EKS make templates all day,
	// and a new one with the option off can neither break a group nor mend one.
	mayBeOn := func(launch fleet.Launch) bool {
		source, _ := imds.Decide(imds.Launch{Content: launch}, c.readDefault(ctx))
		return source != imds.Off
	}
	if kind == event.TemplateChanged || kind == event.TemplateCreated && slices.ContainsFunc(listing, mayBeOn) {
		groups, err := c.cloud.AllGroups(ctx)
		c.retryable = append(c.retryable, err)
		for _, group := range groups {
			if group.Uses(fleet.TemplateRef{ID: listing[0].TemplateID, Name: listing[0].Name}) {
				c.group(ctx, group)
			}
		}
	}
	c.templates(ctx, current)
}
