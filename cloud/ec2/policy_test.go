package ec2_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestPoliciesGrantExactlyWhatIsCalled compares the manual's two policies with
// the methods of the SDK's client that the source names.
func TestPoliciesGrantExactlyWhatIsCalled(t *testing.T) {
	sources, _ := filepath.Glob("*.go")
	var reads, changes []string
	for _, source := range sources {
		for _, method := range submatches(t, source, `\bapi\.([A-Z]\w+)`) {
			// Rules are listed only in order to revoke them.
			if strings.HasPrefix(method, "Describe") && method != "DescribeSecurityGroupRules" {
				reads = append(reads, "ec2:"+method)
			} else if method != "Options" {
				changes = append(changes, "ec2:"+method)
			}
		}
		for client, service := range map[string]string{"classic": "elasticloadbalancing", "network": "elasticloadbalancing", "iam": "iam", "tagging": "tag"} {
			for _, method := range submatches(t, source, `\bp\.`+client+`\.([A-Z]\w+)`) {
				if regexp.MustCompile(`^(Describe|Get|List(Instance|Roles|Policies|Entities))`).MatchString(method) {
					reads = append(reads, service+":"+method)
				} else if method != "Options" {
					changes = append(changes, service+":"+method)
				}
			}
		}
	}
	for name, called := range map[string][]string{"iam-read.json": reads, "iam-delete.json": changes} {
		text, err := os.ReadFile("../../docs/deploy/" + name)
		if err != nil {
			t.Fatal(err)
		}
		var policy struct{ Statement []struct{ Action []string } }
		if err := json.Unmarshal(text, &policy); err != nil {
			t.Fatal(err)
		}
		var granted []string
		for _, statement := range policy.Statement {
			granted = append(granted, statement.Action...)
		}
		slices.Sort(called)
		slices.Sort(granted)
		if diff := cmp.Diff(slices.Compact(called), granted); diff != "" {
			t.Errorf("%s (-called +granted):\n%s", name, diff)
		}
	}
}

// IAM rejects a whole policy in which one of its own ARNs does not spell out the type.
func TestPoliciesNameTheTypeOfEachIdentity(t *testing.T) {
	types := submatches(t, "../../docs/deploy/iam-delete.json", `"arn:aws:iam::\*:([^/"]*)`)
	slices.Sort(types)
	if diff := cmp.Diff([]string{"instance-profile", "policy", "role"}, slices.Compact(types)); diff != "" {
		t.Errorf("the types (-want +got):\n%s", diff)
	}
}

func submatches(t *testing.T, path, pattern string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	return found
}
