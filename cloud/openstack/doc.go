// Package openstack is the cloud.Provider for OpenStack: Nova, Cinder and
// Neutron, in one project and region.
//
// gophercloud builds the sign-in, holds the token and renews it. Paging and the
// reading of replies are done here, because a teardown must never mistake a
// damaged reply for an empty list, an accepted change or a missing resource.
//
// Each kind of resource has a collection, which says where the kind lives, and
// a reply type, which turns into a cloud.Resource.
package openstack
