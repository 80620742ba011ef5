package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/securityhub/types"

	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
)

// HubAPI is what nodemeta asks of Security Hub.
type HubAPI interface {
	BatchImportFindings(
		context.Context,
		*securityhub.BatchImportFindingsInput,
		...func(*securityhub.Options),
	) (*securityhub.BatchImportFindingsOutput, error)
}

// importAll imports open findings as active and closed ones as archived.
func (t *Tracker) importAll(ctx context.Context, account Account, records []*record, now time.Time) error {
	var faults []error
	for batch := range slices.Chunk(records, 100) {
		in := &securityhub.BatchImportFindingsInput{}
		for _, r := range batch {
			in.Findings = append(in.Findings, asff(account, r, now))
		}
		out, err := t.SecurityHub.BatchImportFindings(ctx, in)
		if err != nil {
			faults = append(
				faults,
				fmt.Errorf(
					"import %s: %w",
					finding.Count(len(batch), "finding"),
					cloud.Explain("securityhub:BatchImportFindings", err),
				),
			)
			continue
		}
		for i, r := range batch { // rejections come inside a successful reply
			at := slices.IndexFunc(
				out.FailedFindings,
				func(e types.ImportFindingsError) bool { return aws.ToString(e.Id) == *in.Findings[i].Id },
			)
			if at < 0 {
				r.ToldHub = r.hubMark(now)
				continue
			}
			rejection := out.FailedFindings[at]
			faults = append(faults, fmt.Errorf(
				"import finding %s on %q: %s: %s",
				r.Finding.ID,
				r.Finding.Resource,
				aws.ToString(rejection.ErrorCode),
				aws.ToString(rejection.ErrorMessage),
			))
		}
	}
	return errors.Join(faults...)
}

// asff keeps to the format's limits on each field.
func asff(account Account, r *record, now time.Time) types.AwsSecurityFinding {
	f := r.Finding
	severity, recordState := types.SeverityLabelLow, types.RecordStateArchived
	if f.Severity == finding.Error {
		severity = types.SeverityLabelHigh
	}
	if r.State == open {
		recordState = types.RecordStateActive
	}
	// A fix is never cut, since it may end in a command.
	advice, fields := f.Fix, map[string]string(nil)
	if utf8.RuneCountInString(advice) > 512 {
		advice = "The fix is in the function's log under finding id " + f.ID + "."
		if utf8.RuneCountInString(f.Fix) <= 2048 {
			advice, fields = "The fix is in the product field nodemeta/fix.", map[string]string{"nodemeta/fix": f.Fix}
		}
	}
	return types.AwsSecurityFinding{
		SchemaVersion: aws.String("2018-10-08"),
		Id:            aws.String("nodemeta/" + account.Region + "/" + f.ID),
		ProductArn: aws.String(
			fmt.Sprintf(
				"arn:%s:securityhub:%s:%s:product/%[3]s/default",
				account.Partition,
				account.Region,
				account.ID,
			),
		),
		GeneratorId:   aws.String("nodemeta/" + f.Rule),
		AwsAccountId:  &account.ID,
		CreatedAt:     aws.String(r.Opened.UTC().Format(time.RFC3339)),
		UpdatedAt:     aws.String(now.UTC().Format("2006-01-02T15:04:05.000Z")),
		Title:         clip(f.Rule+": "+f.Resource, 256),
		Description:   clip(f.Message, 1024),
		Remediation:   &types.Remediation{Recommendation: &types.Recommendation{Text: &advice}},
		ProductFields: fields,
		RecordState:   recordState,
		Resources: []types.Resource{
			{Type: aws.String("Other"), Id: clip(f.Resource, 512), Region: &account.Region},
		},
		FindingProviderFields: &types.FindingProviderFields{
			Severity: &types.FindingProviderSeverity{Label: severity},
			Types:    []string{"Software and Configuration Checks/nodemeta/" + f.Rule},
		},
	}
}

func clip(text string, limit int) *string {
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit-3]) + "..."
	}
	return &text
}
