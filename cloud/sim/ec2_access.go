package sim

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/time/rate"
)

// homeRegion answers STS and DescribeRegions even if Options.Regions lacks it.
const homeRegion = "us-east-1"

// signature is the Authorization header of Signature Version 4.
type signature struct{ key, scope, region, headers, digest string }

var signatureForm = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/(\d+/([^/]+)/[^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$`)

func readSignature(req *http.Request) signature {
	if m := signatureForm.FindStringSubmatch(req.Header.Get("Authorization")); m != nil {
		return signature{m[1], m[2], m[3], m[4], m[5]}
	}
	return signature{}
}

// expected is the digest of a request that was signed with the secret.
func (s signature) expected(secret string, req *http.Request, body []byte) string {
	canonical := fmt.Appendf(nil, "%s\n%s\n%s\n", req.Method, cmp.Or(req.URL.EscapedPath(), "/"), req.URL.RawQuery)
	for name := range strings.SplitSeq(s.headers, ";") {
		value := strings.Join(strings.Fields(strings.Join(req.Header.Values(name), ",")), " ")
		switch name {
		case "host":
			value = cmp.Or(req.Host, req.URL.Host)
		case "content-length":
			value = strconv.Itoa(len(body))
		}
		canonical = fmt.Appendf(canonical, "%s:%s\n", name, value)
	}
	canonical = fmt.Appendf(canonical, "\n%s\n%x", s.headers, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", req.Header.Get("X-Amz-Date"), s.scope, sha256.Sum256(canonical))
	key := []byte("AWS4" + secret)
	for _, part := range append(strings.Split(s.scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

// authenticate returns the code of a refusal, if there is one. A region that is
// not opted into gives the same as bad keys.
func (q *ec2Request) authenticate(s signature, req *http.Request, body []byte) string {
	open := q.Region != nil || s.region == homeRegion && (q.action == getCallerIdentity || q.action == "DescribeRegions")
	code := ""
	if !open || s.key != accessKey || req.Header.Get("X-Amz-Security-Token") != q.opts.Token {
		code = "InvalidClientTokenId"
	} else if s.digest != s.expected(q.opts.Password, req, body) {
		code = "SignatureDoesNotMatch"
	}
	if code != "" && q.action != getCallerIdentity {
		return "AuthFailure"
	}
	return code
}

func (q *ec2Request) callerIdentity() reply {
	return q.result(element("Account", q.face.cloud.account))
}

func (q *ec2Request) describeRegions() reply {
	type region struct {
		Name   string `xml:"regionName"`
		Status string `xml:"optInStatus"`
	}
	var regions []region
	for _, name := range q.opts.Regions {
		regions = append(regions, region{name, "opt-in-not-required"})
	}
	return q.ok(element("regionInfo", itemSet[region]{regions}))
}

// bucket is a token bucket, which EC2 keeps for each region and action.
type bucket struct{ burst, refillPerSecond int }

type bucketKey struct {
	region, action string
	bucket
}

var (
	reads         = bucket{100, 20}
	commonDeletes = bucket{100, 5}
	tagChanges    = bucket{100, 10}
	otherChanges  = bucket{50, 5}
	// instancesNamed is charged for each instance that is to be terminated.
	instancesNamed = bucket{1000, 20}
)

func (q *ec2Request) withinRate() bool {
	switch {
	case !q.opts.RateLimits, q.cloud.onlooking:
		return true
	case q.action == "TerminateInstances":
		return q.take(q.spec.bucket, 1) && q.take(instancesNamed, len(q.ids))
	}
	return q.take(q.spec.bucket, 1)
}

func (q *ec2Request) take(b bucket, tokens int) bool {
	key := bucketKey{q.name, q.action, b}
	if q.face.buckets[key] == nil {
		q.face.buckets[key] = rate.NewLimiter(rate.Limit(b.refillPerSecond), b.burst)
	}
	return q.face.buckets[key].AllowN(q.now, tokens)
}
