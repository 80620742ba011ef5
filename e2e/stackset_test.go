//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"nodemeta/internal/testbed"
)

// The manual's query must turn every parameter of a StackSet into a request to keep its value.
func TestTheUpgradeStepsKeepAStackSetsParameters(t *testing.T) {
	manual, err := os.ReadFile("../docs/deploy.md")
	must(t, err)
	query := regexp.MustCompile(`--query '(.*)' > parameters.json`).FindSubmatch(manual)
	if query == nil {
		t.Fatal("docs/deploy.md does not save the parameters")
	}
	a := newAccount(t)
	template := write(t, t.TempDir(), "stack.yaml", string(motoTemplate(t)))
	stackSet := " --stack-set-name nodemeta --template-body file://" + template + " --parameters"
	a.aws("cloudformation create-stack-set"+stackSet,
		"ParameterKey=CodeBucketPrefix,ParameterValue=code", "ParameterKey=QueueNames,ParameterValue=short")

	const describe = "cloudformation describe-stack-set --stack-set-name nodemeta --output json --query"
	kept := write(t, t.TempDir(), "parameters.json", a.aws(describe, string(query[1])))
	a.aws("cloudformation update-stack-set"+stackSet, "file://"+kept)

	var values []string
	must(t, json.Unmarshal([]byte(a.aws(describe, "StackSet.Parameters[].ParameterValue")), &values))
	testbed.Equal(t, "parameters", []string{"code", "short"}, values)
}
