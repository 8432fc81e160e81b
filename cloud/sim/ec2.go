package sim

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/time/rate"

	"github.com/juju-reaper/reaper/cloud"
)

// ec2 is the face that speaks EC2's query protocol, and STS's GetCallerIdentity.
type ec2 struct {
	cloud   *Cloud
	buckets map[bucketKey]*rate.Limiter
}

func newEC2(c *Cloud) *ec2 { return &ec2{c, map[bucketKey]*rate.Limiter{}} }

// ec2Request is a request to EC2 or STS. Region is nil if the account lacks it.
type ec2Request struct {
	*Region
	face   *ec2
	opts   *Options
	action string
	spec   ec2Action
	form   url.Values
	// ids are those that the action's own parameter names, not a filter.
	ids     []string
	filters map[string][]string
	fault   Fault
	// beside marks a request to ELB, IAM or the tagging API.
	beside bool
}

type ec2Action struct {
	kind cloud.Kind
	// idParam names one resource, or with ".1", ".2" and so on, several.
	idParam string
	bucket  bucket
	serve   func(*ec2Request) reply
}

const getCallerIdentity = "GetCallerIdentity"

var ec2Actions = map[string]ec2Action{
	getCallerIdentity: {"", "", reads, (*ec2Request).callerIdentity},
	"DescribeRegions": {"", "", reads, (*ec2Request).describeRegions},

	"DescribeInstances":          {cloud.Instance, "InstanceId", reads, describe("reservationSet", (*ec2Request).showInstance)},
	"DescribeVolumes":            {cloud.Volume, "VolumeId", reads, describe("volumeSet", (*ec2Request).showVolume)},
	"DescribeSnapshots":          {cloud.Snapshot, "SnapshotId", reads, describe("snapshotSet", (*ec2Request).showSnapshot)},
	"DescribeNetworkInterfaces":  {cloud.Port, "NetworkInterfaceId", reads, describe("networkInterfaceSet", (*ec2Request).showInterface)},
	"DescribeAddresses":          {cloud.Address, "AllocationId", reads, describe("addressesSet", (*ec2Request).showAddress)},
	"DescribeSecurityGroups":     {cloud.SecurityGroup, "GroupId", reads, describe("securityGroupInfo", (*ec2Request).showGroup)},
	"DescribeSecurityGroupRules": {cloud.SecurityGroup, "", reads, describe("securityGroupRuleSet", (*ec2Request).showRules)},
	"DescribeInstanceAttribute":  {cloud.Instance, "InstanceId", reads, onNamed((*ec2Request).describeProtection)},

	"TerminateInstances":         {cloud.Instance, "InstanceId", commonDeletes, onAllNamed((*ec2Request).terminate)},
	"ModifyInstanceAttribute":    {cloud.Instance, "InstanceId", otherChanges, onNamed((*ec2Request).modifyProtection)},
	"DeleteVolume":               {cloud.Volume, "VolumeId", commonDeletes, onNamed((*ec2Request).delete)},
	"DeleteSnapshot":             {cloud.Snapshot, "SnapshotId", commonDeletes, onNamed((*ec2Request).delete)},
	"DeleteNetworkInterface":     {cloud.Port, "NetworkInterfaceId", commonDeletes, onNamed((*ec2Request).delete)},
	"DeleteSecurityGroup":        {cloud.SecurityGroup, "GroupId", otherChanges, onNamed((*ec2Request).delete)},
	"ReleaseAddress":             {cloud.Address, "AllocationId", otherChanges, onNamed((*ec2Request).delete)},
	"DetachVolume":               {cloud.Volume, "VolumeId", otherChanges, onNamed((*ec2Request).detachVolume)},
	"RevokeSecurityGroupIngress": {cloud.SecurityGroup, "GroupId", otherChanges, onNamed((*ec2Request).revoke)},
	"RevokeSecurityGroupEgress":  {cloud.SecurityGroup, "GroupId", otherChanges, onNamed((*ec2Request).revoke)},
	"CreateTags":                 {"", "ResourceId", tagChanges, onAllNamed((*ec2Request).retag)},
	"DeleteTags":                 {"", "ResourceId", tagChanges, onAllNamed((*ec2Request).retag)},
}

