// Command imdsguard is the Lambda function that flags launch templates whose instance metadata tags make launches fail.
package main

import (
	"nodemeta/shared/function"
	"nodemeta/shared/imdsguard"
	"nodemeta/shared/settings"
)

func main() { function.Start("imdsguard", build) }

func build(s settings.Settings, env function.Environment) function.Handler {
	return imdsguard.New(env.Cloud(s))
}
