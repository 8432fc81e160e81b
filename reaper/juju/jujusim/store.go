package jujusim

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"
)

type storedController struct {
	UUID      string   `yaml:"uuid"`
	Endpoints []string `yaml:"api-endpoints"`
	CACert    string   `yaml:"ca-cert"`
	Cloud     string   `yaml:"cloud"`
	Region    string   `yaml:"region"`
	Type      string   `yaml:"type"`
	Version   string   `yaml:"agent-version"`
}

type storedModel struct {
	UUID string `yaml:"uuid"`
	Type string `yaml:"type"`
}

// WriteStore adds the controller to the Juju client store in dir, which it makes
// if need be. The first controller in a store is its current one.
func (c *Controller) WriteStore(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	o := c.options
	models := map[string]storedModel{}
	for _, m := range c.Models() {
		models[m.Owner+"/"+m.Name] = storedModel{UUID: m.UUID, Type: "iaas"}
	}
	return errors.Join(
		addEntry(filepath.Join(dir, "controllers.yaml"), o.Name, o.Name, storedController{
			UUID: o.UUID, Endpoints: []string{c.Address()}, CACert: c.caCert,
			Cloud: o.CloudName, Region: o.Region, Type: o.Provider, Version: o.Version,
		}),
		addEntry(filepath.Join(dir, "accounts.yaml"), o.Name, "", map[string]string{"user": o.User, "password": o.Password}),
		addEntry(filepath.Join(dir, "models.yaml"), o.Name, "", map[string]map[string]storedModel{"models": models}),
	)
}

func addEntry[T any](path, name, current string, entry T) error {
	var file struct {
		Controllers map[string]yaml.Node `yaml:"controllers"`
		Current     string               `yaml:"current-controller,omitempty"`
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if yaml.Unmarshal(data, &file) != nil {
		return fmt.Errorf("%s is not part of a Juju client store", path)
	}
	var node yaml.Node
	if err := node.Encode(entry); err != nil {
		return err
	}
	if file.Controllers == nil {
		file.Controllers = map[string]yaml.Node{}
	}
	file.Controllers[name], file.Current = node, cmp.Or(file.Current, current)
	if data, err = yaml.Marshal(file); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
