package ec2

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/smithy-go"

	"github.com/juju-reaper/reaper/cloud"
)

// retrieve returns the current keys. The SDK caches them.
func (s *session) retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := s.credentials.Retrieve(ctx)
	if err != nil {
		return keys, credentialsError(err)
	}
	return keys, nil
}

// credentialsError never quotes err, which may hold what a credential process
// printed or a token that a service echoed.
func credentialsError(err error) error {
	text := err.Error()
	if strings.Contains(text, "no EC2 IMDS role found") {
		return cloud.Errorf(cloud.Unauthenticated, "no AWS credentials found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
			"or give --profile or --juju-credential").WithCode(cloud.NoCredentials)
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return cloud.Errorf(cloud.Unauthenticated, "the AWS profile's credential_process gave no credentials: run it by hand to see why")
	}
	if _, ok := errors.AsType[*ssocreds.InvalidTokenError](err); ok || strings.Contains(text, "SSO token") {
		return cloud.Errorf(cloud.Unauthenticated, "the AWS SSO session is missing or has expired: run `aws sso login`")
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		class := cloud.Unauthenticated
		if classes[refusal.ErrorCode()] == cloud.Transient || isBusy(err) {
			class = cloud.Transient
		}
		return cloud.Errorf(class, "AWS gave no credentials for the role (%.60q): "+
			"check role_arn, the role's trust policy and the credentials that assume it", refusal.ErrorCode())
	}
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return cloud.Errorf(cloud.Unauthenticated, "cannot get AWS credentials: %v", unreadable)
	}
	if _, ok := errors.AsType[*url.Error](err); ok || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return cloud.Errorf(cloud.Transient, "the service that issues the AWS credentials did not answer: check the network and AWS_ENDPOINT_URL")
	}
	return cloud.Errorf(cloud.Unauthenticated, "cannot get AWS credentials: run `aws sts get-caller-identity` to see why")
}

// describeSource puts the SDK's name for a source of credentials into words.
func describeSource(source, profile string) string {
	name, file, _ := strings.Cut(source, ": ")
	if strings.HasPrefix(file, pipePrefix) {
		file = credentialsFile() + " or " + configFile()
	}
	words := map[string]string{
		"EnvConfigCredentials":        "AWS_ACCESS_KEY_ID",
		"SharedConfigCredentials":     file,
		"StaticCredentials":           "the given access key",
		"AssumeRoleProvider":          "an assumed role",
		"WebIdentityCredentials":      "a web identity",
		"SSOProvider":                 "AWS SSO",
		"ProcessProvider":             "credential_process",
		"CredentialsEndpointProvider": "the container's role",
		"EC2RoleProvider":             "the instance's role",
	}[name]
	words = cmp.Or(words, source)
	if profile != "" {
		return words + " (profile " + profile + ")"
	}
	return words
}
