package ec2

import (
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	allRegions = "all"
	// homeRegion is enabled in every commercial account.
	homeRegion = "us-east-1"
)

var (
	regionName       = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`)
	commercialRegion = regexp.MustCompile(`^(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-[0-9]+$`)
)

// Connect signs in and returns one provider for each region, sorted by name. A
// region's own failure shows in its Inventory, not here.
func Connect(ctx context.Context, opts Options) ([]cloud.Provider, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	cfg, err := loadConfig(ctx, opts)
	if err != nil {
		return nil, err
	}
	regions := slices.Clone(opts.Regions)
	if len(regions) == 0 {
		if cfg.Region == "" {
			return nil, cloud.Errorf(cloud.Failed, "no AWS region is set: give --region (a name, or all), or set AWS_REGION").WithCode(cloud.NoRegion)
		}
		regions = []string{cfg.Region}
	}
	if cfg.Region == allRegions {
		cfg.Region = homeRegion
	}
	for _, region := range append([]string{cfg.Region}, regions...) {
		if region != allRegions && !regionName.MatchString(region) {
			return nil, cloud.Errorf(cloud.Failed, "%q is not the name of an AWS region: give one like us-east-1, or all", region)
		}
	}

	scope, err := signIn(ctx, cfg, opts)
	if err == nil {
		err = checkSSOAccount(cfg, opts, scope.Account)
	}
	if err != nil {
		return nil, err
	}
	if slices.Contains(regions, allRegions) {
		if regions, err = newProvider(cfg, opts, scope).enabledRegions(ctx); err != nil {
			return nil, err
		}
	}
	slices.Sort(regions)
	var providers []cloud.Provider
	for _, scope.Region = range slices.Compact(regions) {
		p := newProvider(cfg, opts, scope)
		p.listsIAM = len(providers) == 0
		providers = append(providers, p)
	}
	return providers, nil
}

// defaultRegion stands in for a configured region when regions are given.
func defaultRegion(regions []string) string {
	switch {
	case len(regions) == 0:
		return ""
	case regions[0] == allRegions:
		return homeRegion
	}
	return regions[0]
}

// signIn finds out whose the credentials are. It has a second region to ask,
// since one that is down or not opted into refuses good keys too.
func signIn(ctx context.Context, cfg aws.Config, opts Options) (cloud.Scope, error) {
	first := newSession(cfg, opts.Log, cfg.Region)
	if err := cloud.Retry(ctx, signInAttempts, func() error {
		_, err := first.retrieve(ctx)
		return err
	}); err != nil {
		return cloud.Scope{}, err
	}
	scope, err := first.identify(ctx, cfg)
	second := cmp.Or(defaultRegion(opts.Regions), cfg.Region)
	if commercialRegion.MatchString(second) {
		second = homeRegion
	}
	if err != nil && second != cfg.Region && ctx.Err() == nil {
		if scope, err := newSession(cfg, opts.Log, second).identify(ctx, cfg); err == nil {
			return scope, nil
		}
	}
	return scope, err
}

func (s *session) identify(ctx context.Context, cfg aws.Config) (cloud.Scope, error) {
	client := sts.NewFromConfig(s.configure(cfg))
	identity, err := call(ctx, s, client.GetCallerIdentity, &sts.GetCallerIdentityInput{})
	if err != nil {
		return cloud.Scope{}, err
	}
	if aws.ToString(identity.Account) == "" {
		return cloud.Scope{}, cloud.Errorf(cloud.Failed, "STS named no account for these credentials: check AWS_ENDPOINT_URL")
	}
	return cloud.Scope{Cloud: "ec2", Account: *identity.Account, Region: s.region}, nil
}

func (p *provider) enabledRegions(ctx context.Context) ([]string, error) {
	out, err := call(ctx, p.session, p.api.DescribeRegions, &sdk.DescribeRegionsInput{})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, region := range out.Regions {
		if aws.ToString(region.OptInStatus) != "not-opted-in" {
			names = append(names, aws.ToString(region.RegionName))
		}
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return nil, cloud.Errorf(cloud.Failed, "EC2 gave no usable list of regions: name them with --region")
	}
	return names, nil
}
