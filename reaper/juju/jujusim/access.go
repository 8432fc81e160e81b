package jujusim

func (c *Controller) superuser(user string) bool {
	return user == c.options.User && !c.options.Ordinary
}

// reachesAll reports whether a user needs no grant to see or destroy a model.
func (c *Controller) reachesAll(user string) bool { return c.superuser(user) && !c.options.JAAS }

// grant returns a user's own access to a model, which being a superuser does not raise.
func (c *Controller) grant(user string, m Model) string {
	switch level, given := m.Grants[user]; {
	case given:
		return level
	case user == c.options.User && m.Shared, user != c.options.User && user == m.Owner:
		return "admin"
	}
	return ""
}

func (x *exchange) granted(r *record) string { return x.grant(x.peer.user, r.Model) }

func (x *exchange) sees(r *record) bool { return x.granted(r) != "" || x.reachesAll(x.peer.user) }

func (x *exchange) administers(r *record) bool {
	return x.granted(r) == "admin" || x.reachesAll(x.peer.user)
}
