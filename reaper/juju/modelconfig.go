package juju

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/plan/list"
	"github.com/juju-reaper/reaper/plan/rules"
	"github.com/juju-reaper/reaper/reaper/juju/internal/wire"
)

const configsAtOnce = 8

// modelConfig is what a model's resources do not tell: Juju tags them only as it
// makes them, and on some clouds not even then.
type modelConfig struct {
	project string
	tags    map[string]string
	// unread says why neither is known.
	unread error
}

// Projects returns the project of each model that has one, and whose config can be read.
// From then on, List too gives those models their Project and Tags, or else a Problem.
func (c *Controller) Projects(ctx context.Context) []string {
	_, models := c.List(ctx)
	models = slices.DeleteFunc(models, func(m plan.RecordedModel) bool { return !rules.TraitsOf(m.Provider).Projects })
	projects, _ := cloud.InParallel(configsAtOnce, models, func(model plan.RecordedModel) (string, error) {
		if err := c.readConfig(ctx, &model); err != nil {
			c.configs.LoadOrStore(model.UUID, modelConfig{unread: err})
		}
		return model.Project, nil
	})
	return list.Set(projects)
}

// ReadConfig gives a listed model its Tags, and any Project, afresh.
// Failure is told in its Problems, and leaves it no Tags.
func (c *Controller) ReadConfig(ctx context.Context, model plan.RecordedModel) plan.RecordedModel {
	if err := c.readConfig(ctx, &model); err != nil {
		model.Tags = nil
		model.Problems = append(slices.Clip(model.Problems), err.Error())
	}
	return model
}

// readConfig leaves the model as it was if it fails.
func (c *Controller) readConfig(ctx context.Context, model *plan.RecordedModel) error {
	return c.on(model.UUID, "read the config of", func() error {
		values, err := c.source.config(ctx, model.UUID)
		if err != nil {
			return err
		}
		config, err := parseConfig(values)
		if err != nil {
			return err
		}
		if !rules.TraitsOf(model.Provider).Projects {
			config.project = ""
		}
		c.configs.Store(model.UUID, config)
		c.recallConfig(model)
		return nil
	})
}

func (c *Controller) recallConfig(model *plan.RecordedModel) {
	known, _ := c.configs.Load(model.UUID)
	if config, ok := known.(modelConfig); config.unread != nil {
		model.Problems = append(model.Problems, config.unread.Error())
	} else if ok {
		model.Project, model.Tags = config.project, config.tags
	}
}

func parseConfig(values wire.Config) (config modelConfig, err error) {
	if len(values) == 0 {
		return config, errors.New("it is empty")
	}
	if raw := values["project"].Value; raw != nil && json.Unmarshal(raw, &config.project) != nil {
		return config, errors.New("its project is not a name")
	}
	config.project, config.tags = cmp.Or(config.project, "default"), map[string]string{}
	// Juju keeps the tags as a map, or as the words that were typed.
	var words string
	if raw := values["resource-tags"].Value; raw != nil && json.Unmarshal(raw, &words) != nil && json.Unmarshal(raw, &config.tags) != nil {
		return config, errors.New("its resource-tags cannot be read")
	}
	for word := range strings.FieldsSeq(words) {
		key, value, _ := strings.Cut(word, "=")
		config.tags[key] = value
	}
	return config, nil
}

func (a *api) config(ctx context.Context, uuid string) (config wire.Config, err error) {
	err = a.withModel(ctx, uuid, func(s *session) error {
		reply, err := call[wire.ModelConfig](ctx, s, "ModelConfig", "ModelGet", noParams{})
		config = reply.Config
		return err
	})
	return config, err
}

func (c *cli) config(ctx context.Context, uuid string) (wire.Config, error) {
	return query[wire.Config](ctx, c, "model-config", "--model", c.model(uuid))
}
