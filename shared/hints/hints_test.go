package hints

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodemeta/shared/declared"
	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/userdata"
)

type values = map[string]string

func short(wanted Wanted) values {
	got := values{}
	for _, hint := range wanted.Hints {
		if !strings.Contains(hint.Key, "eks.amazonaws.com/") {
			got[strings.TrimPrefix(hint.Key, Prefix)] = hint.Value
		}
	}
	return got
}

func TestFor(t *testing.T) {
	boots := func(nodes ...userdata.Node) (machines []Machine) {
		for _, node := range nodes {
			machines = append(machines, Machine{Boot: node})
		}
		return machines
	}
	disks := func(gib map[string]int) []Machine { return []Machine{{Launch: fleet.Launch{Disks: gib}}} }
	linux := fleet.NodeGroup{Name: "n", AMIType: "AL2023_x86_64_STANDARD"}
	const storage = "resources/ephemeral-storage"
	for name, c := range map[string]struct {
		facts   Facts
		policy  Policy
		want    values
		unknown []string
	}{
		"the strongest source wins": {
			facts: Facts{
				NodeGroup: fleet.NodeGroup{Name: "n", Tags: values{LabelPrefix + "a": "tag"}, Labels: values{"a": "api", "b": "api"}},
				Declared:  declared.Set{Labels: values{"b": "declared", "c": "declared"}},
				Machines:  boots(userdata.Node{Labels: values{"c": "boot", "d": "boot"}}),
			},
			want: values{"label/a": "tag", "label/b": "api", "label/c": "declared", "label/d": "boot"},
		},
		"taints": {
			facts: Facts{NodeGroup: fleet.NodeGroup{Name: "n", Labels: values{"skip/me": "x"}, Taints: []fleet.Taint{
				{Key: "a", Value: "1", Effect: fleet.PreferNoSchedule}, {Key: "a", Value: "2", Effect: fleet.NoExecute}, {Key: "b", Effect: fleet.NoSchedule},
				{Key: "node.cilium.io/agent-not-ready", Effect: fleet.NoExecute}, {Key: "skip/me", Effect: fleet.NoSchedule},
			}}},
			policy: Policy{SkipLabels: glob.List{"skip*"}, SkipTaints: glob.List{"skip*"}},
			want:   values{"taint/a": "2:NoExecute", "taint/b": ":NoSchedule"},
		},
		"the strictest effect of any source": {
			facts: Facts{
				NodeGroup: fleet.NodeGroup{Name: "n", Taints: []fleet.Taint{{Key: "a", Effect: fleet.PreferNoSchedule}}},
				Machines:  boots(userdata.Node{Taints: []fleet.Taint{{Key: "a", Effect: fleet.NoSchedule}}}),
			},
			want: values{"taint/a": ":NoSchedule"},
		},
		"an unusable tag gives way to the API": {
			facts: Facts{NodeGroup: fleet.NodeGroup{Name: "n", Tags: values{TaintPrefix + "a": "NO_SCHEDULE"}, Taints: []fleet.Taint{{Key: "a", Effect: fleet.NoSchedule}}}},
			want:  values{"taint/a": ":NoSchedule"},
		},
		"only what all templates agree on": {
			facts: Facts{Machines: boots(userdata.Node{Labels: values{"a": "1", "b": "1"}, MaxPods: 30}, userdata.Node{Labels: values{"a": "1", "b": "2"}, MaxPods: 20})},
			want:  values{"label/a": "1", "resources/pods": "20"}, unknown: []string{"b"},
		},
		"a tag settles an unknown label": {
			facts: Facts{Machines: boots(userdata.Node{UnknownLabels: []string{"a", "b"}}), Others: fleet.Tags{{Key: LabelPrefix + "a"}}}, want: values{}, unknown: []string{"b"},
		},
		"unreadable user data keeps the API's": {
			facts: Facts{NodeGroup: fleet.NodeGroup{Name: "n", Labels: values{"a": "1"}}, Machines: []Machine{{Unreadable: errors.New("bad")}}},
			want:  values{"label/a": "1"}, unknown: []string{"*"},
		},
		"the default disk":         {facts: Facts{NodeGroup: linux, Machines: disks(nil)}, want: values{storage: "16Gi"}},
		"the root volume":          {facts: Facts{NodeGroup: linux, Machines: disks(map[string]int{"/dev/xvda": 100, "/dev/xvdb": 900})}, want: values{storage: "86Gi"}},
		"instance store":           {facts: Facts{NodeGroup: linux, Machines: boots(userdata.Node{LocalStorage: true})}, want: values{}},
		"an AMI that is not known": {facts: Facts{Machines: disks(map[string]int{"/dev/xvda": 100})}, want: values{}},
		"Bottlerocket's data volume": {
			facts: Facts{NodeGroup: fleet.NodeGroup{Name: "n", AMIType: "BOTTLEROCKET_ARM_64"}, Machines: disks(map[string]int{"/dev/xvda": 4, "/dev/xvdb": 100})},
			want:  values{storage: "86Gi"},
		},
		"a derived hint gives way, even under adopt": {
			facts: Facts{NodeGroup: linux, Machines: disks(nil), Others: fleet.Tags{{Key: Prefix + storage, Value: "5Gi"}}}, policy: Policy{Adopt: true}, want: values{},
		},
		"Windows": {
			facts: Facts{
				NodeGroup: fleet.NodeGroup{Name: "n", AMIType: "WINDOWS_CORE_2022_x86_64"}, Machines: disks(nil),
				Types: []fleet.InstanceType{{AddressesPerInterface: 15}, {AddressesPerInterface: 10}},
			},
			want: values{storage: "42Gi", "label/kubernetes.io/os": "windows", "label/node.kubernetes.io/windows-build": "10.0.20348", "resources/vpc.amazonaws.com/PrivateIPv4Address": "9"},
		},
		"the smallest accelerators": {
			facts: Facts{Machines: []Machine{{Launch: fleet.Launch{EFAInterfaces: 4}}}, Types: []fleet.InstanceType{{NeuronDevices: 6, NeuronCores: 12, AMDGPUs: 1}, {NeuronDevices: 1, NeuronCores: 2}}},
			want:  values{"resources/aws.amazon.com/neuron": "1", "resources/aws.amazon.com/neuroncore": "2", "resources/vpc.amazonaws.com/efa": "4"},
		},
	} {
		wanted := For(c.facts, c.policy)
		if diff := cmp.Diff(c.want, short(wanted)) + cmp.Diff(c.unknown, wanted.Unknown); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestUnusable(t *testing.T) {
	for usable, tags := range map[bool][]string{
		true: {"label/a=", "taint/a=:NoSchedule", "taint/a=v:PreferNoSchedule", "resources/a=100G", "resources/a=1e3", "autoscaling-options/scaledownunneededtime=10m"},
		false: {
			"label/=a", "taints/a=v:NoSchedule", "taint/a=NoSchedule", "taint/a=v:NO_SCHEDULE", "taint/a=a:b:NoSchedule", "taint/a=v:NoSchedule ",
			"resources/a=100GB", "resources/a=", "resources/a= 1", "autoscaling-options/scaledownunneededtime=10", "autoscaling-options/maxnodeprovisiontime=10m",
		},
	} {
		for _, tag := range tags {
			key, value, _ := strings.Cut(tag, "=")
			if why := Unusable(Prefix+key, value); (why == "") != usable {
				t.Errorf("%q: %q", tag, why)
			}
		}
	}
}

func TestReservedKeysAreNeverCopied(t *testing.T) {
	n := fleet.NodeGroup{
		Tags: values{
			"team":                        "a",
			"AWS:x":                       "",
			"eks:x":                       "",
			"geeks:x":                     "",
			"nodemeta:ignore":             "",
			"kubernetes.io/cluster/c":     "",
			"k8s.io/cluster-autoscaler/c": "",
		},
	}
	if copies := Copies(n, glob.List{"*"}); len(copies) != 1 || copies[0].Key != "team" {
		t.Errorf("%v", copies)
	}
}
