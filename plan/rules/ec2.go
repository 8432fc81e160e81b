package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
)

const ec2Name = "ec2"

type ec2 struct{ usual }

var (
	ec2Names   = map[cloud.Kind]*regexp.Regexp{cloud.SecurityGroup: form(`juju-<uuid>(?:-global|-<n>)?`)}
	dataVolume = form(`juju-.+-volume-[0-9]+`)
)

func (ec2) fullName(r *cloud.Resource) Name { return readFullName(ec2Names, r) }

func (c ec2) signature(r *cloud.Resource) Signature {
	signature := readSignature(r, c.fullName(r))
	if mayBeRootDisk(r) {
		return signature
	}
	// A group can never be renamed.
	if r.Kind == cloud.SecurityGroup && !strings.HasPrefix(r.Name, "juju-") {
		return signature.unlessCopy("Juju gives no group such a name")
	}
	return signature.unlessCopy(signOfCopy(r))
}

// mayBeRootDisk reports whether r could be a machine's root disk. Juju tags those, and
// each is made from its image's snapshot, just as a restored volume is from a backup.
// Only its instance can tell the two apart.
func mayBeRootDisk(r *cloud.Resource) bool {
	_, isStorage := r.Tags[tagStorage]
	return r.Kind == cloud.Volume && !isStorage && !dataVolume.MatchString(r.Name)
}

// claim doubts what passes for a root disk and is no instance's. Juju's own die
// with their instance, so this one was restored, or someone has saved it.
func (ec2) claim(f *Facts, region *Region) {
	for _, r := range list.Filter(region.Resources, (*Resource).restsOnSignature) {
		if !mayBeRootDisk(r.Resource) || isRootDisk(r) || f.wasPlanned(r) {
			continue
		}
		if r.CopySign != "" {
			r.Doubt = "it is no machine's root disk, and may be a copy: " + r.CopySign + cureForDoubt
		} else if hasMachinesTags(r.Resource) {
			r.Doubt = "it is no machine's root disk, and may be your own with a copy of a machine's tags" + cureForDoubt
		}
	}
}

func isRootDisk(r *Resource) bool {
	diesAsRoot := len(r.Linked(cloud.DiesWith)) > 0 && !r.DataDisk
	if r.State == cloud.Deleting || len(r.hosts()) > 0 || diesAsRoot {
		return true
	}
	return slices.ContainsFunc(r.Users(), func(user *Resource) bool { return r.Name == user.Name+"-root" })
}

func (ec2) showsTags(kind cloud.Kind) bool {
	return kind == cloud.Instance || kind == cloud.Volume || kind == cloud.SecurityGroup
}

// teardown also takes every group on an instance that it terminates. Before 3.0 it
// terminates each instance in the group juju-<model>, whoever launched that.
func (ec2) teardown(m *Model, resources []*Resource) []*Resource {
	groupsOf := map[cloud.Ref][]cloud.Ref{}
	var modelGroups []cloud.Ref
	for _, r := range resources {
		// An instance is in the groups of its interfaces.
		for _, user := range append(uses(r.Resource), r.Ref()) {
			groupsOf[user] = append(groupsOf[user], r.Linked(cloud.MemberOf)...)
		}
		if r.Kind == cloud.SecurityGroup && r.Name == "juju-"+m.UUID && m.isOlderThan(3, 0, 0) {
			modelGroups = append(modelGroups, r.Ref())
		}
	}
	taken := map[cloud.Ref]bool{}
	for _, instance := range list.Filter(resources, (*Resource).IsInstance) {
		groups := groupsOf[instance.Ref()]
		member := slices.ContainsFunc(groups, func(group cloud.Ref) bool { return slices.Contains(modelGroups, group) })
		if !member && !jujuKnows(m, instance) {
			continue
		}
		for _, ref := range append(groups, instance.Ref()) {
			taken[ref] = true
		}
	}
	return list.Filter(resources, func(r *Resource) bool { return taken[r.Ref()] || jujuKnows(m, r) })
}

// The rest is what Kubernetes' cloud provider, its load balancer controller, the EBS CSI driver,
// the integrator charm and a bootstrap with instance-role=auto make.

