package ec2

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/ec2/internal/xml"
)

const maxReplyBytes = 128 << 20

// checkReplies logs each reply, and rejects one that is not the service's own
// before the SDK reads it: the SDK takes an empty body for an empty list, or
// for an accepted delete.
func (s *session) checkReplies(stack *middleware.Stack) error {
	check := func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
	) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		operation, status := middleware.GetOperationName(ctx), 0
		if reply, ok := out.RawResponse.(*smithyhttp.Response); ok && err == nil {
			status = reply.StatusCode
			if err = checkReply(operation, reply.Response); err == nil {
				s.noteClock(reply.Header)
			}
		}
		s.log.DebugContext(ctx, "aws request", "region", s.region, "action", operation, "status", status)
		return out, metadata, err
	}
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("CheckReply", check), middleware.After)
}

func checkReply(operation string, reply *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	_ = reply.Body.Close()
	reply.Body = xml.Body{ReadCloser: io.NopCloser(bytes.NewReader(body)), Bytes: body}
	if err != nil {
		return cloud.Errorf(cloud.Transient, "the reply was cut short: %v", err)
	}
	root := completeRoot(body)
	switch {
	case operation == "GetResources" && json.Valid(body) &&
		(bytes.Contains(body, []byte(`"ResourceTagMappingList"`)) || reply.StatusCode >= 400 && bytes.Contains(body, []byte(`"__type"`))):
		return nil
	case reply.StatusCode == http.StatusOK && root == operation+"Response":
		if bytes.Contains(body, []byte("<return>false</return>")) {
			return cloud.Errorf(cloud.Failed, "EC2 answered that it did not make the change")
		}
		return nil
	case reply.StatusCode >= 400 && (root == "Response" || root == "ErrorResponse") && bytes.Contains(body, []byte("<Code>")):
		return nil
	}
	return cloud.Errorf(cloud.Transient, "the reply (HTTP %d, %d bytes) is incomplete or not from AWS: check any proxy and AWS_ENDPOINT_URL",
		reply.StatusCode, len(body))
}

// completeRoot names the root element of an XML document, provided that the
// document ends by closing it.
func completeRoot(body []byte) string {
	body = bytes.TrimSpace(body)
	root, end := xml.RootOf(body)
	selfClosed := end == len(body) && bytes.HasSuffix(body, []byte("/>"))
	if selfClosed || bytes.HasSuffix(body, []byte("</"+root.Local+">")) {
		return root.Local
	}
	return ""
}

func (s *session) noteClock(header http.Header) {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.clock = date
	}
}
