package ec2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/smithy-go/logging"

	"github.com/juju-reaper/reaper/cloud"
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

func loadConfig(ctx context.Context, opts Options) (aws.Config, error) {
	if err := checkKeyPair(opts); err != nil {
		return aws.Config{}, err
	}
	if err := checkSharedFiles(); err != nil && opts.AccessKey == "" {
		return aws.Config{}, configError(err)
	}
	configPath, closeConfig, err := pathForSDK(configFile(), configSection)
	defer closeConfig()
	if err != nil {
		return aws.Config{}, configError(err)
	}
	credentialsPath, closeCredentials, err := pathForSDK(credentialsFile(), strings.TrimSpace)
	defer closeCredentials()
	if err != nil {
		return aws.Config{}, configError(err)
	}
	client := httpClient(opts.Transport)
	settings := []func(*config.LoadOptions) error{
		config.WithSharedConfigFiles([]string{configPath}),
		config.WithSharedCredentialsFiles([]string{credentialsPath}),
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
	if err == nil {
		err = cmp.Or(checkDefaultProfile(cfg, opts), checkProcess(cfg, opts, configPath))
	}
	if err != nil {
		return aws.Config{}, configError(err)
	}
	return cfg, nil
}

// profileInUse returns the profile that supplies the credentials, unless something outranks it.
func profileInUse(cfg aws.Config, opts Options) (profile config.SharedConfig, inUse bool) {
	outranked := false
	for _, source := range cfg.ConfigSources {
		switch source := source.(type) {
		case config.SharedConfig:
			profile = source
		case config.EnvConfig:
			outranked = source.Credentials.HasKeys() || source.WebIdentityTokenFilePath != ""
		}
	}
	return profile, opts.AccessKey == "" && (opts.Profile != "" || !outranked)
}

// checkDefaultProfile refuses an AWS_DEFAULT_PROFILE that names none. The SDK
// would sign in as whoever comes next in the chain.
func checkDefaultProfile(cfg aws.Config, opts Options) error {
	name := os.Getenv("AWS_DEFAULT_PROFILE")
	if profile, inUse := profileInUse(cfg, opts); inUse && profile.Profile == "" && name != "" {
		return config.SharedConfigProfileNotExistError{Profile: name}
	}
	return nil
}

// checkProcess refuses keys in the config file beside a credential_process: the
// SDK takes the keys, and the aws command the process.
func checkProcess(cfg aws.Config, opts Options, configPath string) error {
	p, inUse := profileInUse(cfg, opts)
	if inUse && p.RoleARN == "" && p.CredentialProcess != "" && strings.HasSuffix(p.Credentials.Source, ": "+configPath) {
		return fmt.Errorf("profile %q has both keys and a credential_process, so remove one", p.Profile)
	}
	return nil
}

// checkSSOAccount matters for a profile that has keys as well: the SDK takes
// the keys, and the aws command takes SSO.
func checkSSOAccount(cfg aws.Config, opts Options, account string) error {
	p, inUse := profileInUse(cfg, opts)
	if inUse && p.Credentials.HasKeys() && p.RoleARN == "" && p.SSOAccountID != "" && p.SSOAccountID != account {
		return cloud.Errorf(cloud.Unauthenticated, "AWS profile %q has keys of account %s, but its sso_account_id is %s: remove the keys or the SSO settings",
			p.Profile, account, p.SSOAccountID)
	}
	return nil
}

// checkKeyPair refuses half a pair. The SDK would pass over it in silence, and
// sign in as whoever comes next in the chain.
func checkKeyPair(opts Options) error {
	if (opts.AccessKey == "") != (opts.SecretKey == "") {
		return cloud.Errorf(cloud.Unauthenticated, "the AWS credential needs both an access key and a secret key")
	}
	if opts.AccessKey != "" || opts.Profile != "" {
		return nil
	}
	key := cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_ACCESS_KEY"))
	secret := cmp.Or(os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SECRET_KEY"))
	if (key == "") != (secret == "") {
		return cloud.Errorf(cloud.Unauthenticated, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both or neither")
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
		if strings.ContainsAny(missing.Profile, commentMarks) {
			return cloud.Errorf(cloud.Unauthenticated, "AWS profile %q has # or ; in its name, which the AWS SDK cannot read: rename it", missing.Profile)
		}
		return cloud.Errorf(cloud.Unauthenticated, "AWS profile %q is in neither %s nor %s: check --profile, AWS_PROFILE and AWS_DEFAULT_PROFILE",
			missing.Profile, configFile(), credentialsFile())
	}
	if _, ok := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); ok {
		return cloud.Errorf(cloud.Unauthenticated, "the AWS profile asks for an MFA code: "+
			"get temporary keys with `aws configure export-credentials --format env` and set them in the environment")
	}
	return cloud.Errorf(cloud.Failed, "cannot read the AWS configuration: %v; check the AWS_* variables, %s and %s",
		err, configFile(), credentialsFile())
}