func (e *ec2) parse(req *http.Request, body []byte) (Call, func(Fault) reply) {
	form, _ := url.ParseQuery(string(body))
	q := &ec2Request{face: e, opts: &e.cloud.opts, action: form.Get("Action"), form: form, filters: map[string][]string{}}
	if q.spec, q.beside = q.besideSpec(req, body); !q.beside {
		q.spec = ec2Actions[q.action]
	}
	q.ids = slices.Concat(form[q.spec.idParam], q.list(q.spec.idParam))
	for n := 1; form.Has(fmt.Sprintf("Filter.%d.Name", n)); n++ {
		q.filters[form.Get(fmt.Sprintf("Filter.%d.Name", n))] = q.list(fmt.Sprintf("Filter.%d.Value", n))
	}
	signed := readSignature(req)
	q.Region = e.cloud.Region(signed.region)
	if form.Get("Version") == iamAPI {
		q.Region = e.cloud.regions[0] // IAM is global, and lives there
	}
	reading := q.spec.bucket == reads
	call := Call{
		Action: q.action, Kind: q.spec.kind, Region: signed.region, Query: string(body),
		IDs:      slices.Concat(q.ids, q.filters[idFilters[q.spec.kind]]),
		Changing: !reading && q.spec.serve != nil && !q.flag("DryRun"),
		Listing:  reading && q.spec.kind != "" && q.action != "DescribeInstanceAttribute" && (!q.beside || len(q.ids) == 0),
		HasToken: signed.key != "", SkipOSShutdown: q.flag("SkipOsShutdown"),
	}
	if call.Kind == "" && len(q.ids) > 0 {
		call.Kind = q.refOf(q.ids[0]).Kind
	}
	return call, func(fault Fault) reply {
		q.fault = fault
		if code := q.authenticate(signed, req, body); code != "" {
			return q.refuse(code, "AWS was not able to validate the provided access credentials")
		}
		return q.answer()
	}
}

// list returns the values of name.1, name.2 and so on.
func (q *ec2Request) list(name string) []string {
	var values []string
	for n := 1; q.form.Has(name + "." + strconv.Itoa(n)); n++ {
		values = append(values, q.form.Get(name+"."+strconv.Itoa(n)))
	}
	return values
}

func (q *ec2Request) flag(name string) bool { return q.form.Get(name) == "true" }

