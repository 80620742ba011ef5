package cloud

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
)

// The classes of error that callers act on. Test for them with errors.Is.
var (
	// ErrGone says that the resource does not exist, which is a complete read.
	ErrGone = errors.New("it does not exist")
	// ErrDenied says that IAM, a service control policy or a tag policy forbids the call.
	ErrDenied = errors.New("denied")
	// ErrNotSaved says that a saved account lacks the answer. The error's text has the command that saves it.
	ErrNotSaved = errors.New("not saved")
)

// NotSavedCode is the error code by which the sandbox reports ErrNotSaved.
const NotSavedCode = "NotSaved"

// fault is a failed call, worded without the SDK's layers of transport detail.
type fault struct {
	action        string // as IAM spells it
	code, message string
	cause         error
}

// Explain shortens an SDK error and gives it its class. action is the call as IAM spells it.
func Explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return &fault{action, api.ErrorCode(), api.ErrorMessage(), err}
	}
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
		err = operation.Err
	}
	return fmt.Errorf("%s: %w", action, err)
}

func (f *fault) Unwrap() error { return f.cause }

func (f *fault) Is(class error) bool { return class == f.class() }

func (f *fault) Error() string {
	switch {
	case f.Is(ErrNotSaved):
		return f.message
	case f.Is(ErrDenied):
		return fmt.Sprintf("permission %s is missing or denied (%s: %s)", f.action, f.code, f.message)
	}
	return fmt.Sprintf("%s: %s: %s", f.action, f.code, f.message)
}

func (f *fault) class() error {
	switch f.code {
	case NotSavedCode:
		return ErrNotSaved
	case "AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "AuthorizationError",
		"TagPolicyViolation", "TagPolicyException":
		return ErrDenied
	case "ResourceNotFoundException", "InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException",
		"InvalidLaunchTemplateId.VersionNotFound", "InvalidAMIID.NotFound", "InvalidAMIID.Unavailable":
		return ErrGone
	}
	// Auto Scaling has one code for most things that it refuses.
	message := strings.ToLower(f.message)
	switch {
	case strings.Contains(message, "tag policy"):
		return ErrDenied
	case f.code == "ValidationError" && strings.Contains(message, "not found"):
		return ErrGone
	}
	return nil
}

// about names the action and the resource of a failed call.
func about(err error, format string, names ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, names...), err)
}

// Summary joins the first few errors of a sweep and counts the rest, since one cause can fail thousands of reads.
func Summary(errs []error) error {
	const shown = 5
	errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
	if len(errs) > shown {
		errs = append(errs[:shown], fmt.Errorf("and %d more", len(errs)-shown))
	}
	return errors.Join(errs...)
}
