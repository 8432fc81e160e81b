package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
)

// The services beside EC2, by the Version of a request.
const (
	classicAPI   = "2012-06-01"
	balancingAPI = "2015-12-01"
	iamAPI       = "2010-05-08"
	getResources = "GetResources"
)

var besideEC2 = map[string]map[string]ec2Action{
	classicAPI: {
		"DescribeLoadBalancers": {cloud.LoadBalancer, "", reads, listAll("LoadBalancerDescriptions", "NextMarker", (*ec2Request).showBalancer)},
		"DescribeTags":          {cloud.LoadBalancer, "LoadBalancerNames.member", reads, onAllNamed((*ec2Request).describeTags)},
		"DeleteLoadBalancer":    {cloud.LoadBalancer, "LoadBalancerName", otherChanges, (*ec2Request).deleteBalancer},
	},
	balancingAPI: {
		"DescribeLoadBalancers":          {cloud.LoadBalancer, "", reads, listAll("LoadBalancers", "NextMarker", (*ec2Request).showBalancer)},
		"DescribeTargetGroups":           {cloud.TargetGroup, "", reads, listAll("TargetGroups", "NextMarker", (*ec2Request).showTargetGroup)},
		"DescribeTags":                   {"", "ResourceArns.member", reads, onAllNamed((*ec2Request).describeTags)},
		"DescribeTargetHealth":           {cloud.TargetGroup, "TargetGroupArn", reads, onNamed((*ec2Request).describeTargets)},
		"DescribeLoadBalancerAttributes": {cloud.LoadBalancer, "LoadBalancerArn", reads, onNamed((*ec2Request).balancerAttributes)},
		"ModifyLoadBalancerAttributes":   {cloud.LoadBalancer, "LoadBalancerArn", otherChanges, onNamed((*ec2Request).balancerAttributes)},
		"DeleteLoadBalancer":             {cloud.LoadBalancer, "LoadBalancerArn", otherChanges, (*ec2Request).deleteBalancer},
		"DeleteTargetGroup":              {cloud.TargetGroup, "TargetGroupArn", otherChanges, onNamed((*ec2Request).deleteTargetGroup)},
	},
	iamAPI: iamActions,
}

// besideSpec returns the action of a request to a service beside EC2.
func (q *ec2Request) besideSpec(req *http.Request, body []byte) (ec2Action, bool) {
	if strings.HasSuffix(req.Header.Get("X-Amz-Target"), "."+getResources) {
		q.action = getResources
		return ec2Action{cloud.LoadBalancer, "", reads, func(q *ec2Request) reply { return q.getResources(body) }}, true
	}
	actions, beside := besideEC2[q.form.Get("Version")]
	return actions[q.action], beside
}

type memberSet[T any] struct {
	Members []T `xml:"member"`
}

func (q *ec2Request) result(elements ...[]byte) reply {
	return q.ok(fmt.Appendf(nil, "<%[1]sResult>%s</%[1]sResult>", q.action, slices.Concat(elements...)))
}

// listAll makes a listing of the action's kind. show may leave a resource out.
func listAll[T any](set, marker string, show func(*ec2Request, *item) []T) func(*ec2Request) reply {
	return func(q *ec2Request) reply {
		from, _ := strconv.Atoi(q.form.Get("Marker"))
		limit := q.cloud.pageLimit(math.MaxInt-1, 0)
		items := page(q.byKind[q.spec.kind], from, limit+1, func(it *item) bool { return q.visible(it) && len(show(q, it)) > 0 })
		var next []byte
		if len(items) > limit {
			items, next = items[:limit], element(marker, items[limit].position)
		}
		var entries []T
		for _, it := range items {
			entries = append(entries, show(q, it)...)
		}
		return q.result(element(set, memberSet[T]{entries}), next)
	}
}

func isClassic(it *item) bool { return !strings.HasPrefix(it.ID, "arn:") }

type awsBalancer struct {
	Name      string         `xml:"LoadBalancerName"`
	ARN       string         `xml:"LoadBalancerArn,omitempty"`
	Created   string         `xml:"CreatedTime"`
	Groups    []string       `xml:"SecurityGroups>member"`
	Instances []awsTarget    `xml:"Instances>member"`
	Addresses []awsElasticIP `xml:"AvailabilityZones>member"`
}

type awsTarget struct {
	Instance string `xml:"InstanceId,omitempty"`
	ID       string `xml:"Target>Id"`
}

type awsElasticIP struct {
	ID string `xml:"LoadBalancerAddresses>member>AllocationId"`
}