func (q *ec2Request) answer() reply {
	switch q.fault {
	case Forbidden:
		if q.beside {
			return q.refuse("AccessDenied", "The user is not authorized to perform this action.")
		}
		return q.refuse("UnauthorizedOperation", "You are not authorized to perform this operation.")
	case Throttle:
		return q.throttle()
	case ServerError:
		return q.refuse("InternalError", "An internal error has occurred.")
	case Unavailable:
		return q.refuse("Unavailable", "The server is overloaded and can't handle the request.")
	case ExpireToken:
		return q.refuse("RequestExpired", "Request has expired.")
	}
	if q.spec.serve == nil {
		return q.refuse("InvalidAction", "The action "+q.action+" is not valid for this web service.")
	}
	if q.Region != nil {
		q.catchUp()
		if !q.withinRate() {
			return q.throttle()
		}
	}
	if q.flag("DryRun") {
		return q.refuse("DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	return q.spec.serve(q)
}

func (q *ec2Request) throttle() reply {
	return q.refuse("RequestLimitExceeded", "Request limit exceeded.")
}

// element is one piece of XML.
func element[T any](name string, value T) []byte {
	var buffer bytes.Buffer
	if err := xml.NewEncoder(&buffer).EncodeElement(value, xml.StartElement{Name: xml.Name{Local: name}}); err != nil {
		panic(err)
	}
	return buffer.Bytes()
}

type itemSet[T any] struct {
	Items []T `xml:"item"`
}

const requestID = "59dbff89-35bd-4eac-99ed-be587e0a1c2d"

func (q *ec2Request) ok(elements ...[]byte) reply {
	const envelope = xml.Header + `<%[1]sResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/"><requestId>%s</requestId>%s</%[1]sResponse>`
	return newReply(http.StatusOK, "text/xml", fmt.Appendf(nil, envelope, q.action, requestID, slices.Concat(elements...)))
}

func (q *ec2Request) done() reply { return q.ok(element("return", true)) }

// errorStatuses holds each code whose HTTP status is not 400.
var errorStatuses = map[string]int{
	"AuthFailure":           http.StatusUnauthorized,
	"UnauthorizedOperation": http.StatusForbidden,
	"AccessDenied":          http.StatusForbidden,
	"InvalidClientTokenId":  http.StatusForbidden,
	"SignatureDoesNotMatch": http.StatusForbidden,
	"DryRunOperation":       http.StatusPreconditionFailed,
	"InternalError":         http.StatusInternalServerError,
	"Unavailable":           http.StatusServiceUnavailable,
	"RequestLimitExceeded":  http.StatusServiceUnavailable,
}

func (q *ec2Request) refuse(code, message string) reply {
	status, ok := errorStatuses[code]
	if !ok {
		status = http.StatusBadRequest
	}
	if q.action == getResources {
		out := jsonReply(status, map[string]string{"__type": code, "Message": message})
		out.code = code
		return out
	}
	envelope := "<Response><Errors>%s</Errors><RequestID>%s</RequestID></Response>"
	if q.action == getCallerIdentity || q.beside {
		envelope = "<ErrorResponse>%s<RequestId>%s</RequestId></ErrorResponse>"
	}
	problem := element("Error", struct{ Code, Message string }{code, message})
	out := newReply(status, "text/xml", fmt.Appendf([]byte(xml.Header), envelope, problem, requestID))
	out.code = code
	return out
}

var notFoundCodes = map[cloud.Kind]string{
	cloud.Instance: "InvalidInstanceID.NotFound", cloud.Volume: "InvalidVolume.NotFound",
	cloud.Snapshot: "InvalidSnapshot.NotFound", cloud.Port: "InvalidNetworkInterfaceID.NotFound",
	cloud.SecurityGroup: "InvalidGroup.NotFound", cloud.Address: "InvalidAllocationID.NotFound",
	cloud.LoadBalancer: "LoadBalancerNotFound", cloud.TargetGroup: "TargetGroupNotFound",
	cloud.InstanceProfile: "NoSuchEntity", cloud.Role: "NoSuchEntity", cloud.Policy: "NoSuchEntity",
}

func (q *ec2Request) notFound(ref cloud.Ref) reply {
	return q.refuse(cmp.Or(notFoundCodes[ref.Kind], "InvalidID"), "The ID '"+ref.ID+"' does not exist")
}

// refOf finds an id's kind. One that was given to Add need not have a prefix.
func (q *ec2Request) refOf(id string) cloud.Ref {
	for _, kind := range cloud.MachineKinds() {
		ref := cloud.Ref{Kind: kind, ID: id}
		if strings.HasPrefix(id, ec2Prefixes[kind]+"-") || q.Region != nil && q.items[ref] != nil {
			return ref
		}
	}
	return cloud.Ref{ID: id}
}

// known returns a resource of the account, which may be a terminated instance.
func (q *ec2Request) known(ref cloud.Ref) *item {
	if it := q.items[ref]; it != nil && q.owns(it) && (!it.gone() || q.lingers(it)) {
		return it
	}
	return nil
}

func (q *ec2Request) lingers(it *item) bool {
	return it.Kind == cloud.Instance && it.gone() && q.now.Sub(it.goneAt) < q.opts.TerminatedLinger
}

// onAllNamed makes an action on the resources that the request names. One that is unknown fails it whole.
func onAllNamed(handle func(*ec2Request, []*item) reply) func(*ec2Request) reply {
	return func(q *ec2Request) reply {
		if len(q.ids) == 0 {
			return q.missing(q.spec.idParam)
		}
		var items []*item
		for _, id := range q.ids {
			ref := cloud.Ref{Kind: cmp.Or(q.spec.kind, q.refOf(id).Kind), ID: id}
			it := q.known(ref)
			if it == nil {
				return q.notFound(ref)
			}
			items = append(items, it)
		}
		return handle(q, items)
	}
}

// onNamed is for an action that takes one.
func onNamed(handle func(*ec2Request, *item) reply) func(*ec2Request) reply {
	return onAllNamed(func(q *ec2Request, items []*item) reply { return handle(q, items[0]) })
}

func (q *ec2Request) missing(parameter string) reply {
	return q.refuse("MissingParameter", "The request must contain the parameter "+parameter)
}
