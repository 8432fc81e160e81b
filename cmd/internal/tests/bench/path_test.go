package bench

import (
	"slices"
	"testing"
	"time"
)

// bucket is one of EC2's documented rate limits. The zero value is no limit.
type bucket struct{ burst, perSecond int }

var ec2Buckets = map[string]bucket{
	"DescribeInstanceAttribute": {100, 20},
	"DeleteVolume":              {100, 5},
	"DeleteSecurityGroup":       {50, 5},
}

// lastCall is the earliest that the last of some calls can be sent, given when
// each is ready: from any moment on, the calls still to come have one burst
// and the refills to share.
func (b bucket) lastCall(ready []time.Duration) time.Duration {
	last := slices.Max(ready)
	for i, at := range slices.Sorted(slices.Values(ready)) {
		if beyondBurst := len(ready) - i - b.burst; b.perSecond > 0 && beyondBurst > 0 {
			last = max(last, at+time.Duration(beyondBurst)*time.Second/time.Duration(b.perSecond))
		}
	}
	return last
}

// criticalPath is the time of a client that has no bound on its concurrency and
// polls at just the right moments. It signs in, lists, reads protection, and
// deletes the servers. It deletes a server's volume and group once it has seen
// that server gone, and sees those gone too.
//
// With planFirst it reads every protection before its first change, as reaper
// must. Without, each server goes as soon as its own has been read.
func criticalPath(cloudName string, m model, planFirst bool) time.Duration {
	var buckets map[string]bucket
	if cloudName == "ec2" {
		buckets = ec2Buckets
	}
	var serverGone []time.Duration
	for i, machine := range m.machines {
		at := 2 * latency
		if reads, limited := buckets["DescribeInstanceAttribute"]; limited {
			if planFirst {
				i = len(m.machines) - 1
			}
			at += reads.lastCall(make([]time.Duration, i+1)) + latency
		}
		serverGone = append(serverGone, at+deleteAndSee(serverTime(machine.instance)))
	}
	return max(buckets["DeleteVolume"].lastCall(serverGone)+deleteAndSee(volumeTime),
		buckets["DeleteSecurityGroup"].lastCall(serverGone)+deleteAndSee(0))
}

// deleteAndSee adds a request's way there and a poll's way back.
func deleteAndSee(takes time.Duration) time.Duration { return takes + latency }

func TestLastCall(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		bucket
		ready []time.Duration
		want  time.Duration
	}{
		{bucket{}, []time.Duration{3 * s, s}, 3 * s},
		{bucket{50, 5}, make([]time.Duration, 500), 90 * s},
		{bucket{1, 1}, []time.Duration{9 * s, 0, 9 * s, 9 * s}, 11 * s},
	} {
		if got := c.lastCall(c.ready); got != c.want {
			t.Errorf("%d calls through %v end at %s, want %s", len(c.ready), c.bucket, got, c.want)
		}
	}
}
