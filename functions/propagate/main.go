// Command propagate is the Lambda function that writes Cluster Autoscaler's node-template tags on Auto Scaling groups.
package main

import (
	"nodemeta/shared/function"
	"nodemeta/shared/propagate"
	"nodemeta/shared/settings"
)

func main() { function.Start("propagate", build) }

func build(s settings.Settings, env function.Environment) function.Handler {
	return propagate.New(s, env.Cloud(s), env.Queue(s))
}
