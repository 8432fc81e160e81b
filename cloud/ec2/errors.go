package ec2

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/juju-reaper/reaper/cloud"
)

// classes sorts the error codes of all the services. Any other is Failed, as is
// InvalidAddress.NotFound: a wrong border group gives it for a live address.
var classes = map[string]cloud.Class{
	"RequestLimitExceeded":         cloud.Transient,
	"RequestResourceCountExceeded": cloud.Transient,
	"EC2ThrottledException":        cloud.Transient,
	"Throttling":                   cloud.Transient,
	"ThrottlingException":          cloud.Transient,
	"ThrottledException":           cloud.Transient,
	"RequestTimeout":               cloud.Transient,
	"InternalError":                cloud.Transient,
	"Unavailable":                  cloud.Transient,

	"InvalidInstanceID.NotFound":          cloud.NotFound,
	"InvalidVolume.NotFound":              cloud.NotFound,
	"InvalidSnapshot.NotFound":            cloud.NotFound,
	"InvalidNetworkInterfaceID.NotFound":  cloud.NotFound,
	"InvalidGroup.NotFound":               cloud.NotFound,
	"InvalidAllocationID.NotFound":        cloud.NotFound,
	"InvalidAddressID.NotFound":           cloud.NotFound,
	"InvalidPermission.NotFound":          cloud.NotFound,
	"InvalidSecurityGroupRuleId.NotFound": cloud.NotFound,
	"LoadBalancerNotFound":                cloud.NotFound,
	"TargetGroupNotFound":                 cloud.NotFound,
	"NoSuchEntity":                        cloud.NotFound,

	"ResourceInUse":                 cloud.InUse,
	"DeleteConflict":                cloud.InUse,
	"DependencyViolation":           cloud.InUse,
	"VolumeInUse":                   cloud.InUse,
	"InvalidGroup.InUse":            cloud.InUse,
	"InvalidIPAddress.InUse":        cloud.InUse,
	"InvalidNetworkInterface.InUse": cloud.InUse,
	"InvalidSnapshot.InUse":         cloud.InUse,
	"IncorrectState":                cloud.InUse,
	"IncorrectInstanceState":        cloud.InUse,

	"SnapshotLocked":        cloud.Protected,
	"InvalidAddress.Locked": cloud.Protected,

	"UnauthorizedOperation": cloud.Forbidden,
	"AccessDeniedException": cloud.Forbidden,
	"AccessDenied":          cloud.Forbidden,

	"AuthFailure":           cloud.Unauthenticated,
	"OptInRequired":         cloud.Unauthenticated,
	"InvalidClientTokenId":  cloud.Unauthenticated,
	"SignatureDoesNotMatch": cloud.Unauthenticated,
	"IncompleteSignature":   cloud.Unauthenticated,
	"ExpiredToken":          cloud.Unauthenticated,
	"ExpiredTokenException": cloud.Unauthenticated,
	"RequestExpired":        cloud.Unauthenticated,
}

// isExpired covers RequestExpired, which is EC2's word for an expired token.
func isExpired(err error) bool { return strings.Contains(cloud.CodeOf(err), "Expired") }

func isThrottle(code string) bool {
	return code == "RequestLimitExceeded" || code == "RequestResourceCountExceeded" || strings.Contains(code, "Throttl")
}

func isBusy(err error) bool {
	reply, ok := errors.AsType[*smithyhttp.ResponseError](err)
	return ok && (reply.HTTPStatusCode() >= 500 || reply.HTTPStatusCode() == http.StatusTooManyRequests)
}

// classify turns an error of the SDK into one that names the cause and the cure.
func (s *session) classify(a action, err error, keys aws.Credentials) error {
	if err == nil {
		return nil
	}
	var result *cloud.Error
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		result = s.explainAnswer(a, answer.ErrorCode(), redact(answer.ErrorMessage(), keys), isBusy(err))
		result.Code = answer.ErrorCode()
		result.Throttled = isThrottle(result.Code)
	} else {
		result = explainSilence(err)
	}
	result.Message = fmt.Sprintf("%s in %s: %.500s", a, s.region, redact(result.Message, keys))
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response.Response != nil {
		seconds, _ := strconv.ParseUint(reply.Response.Header.Get("Retry-After"), 10, 16)
		result.RetryAfter = time.Duration(seconds) * time.Second
	}
	return result
}

func (s *session) explainAnswer(a action, code, message string, busy bool) *cloud.Error {
	class := classes[code]
	switch {
	case busy:
		class = cloud.Transient
	case (a == terminateInstances || a == deleteLoadBalancer) && code == "OperationNotPermitted":
		class = cloud.Protected
	case a == deleteNetworkInterface && code == "InvalidParameterValue" && strings.Contains(message, "in use"):
		class = cloud.InUse
	case a == releaseAddress && code == "AuthFailure":
		return cloud.Errorf(cloud.Forbidden, "the address is not this account's to release; it may have been released already (%s)", code)
	case class == cloud.Forbidden:
		return cloud.Errorf(class, "denied (%s): grant these credentials the IAM action %s", code, a)
	case class == cloud.Unauthenticated:
		// The service's own text may quote the signed request.
		return cloud.Errorf(class, "%s (%s)", s.explainRejectedKeys(a, code), code)
	}
	return cloud.Errorf(class, "%s (%s)", message, code)
}

func (s *session) explainRejectedKeys(a action, code string) string {
	switch {
	case strings.Contains(code, "Expired"):
		return "the AWS credentials have expired: renew them (for SSO, `aws sso login`), and check this machine's clock"
	case a != getCallerIdentity && (code == "AuthFailure" || code == "OptInRequired"):
		return "the region refuses credentials that STS accepted: opt the account into " + s.region +
			" or leave it out of --region; if it is enabled, check this machine's clock"
	}
	return "AWS does not accept the credentials: check the access key, its secret, any session token and this machine's clock"
}

// explainSilence covers every failure that is not an answer of the service.
func explainSilence(err error) *cloud.Error {
	if damaged, ok := errors.AsType[*cloud.Error](err); ok {
		return damaged
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return cloud.Errorf(cloud.Transient, "no answer within %s", requestTimeout)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return cloud.Errorf(cloud.Failed, "there is no host %s: check the region's name and AWS_ENDPOINT_URL", lookup.Name)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return cloud.Errorf(cloud.Transient, "%v: check the network, any proxy and AWS_ENDPOINT_URL", request.Err)
	}
	if _, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return cloud.Errorf(cloud.Transient, "the reply cannot be read")
	}
	if strings.Contains(err.Error(), "endpoint") {
		// The text would quote the URL, which may hold a password.
		return cloud.Errorf(cloud.Failed, "the endpoint is not usable: check that AWS_ENDPOINT_URL or endpoint_url is a URL like https://host:port")
	}
	return cloud.Errorf(cloud.Failed, "%v", err)
}

func redact(text string, keys aws.Credentials) string {
	for _, secret := range []string{keys.SessionToken, keys.SecretAccessKey} {
		// Emulators take a word like "test" for a key, which is no secret.
		if len(secret) >= 8 {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}
