package ec2

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/juju-reaper/reaper/cloud"
)

const (
	pageSize        = 1000
	maxPages        = 10_000
	maxListRestarts = 2
	// maxFilterValues is EC2's limit for all the filters of one request.
	maxFilterValues = 200
)

// allPages follows a listing to its end, which only a missing token marks: a
// short or empty page may have a successor. The SDK's paginators neither
// fail a listing that loops nor restart one.
func allPages[T any](page func(token *string) ([]T, *string, error)) ([]T, error) {
	var all []T
	var token *string
	seen, restarts := map[string]bool{}, 0
	for len(seen) < maxPages {
		items, next, err := page(token)
		switch {
		case token != nil && isStaleToken(err) && restarts < maxListRestarts:
			all, token, seen = nil, nil, map[string]bool{}
			restarts++
			continue
		case err != nil:
			return nil, err
		case aws.ToString(next) == "":
			return append(all, items...), nil
		case seen[*next]:
			return nil, cloud.Errorf(cloud.Transient, "an EC2 listing goes round in a circle: check any proxy, and try again")
		}
		all, token, seen[*next] = append(all, items...), next, true
	}
	return nil, cloud.Errorf(cloud.Failed, "an EC2 listing has not ended after %d pages", maxPages)
}

func isStaleToken(err error) bool {
	code := cloud.CodeOf(err)
	return code == "InvalidPaginationToken" || code == "InvalidNextToken" || code == "InvalidParameterValue"
}

var wildcards = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`)

// filter selects what matches one of the values exactly.
func filter(name string, values ...string) []types.Filter {
	f := types.Filter{Name: &name}
	for _, value := range values {
		f.Values = append(f.Values, wildcards.Replace(value))
	}
	return []types.Filter{f}
}
