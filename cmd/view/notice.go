package view

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/juju-reaper/reaper/reaper"
)

// No way of escaping works in Slack, Mattermost and mail alike, so whatever any
// of them could take for a mention, a link or markup is replaced.
var (
	activeInNames    = regexp.MustCompile(`[^A-Za-z0-9-]`)
	activeInCommands = regexp.MustCompile(`[^A-Za-z0-9 ._-]`)
)

const longestNameInNotice = 64

func inertName(name string) string {
	name = activeInNames.ReplaceAllString(name, "_")
	return "`" + name[:min(len(name), longestNameInNotice)] + "`"
}

// NoticeText words a notice for chat or mail.
func NoticeText(n reaper.Notice) string {
	model := "Juju model " + inertName(cmp.Or(n.Model, n.ModelUUID)) + onlyIf(n.Owner != "", " of "+inertName(n.Owner))
	usage := join(", ", some(n.Usage.Instances, "instance"), capacity(n.Usage.Size))
	if n.Event == reaper.NoticeDeleted {
		return join(" ", model+" was past its TTL, and has been deleted.", sentence("That frees", usage))
	}
	keep := n.Keep
	if activeInCommands.MatchString(keep) {
		keep, _, _ = strings.Cut(keep, " --region")
		keep, _, _ = strings.Cut(keep, " --lxd-project")
	}
	return join(" ", model+" is past its TTL, and will be deleted from "+moment(n.Due)+".", sentence("It uses", usage),
		"To keep it, run `"+activeInCommands.ReplaceAllString(keep, "_")+"`")
}
