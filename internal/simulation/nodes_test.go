package simulation

import (
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"nodemeta/internal/hinttag"
	"nodemeta/internal/testbed"
)

// Every Node has this resource, which no forecast shows.
const (
	podENI     = "vpc.amazonaws.com/pod-eni"
	podENIHint = hinttag.ResourcePrefix + podENI
)

// scale gives a group a new Node of its present configuration, or takes it to zero. Then learn sweeps.
func (h *history) scale() {
	if len(h.groups) == 0 {
		return
	}
	name := pick(h.random, h.names()...)
	h.Groups[name].Instances = nil
	h.groups[name].node = nil
	if h.random.IntN(3) > 0 {
		h.launch(name)
	}
	if !h.learn.busy {
		h.invoke(h.learn, func() { _, _ = h.learn.Send(testbed.Schedule()) }) // one that fails observes nothing
	}
}

func (m *model) launch(name string) {
	g := m.groups[name]
	g.node = m.Launch(name, "m6i.large")
	g.everRan = true
	g.node.Status.Allocatable[podENI] = resource.MustParse("9")
	g.describeNode(name)
	m.cluster.Nodes[g.node.Name] = g.node
}

func (g *group) describeNode(name string) {
	g.node.Labels = map[string]string{
		"eks.amazonaws.com/nodegroup":    name,
		"eks.amazonaws.com/capacityType": "ON_DEMAND",
	}
	maps.Copy(g.node.Labels, g.labels)
	g.node.Spec.Taints = nil
	if g.tainted && !g.losesTaint {
		g.node.Spec.Taints = []corev1.Taint{{Key: "t", Effect: corev1.TaintEffectNoSchedule}}
	}
}

// learnCleanly observes a fresh Node of each group that has had one, and takes them all to zero.
// What the groups know from then on is in their tags alone.
func (h *history) learnCleanly() (problems []string) {
	for _, name := range h.names() {
		h.Groups[name].Instances = nil
		if h.groups[name].everRan {
			h.launch(name)
		}
	}
	_, learnErr := h.learn.Handle(testbed.Schedule())
	_, propagateErr := h.propagate[0].Drain(24 * time.Hour)
	for _, name := range h.names() {
		h.Groups[name].Instances = nil
	}
	if err := errors.Join(learnErr, propagateErr); err != nil {
		return []string{fmt.Sprint("the clean observation failed: ", err)}
	}
	return nil
}
