// Package stack reads a deployed nodemeta stack: the settings that its functions run with, and whether
// anything in the account keeps them from doing their job.
package stack

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"nodemeta/shared/cloud"
	"nodemeta/shared/settings"
)

// Stack is a deployed template.
type Stack struct {
	Created  time.Time
	Settings settings.Settings // with propagate's queue
}

// Read finds a stack by name. Each setting is the parameter or output that has its name: SkipLabels for
// NODEMETA_SKIP_LABELS.
func Read(ctx context.Context, cfg aws.Config, name string) (Stack, error) {
	out, err := cloudformation.NewFromConfig(
		cfg,
	).DescribeStacks(
		ctx,
		&cloudformation.DescribeStacksInput{StackName: &name},
	)
	if err == nil && len(out.Stacks) == 0 {
		err = cloud.ErrGone
	}
	if err != nil {
		return Stack{}, fmt.Errorf(
			"read stack %q in %s: %w",
			name,
			cfg.Region,
			cloud.Explain("cloudformation:DescribeStacks", err),
		)
	}
	found, values := out.Stacks[0], map[string]string{}
	for _, parameter := range found.Parameters {
		values[strings.ToUpper(aws.ToString(parameter.ParameterKey))] = aws.ToString(parameter.ParameterValue)
	}
	for _, output := range found.Outputs {
		values[strings.ToUpper(aws.ToString(output.OutputKey))] = aws.ToString(output.OutputValue)
	}
	s, err := settings.Load(func(variable string) string {
		return values[strings.ReplaceAll(strings.TrimPrefix(variable, "NODEMETA_"), "_", "")]
	})
	if err != nil {
		return Stack{}, fmt.Errorf("read stack %q: %w", name, err)
	}
	if _, ours := values["SKIPTAINTS"]; !ours || s.QueueURL == "" {
		return Stack{}, fmt.Errorf(
			"stack %q is not a finished nodemeta stack: it lacks the SkipTaints parameter or the QueueUrl output, and is %s",
			name,
			found.StackStatus,
		)
	}
	return Stack{Created: aws.ToTime(found.CreationTime), Settings: s}, nil
}
