package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/ec2"
	"github.com/juju-reaper/reaper/cloud/openstack"
	"github.com/juju-reaper/reaper/config"
)

type connector = func(context.Context) ([]cloud.Provider, error)

// connector chooses a target's cloud and credentials.
func (w *wiring) connector(t config.Target) (connector, error) {
	forOpenStack := openstack.Options{Cloud: t.OSCloud, Regions: t.Regions, Transport: w.host.Transport, Log: w.log, Warn: w.warn}
	forEC2 := ec2.Options{Profile: t.Profile, Regions: t.Regions, Transport: w.host.Transport, Log: w.log}
	kind := t.Cloud
	var err error
	switch {
	case t.JujuCredential != "":
		kind, err = w.borrowCredential(t, &forOpenStack, &forEC2)
	case kind == "":
		kind, err = w.inferCloud(t)
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) ([]cloud.Provider, error) {
		return interruptibly(ctx, "a file of the cloud's credentials", func() ([]cloud.Provider, error) {
			if kind == config.EC2 {
				return ec2.Connect(ctx, forEC2)
			}
			return openstack.Connect(ctx, forOpenStack)
		})
	}, nil
}

func (w *wiring) inferCloud(t config.Target) (string, error) {
	switch hasOpenStack, hasEC2 := openstack.Configured(), ec2.Configured(); {
	case hasOpenStack && hasEC2:
		return "", errors.New("both OpenStack and AWS credentials are configured: choose with --cloud openstack or --cloud ec2")
	case hasOpenStack:
		return config.OpenStack, nil
	case hasEC2:
		return config.EC2, nil
	case t.Name == "" && len(w.cfg.Defined) > 0:
		return "", fmt.Errorf("no cloud is configured outside the targets of %s: pass --target with %s or all", w.cfg.File, strings.Join(w.cfg.Defined, ", "))
	}
	return "", errors.New("no cloud is configured: source an openrc file, or pass --os-cloud, --profile or --juju-credential " +
		"(--cloud ec2 for an instance role); reaper demo needs none")
}

// borrowCredential fills in the options from the Juju client's credential, and
// returns the type of its cloud.
func (w *wiring) borrowCredential(t config.Target, forOpenStack *openstack.Options, forEC2 *ec2.Options) (string, error) {
	store, err := w.store()
	if err != nil {
		return "", err
	}
	if store == nil {
		return "", fmt.Errorf("%s needs a Juju client, and there is none here: set JUJU_DATA", t.Sources["juju-credential"])
	}
	c, err := store.Credential(t.JujuCredential)
	if err != nil {
		return "", err
	}
	if t.Cloud != "" && t.Cloud != c.Type {
		return "", fmt.Errorf("credential %s is for %s, but %s says %s: drop one", t.JujuCredential, c.Type, t.Sources["cloud"], t.Cloud)
	}
	forEC2.AccessKey, forEC2.SecretKey = c.AccessKey, c.SecretKey
	region := c.DefaultRegion
	if len(t.Regions) == 0 && region != "" {
		forEC2.Regions = []string{region}
	} else if len(t.Regions) > 0 && t.Regions[0] != "all" {
		region = t.Regions[0]
	}
	forOpenStack.Credential = &openstack.Credential{
		AuthURL: c.Endpoint, Region: region, CACerts: c.CACerts, Insecure: c.Insecure,
		Username: c.Username, Password: c.Password, ProjectName: c.ProjectName, ProjectID: c.ProjectID,
		DomainName: c.DomainName, UserDomainName: c.UserDomainName, ProjectDomainName: c.ProjectDomainName,
	}
	for _, r := range c.Regions {
		if r.Name == region {
			forOpenStack.Credential.AuthURL = r.Endpoint
		}
	}
	return c.Type, nil
}
