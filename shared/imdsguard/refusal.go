package imdsguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodemeta/internal/rules"
	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imds"
)

// refusal is AWS's word that a call failed with this fault. It is an error whatever our own reading says,
// and a read that fails only makes its finding less exact.
type refusal struct {
	key      string
	template fleet.TemplateRef
}

func refusalsOf(e event.Event) (found []refusal) {
	for _, failure := range e.Errors {
		if key, refused := imds.RefusedKey(failure.Message); refused {
			found = append(found, refusal{key, failure.Template})
		}
	}
	return found
}

func nodeGroupScope(e event.Event) finding.Scope {
	return finding.ScopeOf("nodegroup", e.Cluster, e.NodeGroup)
}

func (c *check) groupLaunch(ctx context.Context, e event.Event) {
	name := e.Groups[0]
	group := append(c.groupsNamed(ctx, e.Groups), fleet.Group{Name: name})[0]
	if !e.Failed && len(group.Templates) <= 1 { // with several, the launch may have used another
		c.outcome.Coverage.Launched = []finding.Scope{groupScope(name)}
	}
	refusals := refusalsOf(e)
	if len(refusals) == 0 {
		return
	}
	c.outcome.End.Faults, c.retryable = append(c.outcome.End.Faults, cloud.Summary(c.retryable)), nil
	c.hits = slices.DeleteFunc(c.hits, func(h hit) bool { return !h.Conflict() })
	key := refusals[0].key
	if len(c.hits) > 0 {
		if !slices.ContainsFunc(c.hits, func(h hit) bool { return slices.Contains(h.Keys(), key) }) {
			c.hits[0].named = key
		}
		return
	}
	launch := imds.Launch{Group: group, Ref: group.Base, Content: c.reading.CachedVersion(group.Base)}
	c.hits = append(c.hits, hit{
		Verdict: imds.Check(
			launch,
			c.reading.AccountDefault(ctx),
		),
		resource: name,
		scope:    groupScope(name),
		severity: finding.Error,
		evidence: finding.RefusalOnly,
		named:    key,
		lead:     fmt.Sprintf("Auto Scaling group %q failed to launch an instance", name),
	})
	// The reading did not explain the refusal, so it is no proof that earlier findings are fixed.
	c.outcome.Cover(groupScope(name), false)
}

func (c *check) refusedCall(ctx context.Context, e event.Event) {
	switch e.Kind {
	case event.InstanceTagged, event.InstanceModified:
		c.refusedOnInstances(ctx, e)
	case event.DirectLaunch, event.NodeGroupChanged:
		for _, r := range refusalsOf(e) {
			refs := e.Templates
			if !r.template.IsZero() || len(refs) == 0 {
				refs = []fleet.TemplateRef{r.template}
			}
			for _, ref := range refs {
				c.refusedLaunch(ctx, e, ref, r.key)
			}
		}
	}
}

func (c *check) refusedLaunch(ctx context.Context, e event.Event, ref fleet.TemplateRef, key string) {
	launch := imds.Launch{Ref: ref, Request: imds.Request{Keys: e.Keys, Setting: e.Setting}}
	if !ref.IsZero() {
		var err error
		if launch.Content, err = c.reading.Version(ctx, ref); !errors.Is(err, cloud.ErrGone) {
			c.outcome.End.Faults = append(c.outcome.End.Faults, err)
		}
	}
	h := hit{
		severity: finding.Error,
		evidence: finding.RefusalOnly,
		named:    key,
		lead:     fmt.Sprintf("AWS refused %s by %q", e.Name, e.Caller),
	}
	h.Verdict = imds.Check(launch, c.reading.AccountDefault(ctx))
	switch id := h.template(); {
	case e.Kind == event.NodeGroupChanged:
		h.resource, h.scope, h.nodeGroup = e.Cluster+"/"+e.NodeGroup, nodeGroupScope(e), true
		h.lead = fmt.Sprintf("EKS refused %s for node group %q", e.Name, h.resource)
	case id != "":
		h.resource, h.scope = id, templateScope(id)
		if h.TemplateExplains(key) && (!ref.Pinned() || launch.Content.IsDefault) { // which a sweep reads too
			h.evidence = finding.Confirmed
		}
	default:
		h.resource = cmp.Or(e.Caller, "unknown caller")
		h.scope = finding.ScopeOf("caller", h.resource)
	}
	c.hits = append(c.hits, h)
}

func (c *check) refusedOnInstances(ctx context.Context, e event.Event) {
	keys, refusals := imds.Illegal(e.Keys), refusalsOf(e)
	// AWS does not document how it words a refused CreateTags, so there an illegal key on an enabled instance is proof
	// too.
	suspect := len(keys) > 0 && strings.Contains(e.ErrorCode, "Invalid") && !strings.Contains(e.ErrorCode, "NotFound")
	if len(refusals) == 0 && !suspect {
		return
	}
	instances, err := c.cloud.Instances(ctx, e.Instances)
	ids := slices.DeleteFunc(
		slices.Clone(e.Instances),
		func(id string) bool { return instances[id].MetadataTags != fleet.Enabled },
	)
	named := ""
	if len(refusals) == 0 {
		c.retryable = append(c.retryable, err)
	} else {
		named, c.outcome.End.Faults = refusals[0].key, append(c.outcome.End.Faults, err)
		if len(ids) == 0 {
			ids = e.Instances
		}
	}
	enabling := e.Kind == event.InstanceModified
	for _, id := range ids {
		why := "it has instance metadata tags enabled, which forbids the requested tag keys"
		if enabling {
			keys, why = imds.Illegal(
				instances[id].TagKeys,
			), "instance metadata tags cannot be enabled while it has the tag keys"
		}
		all := withKey(keys, named)
		c.outcome.Report.Findings = append(c.outcome.Report.Findings, finding.Finding{
			Rule:     rules.MetadataTagConflict.Name,
			Severity: finding.Error,
			Resource: id,
			Keys:     all,
			Scope:    finding.ScopeOf("instance", id),
			Evidence: finding.RefusalOnly,
			Message: fmt.Sprintf(
				"AWS refused %s by %q on instance %q: %s %s.",
				e.Name,
				e.Caller,
				id,
				why,
				finding.Quote(all...),
			),
			Fix: imds.InstanceFix(c.cloud.Region, id, enabling),
		})
	}
}
