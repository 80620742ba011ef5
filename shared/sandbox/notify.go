package sandbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	hubtypes "github.com/aws/aws-sdk-go-v2/service/securityhub/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
)

type item = map[string]types.AttributeValue

// tableKey is the key of the findings table, the only one that the sandbox has.
type tableKey struct{ pk, sk string }

func textOf(it item, name string) string {
	if value, ok := it[name].(*types.AttributeValueMemberS); ok {
		return value.Value
	}
	return ""
}

func keyOf(it item) tableKey { return tableKey{textOf(it, "pk"), textOf(it, "sk")} }

// Query implements the DynamoDB call for a partition and an optional prefix.
func (a *Account) Query(
	ctx context.Context, in *dynamodb.QueryInput, _ ...func(*dynamodb.Options),
) (*dynamodb.QueryOutput, error) {
	return serve(ctx, a, "dynamodb:Query", func() (*dynamodb.QueryOutput, error) {
		out, values := &dynamodb.QueryOutput{}, in.ExpressionAttributeValues
		bySortKey := func(x, y tableKey) int { return strings.Compare(x.sk, y.sk) }
		for _, key := range slices.SortedFunc(maps.Keys(a.table), bySortKey) {
			if key.pk != textOf(values, ":pk") || !strings.HasPrefix(key.sk, textOf(values, ":scope")) ||
				key.sk <= textOf(in.ExclusiveStartKey, "sk") {
				continue
			}
			if out.Items = append(out.Items, a.table[key]); len(out.Items) == a.PageSize {
				out.LastEvaluatedKey = a.table[key]
				break
			}
		}
		return out, nil
	})
}

// check knows the two conditions that nodemeta writes with.
func (a *Account) check(key tableKey, condition *string, values item) error {
	stored, exists := a.table[key]
	if condition == nil || *condition == "attribute_not_exists(pk)" && !exists ||
		*condition == "rev = :rev" && exists && textOf(stored, "rev") == textOf(values, ":rev") {
		return nil
	}
	return &types.ConditionalCheckFailedException{}
}

// PutItem implements the DynamoDB call.
func (a *Account) PutItem(
	ctx context.Context, in *dynamodb.PutItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.PutItemOutput, error) {
	return serve(ctx, a, "dynamodb:PutItem", func() (*dynamodb.PutItemOutput, error) {
		err := a.check(keyOf(in.Item), in.ConditionExpression, in.ExpressionAttributeValues)
		if err == nil {
			a.table[keyOf(in.Item)] = in.Item
		}
		return &dynamodb.PutItemOutput{}, err
	})
}

// DeleteItem implements the DynamoDB call.
func (a *Account) DeleteItem(
	ctx context.Context, in *dynamodb.DeleteItemInput, _ ...func(*dynamodb.Options),
) (*dynamodb.DeleteItemOutput, error) {
	return serve(ctx, a, "dynamodb:DeleteItem", func() (*dynamodb.DeleteItemOutput, error) {
		err := a.check(keyOf(in.Key), in.ConditionExpression, in.ExpressionAttributeValues)
		if err == nil {
			delete(a.table, keyOf(in.Key))
		}
		return &dynamodb.DeleteItemOutput{}, err
	})
}

// Publish implements the SNS call.
func (a *Account) Publish(
	ctx context.Context, in *sns.PublishInput, _ ...func(*sns.Options),
) (*sns.PublishOutput, error) {
	return serve(ctx, a, "sns:Publish", func() (*sns.PublishOutput, error) {
		subject := aws.ToString(in.Subject)
		if len(*in.Message) > 256<<10 || len(subject) >= 100 ||
			strings.ContainsFunc(subject, func(r rune) bool { return r < ' ' || r > '~' }) {
			return nil, Fault("InvalidParameter",
				"the message or its subject is too long, or the subject is not plain text")
		}
		a.Published = append(a.Published, *in)
		return &sns.PublishOutput{}, nil
	})
}

// BatchImportFindings implements the Security Hub call, which rejects a finding inside a successful reply.
func (a *Account) BatchImportFindings(
	ctx context.Context, in *securityhub.BatchImportFindingsInput, _ ...func(*securityhub.Options),
) (*securityhub.BatchImportFindingsOutput, error) {
	return serve(ctx, a, "securityhub:BatchImportFindings", func() (*securityhub.BatchImportFindingsOutput, error) {
		if len(in.Findings) > 100 {
			return nil, Fault("InvalidInputException", "a call takes 100 findings")
		}
		out := &securityhub.BatchImportFindingsOutput{}
		for _, f := range in.Findings {
			if a.validFinding(&f) {
				a.Hub[*f.Id] = f
			} else {
				rejection := hubtypes.ImportFindingsError{Id: f.Id, ErrorCode: aws.String("InvalidInput")}
				out.FailedFindings = append(out.FailedFindings, rejection)
			}
		}
		return out, nil
	})
}

func (a *Account) validFinding(f *hubtypes.AwsSecurityFinding) bool {
	fits := func(text *string, limit int) bool {
		return text != nil && *text != "" && utf8.RuneCountInString(*text) <= limit
	}
	origin := aws.ToString(f.SchemaVersion) == "2018-10-08" && aws.ToString(f.AwsAccountId) == a.ID &&
		f.ProductArn != nil
	texts := fits(f.Id, 512) && fits(f.GeneratorId, 512) && fits(f.Title, 256) && fits(f.Description, 1024)
	dates := f.CreatedAt != nil && f.UpdatedAt != nil
	resource := len(f.Resources) > 0 && f.Resources[0].Type != nil && fits(f.Resources[0].Id, 512)
	provider := f.FindingProviderFields
	classified := provider != nil && provider.Severity != nil && len(provider.Types) > 0
	advice := f.Remediation == nil || fits(f.Remediation.Recommendation.Text, 512)
	return origin && texts && dates && resource && classified && advice
}
