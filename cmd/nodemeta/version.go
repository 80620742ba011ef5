package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"nodemeta/internal/report"
)

type versionCommand struct{}

func (*versionCommand) Help() string {
	return `Also names the Go release and the platform that it was built for.

Examples:

  nodemeta version`
}

// Run relies on Go's own stamp, which is the git tag, or else holds the commit's time and hash.
func (*versionCommand) Run(t *report.Terminal) error {
	version := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	_, err := fmt.Fprintf(t.Out, "nodemeta %s, %s, %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
