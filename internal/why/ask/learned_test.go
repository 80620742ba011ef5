package ask

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"nodemeta/internal/testbed"
	"nodemeta/shared/sandbox/kube"
)

// learnFrom lets the group "pool" run one Node under the learn function, and go back to zero.
func (w *world) learnFrom(t *testing.T, labels map[string]string, taints ...corev1.Taint) {
	node, cluster := w.Launch("pool", "m5.large"), kube.New(nil)
	node.Labels, node.Spec.Taints = labels, taints
	cluster.Nodes[node.Name] = node
	w.Learn(cluster).Must(t, testbed.Schedule())
	_, err := w.Propagate().Drain(time.Hour)
	testbed.Equal(t, "error", nil, err)
	w.Groups["pool"].Instances = nil
}

func TestTheVerdictFollowsWhatWasLearnedAndSaysSo(t *testing.T) {
	const selectsDisk = "nodeSelector: {disk: fast}"
	tenant := corev1.Taint{Key: "tenant", Value: "a", Effect: corev1.TaintEffectNoSchedule}
	for name, c := range map[string]struct {
		flags, pod   string
		labels       map[string]string
		taints       []corev1.Taint
		asksToLearn  bool
		want, source string
	}{
		"a computed label": {
			flags: "--node-labels=disk=$(probe)", pod: selectsDisk, labels: map[string]string{"disk": "fast"},
			asksToLearn: true, want: "wakes yes", source: "disk",
		},
		"a computed taint": {
			flags: "--register-with-taints=tenant=$(probe):NoSchedule", taints: []corev1.Taint{tenant},
			pod:         "tolerations: [{key: tenant, value: b}]",
			asksToLearn: true, want: "sleeps no taint:tenant", source: "the taint tenant",
		},
		"a false label": {
			flags: "--node-labels=disk=fast", pod: selectsDisk, want: "sleeps no label:disk", source: "disk",
		},
		"a taint that goes": {
			flags: "--register-with-taints=booting=true:NoSchedule", want: "wakes yes", source: "the taint booting",
		},
	} {
		testbed.Run(t, name, func(t *testing.T) {
			w := empty(t)
			w.group("pool", nil)
			w.boot(c.flags)
			w.pod(c.pod)
			if c.asksToLearn {
				testbed.Contains(t, w.nearest().Causes[0].Fix, "LearnClusters", "apply --learn")
			}
			w.learnFrom(t, c.labels, c.taints...)
			answer := w.ask().Pods[0]
			testbed.Equal(t, "verdict", c.want, outline(answer.Groups[0]))
			testbed.Contains(t, strings.Join(answer.Notes, "\n"), c.source+" was learned from a Node")
		})
	}
}
