// Package userdata reads, from a launch template's user data, the labels, taints and max pods
// that the kubelet will register with.
//
// Scripts are followed along every branch, but never run. What only the booting instance can
// tell is listed as unknown, because a wrong label or taint is worse than none.
package userdata

import (
	"fmt"

	"nodemeta/shared/fleet"
)

// Node is what user data says about the nodes that boot with it.
type Node struct {
	Labels map[string]string
	// Taints is sorted. One key may have several effects, and an effect is kept as written even
	// if Kubernetes does not know it.
	Taints []fleet.Taint
	// MaxPods is 0 unless the user data states it with a known value.
	MaxPods int
	// UnknownLabels holds the sorted keys whose value or presence is decided at boot, and "*"
	// where even the key is unknown.
	UnknownLabels []string
	// UnknownTaints is the same for taints.
	UnknownTaints []string
	// OS is what the form of the user data shows, and empty if it shows nothing.
	OS OS
	// LocalStorage is set if the kubelet's directory may be put on instance store, in which case
	// the EBS size says nothing about ephemeral storage.
	LocalStorage bool
}

// OS is a family of node operating systems.
type OS string

// The families that differ in the form of their user data.
const (
	Linux        OS = "linux"
	Bottlerocket OS = "bottlerocket"
	Windows      OS = "windows"
)

// Parse takes user data as text, base64 or gzip, nested in any way.
//
// An error means that a part which could configure the kubelet cannot be read. Its text never
// quotes the user data, which holds secrets.
func Parse(data []byte) (Node, error) {
	b := &boot{}
	b.unpack(data, "", 0)
	node := b.register().node()
	if b.err != nil {
		return Node{}, fmt.Errorf("read user data: %w", b.err)
	}
	node.OS, node.LocalStorage = b.os, b.localStorage
	return node, nil
}

// syntaxError stands in for a parser's own error, which would quote the text. Line 0 is no line.
func syntaxError(form string, line int, fault string) error {
	if line == 0 {
		return fmt.Errorf("%s: %s", form, fault)
	}
	return fmt.Errorf("%s, line %d: %s", form, line, fault)
}
