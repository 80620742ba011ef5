package stack

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	ebtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"nodemeta/internal/rules"
	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
)

// Check is the answer to one question. It has passed if it has neither findings nor an error.
type Check struct {
	Title    string
	Findings []finding.Finding
	Err      error
}

func (c *Check) found(rule rules.Rule, resource, message, fix string) {
	c.Findings = append(c.Findings, rule.On(resource, message, fix))
}

func (c *Check) failed(action, resource string, err error) {
	c.Err = errors.Join(c.Err, fmt.Errorf("check %q: %w", resource, cloud.Explain(action, err)))
}

// sweepAge is how long a function may go without completing its hourly sweep, as in the stack's alarms.
const sweepAge = 3 * time.Hour

// Examine looks for what makes a stack silently useless. One check's fault never stops the others.
func Examine(ctx context.Context, cfg aws.Config, name string) []Check {
	checks := []Check{checkTrail(ctx, cfg)}
	deployed := Check{Title: "The stack is deployed, and is not in a dry run"}
	s, err := Read(ctx, cfg, name)
	if s.Settings.DryRun {
		deployed.found(
			rules.DryRun,
			name,
			"The stack is in a dry run, so it writes nothing and sends no finding.",
			"Deploy it with DryRun=false.",
		)
	}
	if deployed.Err = err; err != nil {
		return append(checks, deployed)
	}
	triggers, letters, sweeps := Check{
		Title: "Every rule is enabled",
	}, Check{
		Title: "The dead-letter queues are empty",
	}, Check{
		Title: "Every function has swept lately, with no failure",
	}
	for pages := cloudformation.NewListStackResourcesPaginator(cloudformation.NewFromConfig(cfg), &cloudformation.ListStackResourcesInput{StackName: &name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			deployed.failed("cloudformation:ListStackResources", name, err)
			return append(checks, deployed)
		}
		for _, resource := range page.StackResourceSummaries {
			switch kind, id := aws.ToString(resource.ResourceType), aws.ToString(resource.PhysicalResourceId); {
			case kind == "AWS::Events::Rule":
				triggers.rule(ctx, cfg, id)
			case strings.HasSuffix(aws.ToString(resource.LogicalResourceId), "DeadLetters"):
				letters.deadLetters(ctx, cfg, id)
			case kind == "AWS::Lambda::Function":
				sweeps.sweep(ctx, cfg, id, s.Created)
			}
		}
	}
	return append(checks, deployed, triggers, letters, sweeps)
}

func (c *Check) rule(ctx context.Context, cfg aws.Config, name string) {
	out, err := eventbridge.NewFromConfig(cfg).DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: &name})
	_, gone := errors.AsType[*ebtypes.ResourceNotFoundException](err)
	switch {
	case gone:
		c.found(
			rules.RuleDisabled,
			name,
			"The rule has been deleted, so its events reach no function.",
			"Delete the stack and deploy it again. The tags stay in place meanwhile.",
		)
	case err != nil:
		c.failed("events:DescribeRule", name, err)
	case out.State == ebtypes.RuleStateDisabled:
		c.found(rules.RuleDisabled, name, "The rule is disabled, so its events reach no function.",
			"Enable it:\naws events enable-rule --name "+finding.Shell(name)+" --region "+finding.Shell(cfg.Region))
	}
}

func (c *Check) deadLetters(ctx context.Context, cfg aws.Config, url string) {
	const count = sqstypes.QueueAttributeNameApproximateNumberOfMessages
	out, err := sqs.NewFromConfig(
		cfg,
	).GetQueueAttributes(
		ctx,
		&sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: []sqstypes.QueueAttributeName{count}},
	)
	if err != nil {
		c.failed("sqs:GetQueueAttributes", url, err)
	} else if n := out.Attributes[string(count)]; n != "0" {
		c.found(
			rules.DeadLetters,
			url,
			"Events or messages that a function gave up on: "+n+".",
			"Find the cause under \"failure\" in the functions' logs. The next sweep does the work again, so the queue can then be purged. To read them:\n"+
				"aws sqs receive-message --queue-url "+finding.Shell(
				url,
			)+" --region "+finding.Shell(
				cfg.Region,
			),
		)
	}
}

// recently adds up one of a function's metrics over sweepAge.
func (c *Check) recently(ctx context.Context, cfg aws.Config, function, metric string) (sum int, ok bool) {
	now := time.Now()
	out, err := cloudwatch.NewFromConfig(cfg).GetMetricStatistics(ctx, &cloudwatch.GetMetricStatisticsInput{
		Namespace:  aws.String("nodemeta"),
		MetricName: &metric,
		Dimensions: []cwtypes.Dimension{{Name: aws.String("FunctionName"), Value: &function}},
		StartTime: aws.Time(
			now.Add(-sweepAge),
		),
		EndTime:    aws.Time(now.Add(time.Minute)),
		Period:     aws.Int32(3600),
		Statistics: []cwtypes.Statistic{cwtypes.StatisticSum},
	})
	if err != nil {
		c.failed("cloudwatch:GetMetricStatistics", function, err)
		return 0, false
	}
	for _, point := range out.Datapoints {
		sum += int(aws.ToFloat64(point.Sum))
	}
	return sum, true
}

func (c *Check) sweep(ctx context.Context, cfg aws.Config, function string, created time.Time) {
	switch sweeps, ok := c.recently(ctx, cfg, function, "SweepsCompleted"); {
	case !ok || sweeps > 0:
	case time.Since(created) < sweepAge:
		c.found(
			rules.NoSweep.As(finding.Warning),
			function,
			"The stack is new, and this function has not completed a sweep yet.",
			"Check again in an hour.",
		)
	default:
		c.found(
			rules.NoSweep,
			function,
			"The function has completed no sweep in three hours, so what its events miss stays wrong.",
			"Look for \"failure\" in its log, and check that its queue's event source mapping is enabled.",
		)
	}
	// A queued sweep is complete when its last message is, even if every cluster before it failed.
	if failures, _ := c.recently(ctx, cfg, function, "Failures"); failures > 0 {
		c.found(
			rules.RecentFailures,
			function,
			"The function has had "+finding.Count(
				failures,
				"failure",
			)+" in three hours, so its sweeps may have left groups out.",
			"Look for \"failure\" in its log.",
		)
	}
}
