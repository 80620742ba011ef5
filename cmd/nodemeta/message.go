package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const signInAgain = "sign in again (aws sso login, or new keys), or choose another profile with --profile"

// The codes with which AWS refuses the credentials themselves, and not one permission.
var (
	expiredCodes = []string{"ExpiredToken", "ExpiredTokenException"}
	invalidCodes = []string{"InvalidClientTokenId", "UnrecognizedClientException", "SignatureDoesNotMatch"}
)

// messageFor words the error that ends a command. A failure to sign in becomes one line that says what to do.
// That happens here because credentials can expire during any call of any command.
func messageFor(err error) string {
	var messages []string
	for _, failure := range separate(err) {
		if message := withAdvice(failure); !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
	}
	return strings.Join(messages, "\n")
}

// separate undoes errors.Join, so that advice about one failure hides no other. An error with its own text stays whole.
func separate(err error) (failures []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || err.Error() != errors.Join(joined.Unwrap()...).Error() {
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		failures = append(failures, separate(part)...)
	}
	return failures
}

func withAdvice(err error) string {
	message := err.Error()
	var code string
	if refusal, answered := errors.AsType[smithy.APIError](err); answered {
		code = refusal.ErrorCode()
	}
	switch {
	case slices.Contains(expiredCodes, code):
		return "the AWS credentials have expired: " + signInAgain
	case slices.Contains(invalidCodes, code):
		// A region that the account has not enabled refuses good credentials in the same words.
		return "AWS does not accept the credentials: " + signInAgain + ", and check that the region is enabled (" +
			message + ")"
	case apierrors.IsUnauthorized(err), strings.Contains(message, "getting credentials: exec"): // client-go's words
		return "cannot sign in to the cluster: renew your AWS credentials, or choose another context with --context (" +
			message + ")"
	}
	return message
}