// showBalancer shows each to its own API only.
func (q *ec2Request) showBalancer(it *item) []awsBalancer {
	if isClassic(it) != (q.form.Get("Version") == classicAPI) {
		return nil
	}
	b := awsBalancer{Name: it.Name, Created: q.opts.isoTime(it.Created), Groups: linkedIDs(it, cloud.MemberOf)}
	if isClassic(it) {
		for _, member := range it.Contents.Members {
			b.Instances = append(b.Instances, awsTarget{Instance: member.Ref.ID})
		}
		return []awsBalancer{b}
	}
	b.ARN = it.ID
	for _, port := range q.holding(it, cloud.Port, cloud.PartOf) {
		for _, address := range q.holding(port, cloud.Address, cloud.AssociatedWith) {
			b.Addresses = append(b.Addresses, awsElasticIP{address.ID})
		}
	}
	return []awsBalancer{b}
}

type awsTargetGroup struct {
	ARN       string   `xml:"TargetGroupArn"`
	Name      string   `xml:"TargetGroupName"`
	Balancers []string `xml:"LoadBalancerArns>member"`
}

func (*ec2Request) showTargetGroup(it *item) []awsTargetGroup {
	return []awsTargetGroup{{it.ID, it.Name, linkedIDs(it, cloud.PartOf)}}
}

// describeTargets leaves out an instance that is terminated.
func (q *ec2Request) describeTargets(it *item) reply {
	var targets []awsTarget
	for _, member := range it.Contents.Members {
		if member.Ref.ID == "" {
			targets = append(targets, awsTarget{ID: member.Address})
		} else if q.live(member.Ref) != nil {
			targets = append(targets, awsTarget{ID: member.Ref.ID})
		}
	}
	return q.result(element("TargetHealthDescriptions", memberSet[awsTarget]{targets}))
}

type keyValue struct{ Key, Value string }

func keyValues(it *item) []keyValue {
	var pairs []keyValue
	for _, key := range slices.Sorted(maps.Keys(it.Tags)) {
		pairs = append(pairs, keyValue{key, it.Tags[key]})
	}
	return pairs
}

func (q *ec2Request) describeTags(items []*item) reply {
	type described struct {
		Name string     `xml:"LoadBalancerName"`
		ARN  string     `xml:"ResourceArn"`
		Tags []keyValue `xml:"Tags>member"`
	}
	if len(q.ids) > 20 {
		return q.refuse("ValidationError", "Member must have length less than or equal to 20")
	}
	var all []described
	for _, it := range items {
		all = append(all, described{it.Name, it.ID, keyValues(it)})
	}
	return q.result(element("TagDescriptions", memberSet[described]{all}))
}

func (q *ec2Request) balancerAttributes(it *item) reply {
	const key = "deletion_protection.enabled"
	if q.form.Get("Attributes.member.1.Key") == key && q.form.Get("Attributes.member.1.Value") == "false" {
		it.Lock = cloud.Unlocked
		q.changed(it, Unlocked)
	}
	return q.result(element("Attributes", memberSet[keyValue]{[]keyValue{{key, strconv.FormatBool(it.Lock == cloud.Locked)}}}))
}

// deleteBalancer succeeds for one that does not exist.
func (q *ec2Request) deleteBalancer() reply {
	switch it := q.known(cloud.Ref{Kind: cloud.LoadBalancer, ID: q.form.Get(q.spec.idParam)}); {
	case it == nil:
	case it.Lock == cloud.Locked:
		return q.refuse("OperationNotPermitted", "Load balancer '"+it.ID+"' cannot be deleted because deletion protection is enabled")
	default:
		q.acceptDelete(it)
	}
	return q.result()
}

func (q *ec2Request) deleteTargetGroup(it *item) reply {
	if len(it.Linked(cloud.PartOf)) > 0 {
		return q.refuse("ResourceInUse", "Target group '"+it.ID+"' is currently in use by a listener or a rule")
	}
	q.acceptDelete(it)
	return q.result()
}

func (q *ec2Request) getResources(body []byte) reply {
	type mapping struct {
		ARN  string `json:"ResourceARN"`
		Tags []keyValue
	}
	var asked struct{ PaginationToken string }
	_ = json.Unmarshal(body, &asked) // a body that is not JSON asks for the first page
	all := []mapping{}
	for _, it := range slices.Concat(q.byKind[cloud.LoadBalancer], q.byKind[cloud.TargetGroup]) {
		arn := it.ID
		if isClassic(it) {
			arn = fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:loadbalancer/%s", q.name, it.owner, it.ID)
		}
		if q.visible(it) && len(it.Tags) > 0 {
			all = append(all, mapping{arn, keyValues(it)})
		}
	}
	from, _ := strconv.Atoi(asked.PaginationToken)
	all, next := all[min(from, len(all)):], ""
	if limit := q.cloud.pageLimit(100, 0); len(all) > limit {
		all, next = all[:limit], strconv.Itoa(from+limit)
	}
	return jsonReply(http.StatusOK, struct {
		ResourceTagMappingList []mapping
		PaginationToken        string
	}{all, next})
}
