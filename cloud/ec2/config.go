package ec2

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/smithy-go/logging"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/config/text"
)

// Options says how to reach EC2. The zero value uses the SDK's standard chain.
type Options struct {
	// Profile names an entry of the shared config files.
	Profile string
	// Regions are the regions to act in: nil for the configured one, or "all"
	// for every one that the account has enabled.
	Regions []string
	// AccessKey and SecretKey replace the chain of credentials.
	AccessKey, SecretKey string
	// Transport carries every request, those for credentials too. Nil means
	// the real network.
	Transport http.RoundTripper
	// Log gets the action and status of each request at Debug. Nil is silent.
	Log *slog.Logger
}

// Configured reports whether this machine is set up for AWS, without using the
// network. An instance role alone is not seen.
func Configured() bool {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	hasContent := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular() && info.Size() > 0
	}
	return slices.ContainsFunc([]string{
		"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	}, isSet) || hasContent(configFile()) || hasContent(credentialsFile()) || checkSharedFiles() != nil
}

// checkSharedFiles finds a broken link, which the SDK would take for no file,
// and then sign in as whoever comes next in the chain.
func checkSharedFiles() error {
	for _, path := range []string{configFile(), credentialsFile()} {
		if _, err := text.Exists(path); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// The SDK fixes its default paths when the process starts. These follow the
// home directory as it is now.
func configFile() string {
	return cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename())
}

func credentialsFile() string {
	return cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename())
}

func loadConfig(ctx context.Context, opts Options) (aws.Config, error) {
	if err := checkKeyPair(opts); err != nil {
		return aws.Config{}, err
	}
	if err := checkSharedFiles(); err != nil && opts.AccessKey == "" {
		return aws.Config{}, configError(err)
	}
	client := httpClient(opts.Transport)
	settings := []func(*config.LoadOptions) error{
		config.WithSharedConfigFiles([]string{configFile()}),
		config.WithSharedCredentialsFiles([]string{credentialsFile()}),
		config.WithSharedConfigProfile(opts.Profile),
		config.WithDefaultRegion(defaultRegion(opts.Regions)), // an assumed role needs one for STS
		config.WithHTTPClient(client),
		config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) { o.HTTPClient = client }),
		config.WithLogger(logging.Nop{}),
		// Only requests for credentials use this retryer.
		config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxAttempts, o.RateLimiter = 2, ratelimit.None
			})
		}),
	}
	if opts.AccessKey != "" {
		keys := credentials.NewStaticCredentialsProvider(opts.AccessKey, opts.SecretKey, "")
		settings = append(settings, config.WithCredentialsProvider(keys))
	}
	cfg, err := config.LoadDefaultConfig(ctx, settings...)
	if err != nil {
		return aws.Config{}, configError(err)
	}
	return cfg, nil
}

// checkKeyPair refuses half a pair. The SDK would pass over it in silence, and
// sign in as whoever comes next in the chain.
func checkKeyPair(opts Options) error {
	if (opts.AccessKey == "") != (opts.SecretKey == "") {
		return failure(cloud.Unauthenticated, "the AWS credential needs both an access key and a secret key")
	}
	if opts.AccessKey != "" || opts.Profile != "" {
		return nil
	}
	key := cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_ACCESS_KEY"))
	secret := cmp.Or(os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SECRET_KEY"))
	if (key == "") != (secret == "") {
		return failure(cloud.Unauthenticated, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both or neither")
	}
	return nil
}

func httpClient(transport http.RoundTripper) aws.HTTPClient {
	if transport == nil {
		return awshttp.NewBuildableClient().WithTimeout(requestTimeout)
	}
	return &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func configError(err error) error {
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return failure(cloud.Unauthenticated, "AWS profile %q is in neither %s nor %s: check --profile and AWS_PROFILE%s",
			missing.Profile, configFile(), credentialsFile(), encodingHint())
	}
	if _, ok := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); ok {
		return failure(cloud.Unauthenticated, "the AWS profile asks for an MFA code: "+
			"get temporary keys with `aws configure export-credentials --format env` and set them in the environment")
	}
	return failure(cloud.Failed, "cannot read the AWS configuration: %v; check the AWS_* variables, %s and %s",
		err, configFile(), credentialsFile())
}

// encodingHint names a shared file that the SDK misreads without saying so.
func encodingHint() string {
	for _, path := range []string{configFile(), credentialsFile()} {
		if startsWithByteOrderMark(path) {
			return fmt.Sprintf(" (%s starts with a byte order mark, which AWS tools cannot read: save it as plain UTF-8)", path)
		}
	}
	return ""
}

func startsWithByteOrderMark(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 3))
	return slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool {
		return bytes.HasPrefix(head, []byte(mark))
	})
}
