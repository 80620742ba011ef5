package userdata

import (
	"slices"
	"strings"
)

const (
	bootstrapPath = "/etc/eks/bootstrap.sh"
	extraArgsFlag = "--kubelet-extra-args"
	startCommand  = "eks:start"
)

// bootstrapOutline stands in for the AMI's bootstrap.sh. It has the lines that patches anchor on,
// in the script's order, so that a patch is applied rather than recognised. It is called with
// the last --kubelet-extra-args option alone, or with nothing.
const bootstrapOutline = `#!/usr/bin/env bash

set -o pipefail
set -o nounset
set -o errexit
if [[ $# != 0 ]]; then
      KUBELET_EXTRA_ARGS=$2
fi
set +u
CLUSTER_NAME="` + unknown + `"
set -u
USE_MAX_PODS="${USE_MAX_PODS:-true}"
KUBELET_EXTRA_ARGS="${KUBELET_EXTRA_ARGS:-}"
LOCAL_DISKS="${LOCAL_DISKS:-}"
` + startCommand + ` "${KUBELET_EXTRA_ARGS}" "${LOCAL_DISKS}"
`

// bootstrap follows a call of bootstrap.sh. Each of its options takes a value, and a repeated one
// replaces the earlier.
func (s *shell) bootstrap(t *trial, args []string) outcome {
	var extra []string
	named, unseen := false, false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-h" || arg == "--help":
			return either(t.world)
		case strings.HasPrefix(arg, extraArgsFlag+"="):
			// The script takes this form for a cluster name, though a fork of it may not.
			s.doubts = append(s.doubts, strings.TrimPrefix(arg, extraArgsFlag+"="))
		case strings.HasPrefix(arg, "--") && i+1 < len(args) && (arg == extraArgsFlag || !strings.HasPrefix(args[i+1], "--")):
			i++
			if arg == extraArgsFlag {
				extra, unseen = []string{arg, args[i]}, false
			}
			if arg == "--local-disks" {
				s.useLocalDisks(args[i])
			}
		case !named:
			named = true
		case strings.HasPrefix(arg, unknown):
			unseen = true
		}
	}
	script := s.readFile(t, bootstrapPath)
	if strings.TrimSpace(script) == unknown {
		t.set(kubeletFlags, scalar(unknown))
		return either(t.world)
	}
	return s.execute(t.world, script, extra).then(func(w world) world {
		if unseen {
			return s.appendText(w, kubeletFlags, " "+unknown)
		}
		return w
	})
}

// impliedBootstrap adds the call that EKS appends to a managed group's user data, which is when
// a patch of the script takes effect. That call passes --kubelet-extra-args, and so replaces a
// KUBELET_EXTRA_ARGS that the patch only exports: such flags are no more than possible.
func (b *boot) impliedBootstrap(w world) world {
	if !slices.ContainsFunc(w.options(fileSlot(bootstrapPath)), value.isSet) {
		return w
	}
	for _, flags := range b.runPart(w, bootstrapPath).options(kubeletFlags) {
		b.doubts = append(b.doubts, flags.text())
	}
	return b.runPart(w, bootstrapPath+" "+extraArgsFlag+" ''")
}

func (s *shell) setupLocalDisks(args []string) {
	if slices.Contains(args, "--no-bind-kubelet") || slices.Contains(args, "--no-bind-mounts") {
		return
	}
	for _, arg := range args {
		s.useLocalDisks(arg)
	}
}