const (
	tagEBSCSI = "ebs.csi.aws.com/cluster"
	tagEBSPV  = "CSIVolumeName"
	// tagALBCluster is the AWS Load Balancer Controller's. Its value is the cluster.
	tagALBCluster = "elbv2.k8s.aws/cluster"

	elbName           = `(?P<balancer>a[0-9a-f]{31})`
	elbPart           = `k8s-[a-zA-Z0-9]{1,8}-[a-zA-Z0-9]{1,8}-[0-9a-f]{10}`
	controllerProfile = "juju-controller-"
)

var (
	// An annotation can name a balancer of the AWS Load Balancer Controller. It then still has its stack's tag.
	albController = []makerRow{
		{clusterTag: tagALBCluster, name: form(`k8s-.+-[0-9a-f]{10}`), evidence: plan.EvidenceLoadBalancer},
		{clusterTag: tagALBCluster, tags: []string{"ingress.k8s.aws/stack"}, evidence: plan.EvidenceLoadBalancer},
		{clusterTag: tagALBCluster, tags: []string{"service.k8s.aws/stack"}, evidence: plan.EvidenceLoadBalancer},
	}
	charmIdentity = makerRow{name: form(`charm\.aws\.<uuid>\..+`), evidence: plan.EvidenceIAMName}
	// The adapter gives an identity's path as its description.
	controllerIdentity = makerRow{name: form(controllerProfile + `.+`), description: form(`/juju/controller/<controller>/`), evidence: plan.EvidenceIAMName}

	ec2Makers = map[cloud.Kind][]makerRow{
		cloud.LoadBalancer:  balancingRows(elbName),
		cloud.TargetGroup:   balancingRows(elbPart),
		cloud.SecurityGroup: balancingRows(`(?:k8s-elb-` + elbName + `|` + elbPart + `)`),
		cloud.Volume:        {{tags: []string{tagEBSCSI}, owned: true, evidence: plan.EvidenceWorkloadVolume}},
		// Backup tools copy a volume's tags, so this row asks for the driver's second tag.
		cloud.Snapshot:        {{tags: []string{tagEBSCSI, "CSIVolumeSnapshotName"}, owned: true, evidence: plan.EvidenceWorkloadVolume}},
		cloud.InstanceProfile: {charmIdentity, controllerIdentity},
		cloud.Role:            {charmIdentity, controllerIdentity},
		cloud.Policy:          {charmIdentity},
	}
)

func balancingRows(providersName string) []makerRow {
	return append([]makerRow{{name: form(providersName), owned: true, evidence: plan.EvidenceLoadBalancer}}, albController...)
}

func (ec2) makers(kind cloud.Kind) []makerRow         { return ec2Makers[kind] }
func (ec2) persistentVolume(r *cloud.Resource) string { return r.Tags[tagEBSPV] }
func (ec2) clustersOn(r *cloud.Resource) []string     { return list.Set([]string{r.Tags[tagALBCluster]}) }

func (ec2) whyBackup(r *cloud.Resource) string {
	if _, byDriver := r.Tags[tagEBSCSI]; !byDriver {
		return ""
	}
	if hasKeyUnder(r, "aws:backup:") || hasKeyUnder(r, "aws:dlm:") {
		return "a backup service of AWS made it"
	}
	return whyVelero(r)
}

// leads goes by the cluster's tag, which is on each node and on the model's groups.
func (ec2) leads(w *Workload, r *cloud.Resource) (leads []lead) {
	model := w.owner(r.Ref())
	isModelsGroup := r.Kind == cloud.SecurityGroup && model != ""
	if r.Kind != cloud.Instance && !isModelsGroup {
		return nil
	}
	for _, cluster := range taggedClusters(r, "owned") {
		leads = append(leads, lead{cluster: cluster, model: model, proves: true, lasting: true, tagged: true})
	}
	return leads
}

// podAddresses are those of the nodes, since a pod has one of its node's.
func (ec2) podAddresses(node *cloud.Resource) []string { return node.IPs }

func (ec2) showsSigns(w *Workload, model string) bool {
	if slices.ContainsFunc(w.applications(model), func(name string) bool { return strings.Contains(name, "aws-integrator") }) {
		return true
	}
	for _, instance := range w.instances[model] {
		for _, profile := range instance.Linked(cloud.Uses) {
			byCharm := strings.HasPrefix(profile.ID, "charm.aws."+model)
			byBootstrap := runsController(instance) && strings.HasPrefix(profile.ID, controllerProfile)
			if byCharm || byBootstrap {
				return true
			}
		}
	}
	return false
}
