// Package config turns flags, REAPER_* variables and the config file into one
// validated Config. Every value is checked where it was given, even if another
// source overrides it, and nothing here calls a cloud or a controller.
package config
