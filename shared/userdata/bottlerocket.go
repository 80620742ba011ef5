package userdata

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type bottlerocketConfig struct {
	Settings struct {
		Kubernetes struct {
			Labels  map[string]tomlScalar  `toml:"node-labels"`
			Taints  map[string]tomlStrings `toml:"node-taints"`
			MaxPods tomlScalar             `toml:"max-pods"`
		} `toml:"kubernetes"`
		BootstrapCommands map[string]struct {
			Commands [][]string `toml:"commands"`
			Mode     string     `toml:"mode"`
		} `toml:"bootstrap-commands"`
	} `toml:"settings"`
}

// tomlScalar is a value of any simple type, as written.
type tomlScalar struct{ text string }

func (s *tomlScalar) UnmarshalText(text []byte) error {
	s.text = string(text)
	return nil
}

// tomlStrings is a string or a list of them.
type tomlStrings []string

func (s *tomlStrings) UnmarshalText(text []byte) error {
	*s = tomlStrings{string(text)}
	return nil
}

// bareUnknown is a template variable in the place of a number or a list, which is not TOML yet.
var bareUnknown = regexp.MustCompile(`(?m)=[ \t]*` + unknown + `[ \t]*$`)

func (b *boot) readBottlerocket() *kubelet {
	k := newKubelet()
	text := bareUnknown.ReplaceAllLiteralString(mask(templateVariable, b.bottlerocket), `= "`+unknown+`"`)
	// The decoder compares each key with those before it.
	keys := strings.Count(text, "=") + strings.Count(text, "[")
	if !b.affordTree(text) || !b.spend(keys*keys) {
		return k
	}
	var config bottlerocketConfig
	if err := toml.Unmarshal([]byte(text), &config); err != nil {
		line := 0
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = located.Position()
		}
		b.fail(syntaxError("Bottlerocket settings", line, "invalid TOML, or a setting of the wrong type"))
		return k
	}
	settings := config.Settings.Kubernetes
	k.maxPods = strings.ReplaceAll(settings.MaxPods.text, "_", "")
	for key, value := range settings.Labels {
		k.label(key, value.text)
	}
	for key, taints := range settings.Taints {
		for _, taint := range taints {
			value, effect, _ := strings.Cut(taint, ":")
			k.taint(key, value, effect)
		}
	}
	for _, group := range config.Settings.BootstrapCommands {
		if group.Mode != "off" {
			for _, command := range group.Commands {
				b.apiclient(k, command)
			}
		}
	}
	return k
}

// apiclient allows for a bootstrap command, which runs before the kubelet starts.
func (b *boot) apiclient(k *kubelet, command []string) {
	line := strings.Join(command, " ")
	// With no --dirs, bind takes every directory that it supports.
	if slices.Contains(command, "ephemeral-storage") && slices.Contains(command, "bind") &&
		(!strings.Contains(line, "--dirs") || strings.Contains(line, "/var/lib/kubelet") || !known(line)) {
		b.localStorage = true
	}
	if !slices.Contains(command, "set") {
		return
	}
	if strings.Contains(line, "node-labels") {
		k.label(unknown, "")
	}
	if strings.Contains(line, "node-taints") {
		k.taint(unknown, "", "")
	}
	if strings.Contains(line, "max-pods") {
		k.maxPods = unknown
	}
}
