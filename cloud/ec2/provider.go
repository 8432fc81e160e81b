package ec2

import (
	"context"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	tagging "github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi"
	"github.com/aws/aws-sdk-go-v2/service/resourcegroupstaggingapi/schemas"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/ec2/internal/xml"
)

// concurrency bounds the requests that one call of a method has in flight.
const concurrency = 10

type provider struct {
	*session
	api     *sdk.Client
	classic *elb.Client
	network *elbv2.Client
	tagging *tagging.Client
	iam     *iam.Client
	// config reaches the account's other regions, in which an identity may be in use.
	config  aws.Config
	scope   cloud.Scope
	profile string
	// listsIAM is set in one region only, since IAM is the same in all.
	listsIAM bool
	// borderGroups maps each address seen to its network border group, which a
	// release must name and a cloud.Resource has no room for.
	borderGroups sync.Map
}

func newProvider(cfg aws.Config, opts Options, scope cloud.Scope) *provider {
	s := newSession(cfg, opts.Log, scope.Region)
	regional := s.configure(cfg)
	return &provider{
		session: s, config: cfg, scope: scope, profile: opts.Profile,
		api:     sdk.NewFromConfig(regional, func(o *sdk.Options) { o.Protocol = xml.Protocol{ClientProtocol: o.Protocol} }),
		classic: elb.NewFromConfig(regional),
		network: elbv2.NewFromConfig(regional),
		iam:     iam.NewFromConfig(regional),
		// The SDK prefers CBOR, which emulators do not speak.
		tagging: tagging.NewFromConfig(regional, func(o *tagging.Options) {
			o.Protocol = awsjson.New11(schemas.ResourceGroupsTaggingAPI_20170126)
		}),
	}
}

// kind is how one kind of resource is listed and deleted.
type kind struct {
	// idFilter is the filter that selects by id, and idPrefix starts each id.
	idFilter, idPrefix string
	page               func(p *provider, ctx context.Context, filters []types.Filter, token *string) ([]cloud.Resource, *string, error)
	deleteAction       action
	delete             func(p *provider, ctx context.Context, id string, dryRun *bool) error
}

var kinds = map[cloud.Kind]kind{
	cloud.Instance:      {"instance-id", "i-", (*provider).instances, terminateInstances, (*provider).deleteInstance},
	cloud.Volume:        {"volume-id", "vol-", (*provider).volumes, deleteVolume, (*provider).deleteVolume},
	cloud.Port:          {"network-interface-id", "eni-", (*provider).ports, deleteNetworkInterface, (*provider).deletePort},
	cloud.SecurityGroup: {"group-id", "sg-", (*provider).groups, deleteSecurityGroup, (*provider).deleteGroup},
	cloud.Address:       {"allocation-id", "eipalloc-", (*provider).addresses, releaseAddress, (*provider).deleteAddress},
	cloud.Snapshot:      {"snapshot-id", "snap-", (*provider).snapshots, deleteSnapshot, (*provider).deleteSnapshot},
}

// offeredKinds returns the kinds that EC2 has, in the order of reports.
func offeredKinds() []cloud.Kind {
	return slices.DeleteFunc(cloud.MachineKinds(), func(k cloud.Kind) bool {
		_, offered := kinds[k]
		return !offered
	})
}

func (p *provider) Scope() cloud.Scope { return p.scope }

// Quotas returns none: EC2's limits are kept by another service.
func (p *provider) Quotas(context.Context) ([]cloud.Quota, error) { return nil, nil }

// awsCommand is the AWS CLI's command line for an operation in this scope.
func (p *provider) awsCommand(operation string, args ...string) string {
	words := []string{"aws", "ec2", operation, "--region", p.scope.Region}
	if p.profile != "" {
		words = append(words, "--profile", p.profile)
	}
	return cloud.Command(append(words, args...)...)
}
