package ec2

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

func (p *provider) groups(ctx context.Context, filters []types.Filter, token *string) ([]cloud.Resource, *string, error) {
	out, err := call(ctx, p.session, p.api.DescribeSecurityGroups, &sdk.DescribeSecurityGroupsInput{
		Filters: filters, NextToken: token, MaxResults: aws.Int32(pageSize),
	})
	return convertAll(out.SecurityGroups, p.convertGroup), out.NextToken, err
}

func (p *provider) convertGroup(group types.SecurityGroup) cloud.Resource {
	r := newResource(cloud.SecurityGroup, group.GroupId, group.Tags, "")
	r.Name = aws.ToString(group.GroupName)
	r.Description = aws.ToString(group.Description)
	r.Manager = p.otherOwner(group.OwnerId)
	if r.Manager == "" && r.Name == "default" {
		r.Manager = "EC2 (the default group of a VPC)"
	}
	r.Links = p.ruleLinks(group)
	return r
}

func (p *provider) deleteGroup(ctx context.Context, id string, dryRun *bool) error {
	return perform(ctx, p.session, p.api.DeleteSecurityGroup,
		&sdk.DeleteSecurityGroupInput{GroupId: &id, DryRun: dryRun})
}

// cliRule is a rule as the AWS CLI's --ip-permissions takes it.
type cliRule struct {
	Protocol string     `json:"IpProtocol"`
	FromPort *int32     `json:"FromPort,omitempty"`
	ToPort   *int32     `json:"ToPort,omitempty"`
	Groups   []cliGroup `json:"UserIdGroupPairs"`
}

type cliGroup struct {
	ID    string `json:"GroupId"`
	Owner string `json:"UserId,omitempty"`
}

// ruleLinks returns one link for each other group that the group's rules name.
func (p *provider) ruleLinks(group types.SecurityGroup) []cloud.Link {
	self := aws.ToString(group.GroupId)
	commands := map[string][]string{}
	addCommands := func(operation string, permissions []types.IpPermission) {
		for other, rules := range rulesByGroup(permissions) {
			text, _ := json.Marshal(rules) // strings and numbers cannot fail
			commands[other] = append(commands[other], p.awsCommand(operation, "--group-id", self, "--ip-permissions", string(text)))
		}
	}
	addCommands("revoke-security-group-ingress", group.IpPermissions)
	addCommands("revoke-security-group-egress", group.IpPermissionsEgress)
	delete(commands, self)

	var links []cloud.Link
	for _, other := range slices.Sorted(maps.Keys(commands)) {
		l := link(cloud.RuleNames, cloud.SecurityGroup, &other)
		l.Command = strings.Join(commands[other], " && ")
		links = append(links, l)
	}
	return links
}

func rulesByGroup(permissions []types.IpPermission) map[string][]cliRule {
	rules := map[string][]cliRule{}
	for _, permission := range permissions {
		for _, pair := range permission.UserIdGroupPairs {
			if id := aws.ToString(pair.GroupId); id != "" {
				rules[id] = append(rules[id], cliRule{
					Protocol: aws.ToString(permission.IpProtocol), FromPort: permission.FromPort, ToPort: permission.ToPort,
					Groups: []cliGroup{{ID: id, Owner: aws.ToString(pair.UserId)}},
				})
			}
		}
	}
	return rules
}

// revokeRules removes the rules of one group that name another. It goes by rule
// id, since a rule described by its properties can fail to match in silence.
func (p *provider) revokeRules(ctx context.Context, group, named string) error {
	var err error
	for range attempts {
		// One rule that has just gone fails the whole call, so look again.
		if err = p.revokeListedRules(ctx, group, named); cloud.ClassOf(err) != cloud.NotFound {
			break
		}
	}
	return err
}

func (p *provider) revokeListedRules(ctx context.Context, group, named string) error {
	rules, err := allPages(func(token *string) ([]types.SecurityGroupRule, *string, error) {
		out, err := call(ctx, p.session, p.api.DescribeSecurityGroupRules, &sdk.DescribeSecurityGroupRulesInput{
			Filters: filter("group-id", group), NextToken: token, MaxResults: aws.Int32(pageSize),
		})
		return out.SecurityGroupRules, out.NextToken, err
	})
	if err != nil {
		return err
	}
	var ingress, egress []string
	for _, rule := range rules {
		switch {
		case aws.ToString(rule.GroupId) != group, rule.ReferencedGroupInfo == nil, aws.ToString(rule.ReferencedGroupInfo.GroupId) != named:
		case aws.ToBool(rule.IsEgress):
			egress = append(egress, aws.ToString(rule.SecurityGroupRuleId))
		default:
			ingress = append(ingress, aws.ToString(rule.SecurityGroupRuleId))
		}
	}
	if len(ingress) > 0 {
		err = perform(ctx, p.session, p.api.RevokeSecurityGroupIngress,
			&sdk.RevokeSecurityGroupIngressInput{GroupId: &group, SecurityGroupRuleIds: ingress})
	}
	if len(egress) > 0 && err == nil {
		err = perform(ctx, p.session, p.api.RevokeSecurityGroupEgress,
			&sdk.RevokeSecurityGroupEgressInput{GroupId: &group, SecurityGroupRuleIds: egress})
	}
	return err
}
