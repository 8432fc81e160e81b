package sim

import (
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/juju-reaper/reaper/cloud"
)

// maxTagLength bounds a key or a value of Nova's and Cinder's, and a whole tag of Neutron's.
const maxTagLength = 255

// writeMetadata leaves the other keys.
func (q *osRequest) writeMetadata(it *item) reply {
	var request struct{ Metadata map[string]string }
	if err := json.Unmarshal(q.body, &request); err != nil || request.Metadata == nil {
		return q.badRequest("Invalid input for field/attribute metadata.")
	}
	for key, value := range request.Metadata {
		if max(utf8.RuneCountInString(key), utf8.RuneCountInString(value)) > maxTagLength {
			return q.badRequest("Invalid input for field/attribute metadata: it is too long.")
		}
	}
	it.Tags = maps.Clone(metadataOf(it))
	maps.Copy(it.Tags, request.Metadata)
	q.changed(it, Retagged)
	return wrapped("metadata", it.Tags)
}

func (q *osRequest) deleteMetadata(it *item) reply {
	if _, present := it.Tags[q.subID]; !present {
		return q.refuse(http.StatusNotFound, "itemNotFound", "Metadata item was not found")
	}
	it.Tags = maps.Clone(it.Tags)
	delete(it.Tags, q.subID)
	q.changed(it, Retagged)
	if q.service == cinder {
		return emptyReply(http.StatusOK)
	}
	return emptyReply(http.StatusNoContent)
}

// onSettledServer makes a route that Nova refuses for a locked server, and in most states.
func onSettledServer(handle func(*osRequest, *item) reply) func(*osRequest) reply {
	return onItem(func(q *osRequest, it *item) reply {
		switch {
		case it.Lock == cloud.Locked && !q.opts.Admin:
			return q.refuse(http.StatusConflict, "conflictingRequest", "Instance "+it.ID+" is locked")
		case it.State == cloud.Deleting || !slices.Contains([]string{"ACTIVE", "PAUSED", "SUSPENDED", "SHUTOFF"}, it.Status):
			return q.refuse(http.StatusConflict, "conflictingRequest", "Cannot 'update metadata' instance "+it.ID+" while it is "+it.Status)
		}
		return handle(q, it)
	})
}

func (q *osRequest) showStringTags(it *item) reply { return wrapped("tags", q.showNetworking(it).Tags) }

// putStringTag gives a key that has a value a second one, as Neutron does.
func (q *osRequest) putStringTag(it *item) reply {
	q.dropFormat()
	key, value, _ := strings.Cut(q.subID, "=")
	switch _, taken := it.Tags[key]; {
	case utf8.RuneCountInString(q.subID) > maxTagLength:
		return q.badRequest("Invalid input for operation: the tag is too long.")
	case slices.Contains(q.showNetworking(it).Tags, q.subID):
	case taken:
		it.quirks.StringTags += "," + q.subID
	default:
		it.Tags = maps.Clone(metadataOf(it))
		it.Tags[key] = value
	}
	q.changed(it, Retagged)
	return emptyReply(http.StatusCreated)
}

// dropFormat takes the ending of a file's name off a tag, as Neutron does off every path.
func (q *osRequest) dropFormat() {
	if ending := path.Ext(q.subID); slices.Contains([]string{".json", ".html", ".com"}, ending) {
		q.subID = strings.TrimSuffix(q.subID, ending)
	}
}

func (q *osRequest) deleteStringTag(it *item) reply {
	q.dropFormat()
	if !slices.Contains(q.showNetworking(it).Tags, q.subID) {
		return q.refuse(http.StatusNotFound, "TagNotFound", "Tag "+q.subID+" could not be found.")
	}
	key, value, _ := strings.Cut(q.subID, "=")
	extra := slices.DeleteFunc(it.quirks.stringTags(), func(tag string) bool { return tag == q.subID })
	it.Tags = maps.Clone(metadataOf(it))
	if it.Tags[key] == value {
		delete(it.Tags, key)
		if i := slices.IndexFunc(extra, func(tag string) bool { return strings.HasPrefix(tag, key+"=") }); i >= 0 {
			it.Tags[key] = extra[i][len(key)+1:]
			extra = slices.Delete(extra, i, i+1)
		}
	}
	it.quirks.StringTags = strings.Join(extra, ",")
	q.changed(it, Retagged)
	return emptyReply(http.StatusNoContent)
}
