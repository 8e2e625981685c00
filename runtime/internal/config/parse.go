package config

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

const defaultName = "default"

// validName keeps a context's name apart from flags, and from paths in CTX:/path.
var validName = regexp.MustCompile(`^[^-.\s:/\\\p{C}][^:/\\\p{C}]{0,99}$`)

// Default returns the config of a directory that has none: the context
// "default", with that absolute directory as its workspace.
func Default(dir string) *Config {
	return &Config{Contexts: []Context{{Name: defaultName, Directory: filepath.Clean(dir), Sandbox: defaultSandbox}}}
}

// Parse reads the content of the config at the absolute path.
func Parse(path string, data []byte) (*Config, error) {
	config := &Config{Path: path}
	if err := config.read(data); err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	return config, nil
}

func (c *Config) read(data []byte) error {
	root, err := yamlfile.Parse(c.Path, data)
	if err != nil {
		return err
	}
	r := &reader{dir: filepath.Dir(c.Path)}
	// Other keys are OpenShrimp's, whose config loads as it is.
	err = root.DecodeWith(yamlfile.Keys{
		"contexts": func(v yamlfile.Value) error { return v.Each(c.readContext) },
		"release":  yamlfile.Into(&c.Release, r.release),
	}, func(string, yamlfile.Value) error { return nil })
	if err == nil && len(c.Contexts)+len(c.Skipped) == 0 && c.Release == (Release{}) {
		return hint.Wrap(root.Errorf("the file has no contexts"), "list them below \"contexts:\"; \"runtime init\" writes an example")
	}
	return err
}

func (c *Config) readContext(name string, v yamlfile.Value) error {
	reason, err := skipReason(v)
	if err != nil {
		return err
	}
	if reason != "" {
		c.Skipped = append(c.Skipped, Skipped{name, reason})
		return nil
	}
	if !validName.MatchString(name) {
		return hint.Wrap(v.Errorf("%q cannot name a context", name), "begin with a letter, and use no colon or slash")
	}
	r := &reader{dir: filepath.Dir(c.Path)}
	context := Context{Name: name, Sandbox: defaultSandbox}
	keys := yamlfile.Keys{
		"directory":              yamlfile.Into(&context.Directory, r.path),
		"description":            yamlfile.Into(&context.Description, yamlfile.Value.Text),
		"additional_directories": yamlfile.Into(&context.AdditionalDirectories, r.directories),
		"sandbox":                yamlfile.Into(&context.Sandbox, r.sandbox),
	}
	// A key that is not ours is no error here, but may be a slip that leaves
	// the sandbox more open than its owner thinks.
	err = v.DecodeWith(keys, func(key string, value yamlfile.Value) error {
		if near := keys.Near(key); len(near) > 0 {
			r.note(value, fmt.Sprintf("ignored; did you mean %q?", near[0]))
		} else if key != "backend" && r.sandboxKeys(&Sandbox{})[key] != nil {
			r.note(value, "ignored; indent it below \"sandbox:\"")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if context.Directory == "" {
		return hint.Wrap(v.Errorf("the context has no directory"),
			"add \"directory: .\" for the config's own directory; a bare ~ is YAML for nothing, so write ~/")
	}
	context.Notes = r.notes
	c.Contexts = append(c.Contexts, context)
	return nil
}

// A reader holds what is needed while reading one context.
type reader struct {
	// dir is where relative paths start.
	dir   string
	notes []string
}

func (r *reader) note(v yamlfile.Value, text string) {
	r.notes = append(r.notes, v.String()+": "+text)
}

func (r *reader) release(v yamlfile.Value) (Release, error) {
	var release Release
	err := v.Decode(yamlfile.Keys{
		"url": yamlfile.Into(&release.URL, r.urlOrPath),
		"key": yamlfile.Into(&release.Key, r.path),
	})
	return release, err
}

func (r *reader) urlOrPath(v yamlfile.Value) (string, error) {
	text, err := v.Text()
	if err != nil || !strings.Contains(text, "://") {
		return r.path(v)
	}
	if address, err := url.Parse(text); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", v.Errorf("%q is neither an http or https address nor a directory", text)
	}
	return strings.TrimRight(text, "/"), nil
}
