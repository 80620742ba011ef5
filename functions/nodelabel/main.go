// Command nodelabel is the opt-in Lambda function that puts declared reserved labels and taints on Nodes.
package main

import (
	"nodemeta/shared/function"
	"nodemeta/shared/nodelabel"
	"nodemeta/shared/sandbox/kube"
	"nodemeta/shared/settings"
)

func main() { function.Start("nodelabel", build) }

func build(s settings.Settings, env function.Environment) function.Handler {
	if env.Sandbox != nil {
		return nodelabel.New(s, env.Cloud(s), env.Queue(s), kube.New(env.Sandbox.Nodes).Connect)
	}
	return nodelabel.New(s, env.Cloud(s), env.Queue(s), nodelabel.SignIn(env.Config))
}
