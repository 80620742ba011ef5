package stack

import (
	"context"
	"slices"

	"nodemeta/internal/rules"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
)

// checkTrail looks for a trail that logs write management events. Without one, no rule for an API call ever fires.
// The listing also holds an organisation's trails, and the multi-region trails of other regions.
func checkTrail(ctx context.Context, cfg aws.Config) Check {
	passed := Check{Title: "A CloudTrail trail logs write management events"}
	check, client := passed, cloudtrail.NewFromConfig(cfg)
	out, err := client.DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: aws.Bool(true)})
	if err != nil {
		check.failed("cloudtrail:DescribeTrails", cfg.Region, err)
		return check
	}
	for _, trail := range out.TrailList {
		status, err := client.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: trail.TrailARN})
		if err != nil {
			check.failed("cloudtrail:GetTrailStatus", aws.ToString(trail.Name), err)
			continue
		}
		if !aws.ToBool(status.IsLogging) {
			continue
		}
		selectors, err := client.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: trail.TrailARN})
		if err != nil {
			check.failed("cloudtrail:GetEventSelectors", aws.ToString(trail.Name), err)
		} else if slices.ContainsFunc(selectors.EventSelectors, logsWrites) || slices.ContainsFunc(selectors.AdvancedEventSelectors, selectsWrites) {
			return passed
		}
	}
	if check.Err == nil {
		check.found(
			rules.NoTrail,
			cfg.Region,
			"No trail logs write management events in this region, so no API call reaches nodemeta, and it acts only on launches and in its hourly sweep.",
			"Create a trail or start its logging. The event history in the console is not a trail.",
		)
	}
	return check
}

func logsWrites(s types.EventSelector) bool {
	return (s.IncludeManagementEvents == nil || *s.IncludeManagementEvents) &&
		s.ReadWriteType != types.ReadWriteTypeReadOnly
}

func selectsWrites(s types.AdvancedEventSelector) bool {
	management, writes := false, true
	for _, field := range s.FieldSelectors {
		switch aws.ToString(field.Field) {
		case "eventCategory":
			management = slices.Contains(field.Equals, "Management")
		case "readOnly":
			writes = slices.Contains(field.Equals, "false")
		}
	}
	return management && writes
}
