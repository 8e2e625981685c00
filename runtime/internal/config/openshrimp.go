package config

import (
	"fmt"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/suggest"
	"github.com/hatchery/hatchery/internal/yamlfile"
)

// skipReason says why a context is not for this runtime, or returns "". The
// rest of such a context is another program's business, and is not checked.
func skipReason(context yamlfile.Value) (string, error) {
	sandbox := context.Get("sandbox")
	if enabled := sandbox.Get("enabled"); !enabled.IsNull() {
		if on, err := enabled.Bool(); err != nil || !on {
			return "its sandbox is disabled", err
		}
	}
	// "container" is OpenShrimp's older way to ask for Docker.
	if container := context.Get("container"); sandbox.IsNull() && !container.IsNull() {
		if on, _ := container.Bool(); on || container.IsMapping() {
			return `it uses the backend "docker"`, nil
		}
	}
	// A backend that is nearly one of ours is a slip, and is reported as one.
	if backend, _ := sandbox.Get("backend").Text(); backend != "" && len(suggest.Near(backend, backends)) == 0 {
		return fmt.Sprintf("it uses the backend %q", backend), nil
	}
	return "", nil
}

// openShrimpKeys are the keys of "sandbox" that only OpenShrimp acts on.
func (r *reader) openShrimpKeys() yamlfile.Keys {
	const noAndroid = "guests cannot run Android"
	return yamlfile.Keys{
		"virgl":            onlyIfFalse("guests have no GPU"),
		"docker_in_docker": onlyIfFalse("it belongs to OpenShrimp's Docker backend"),
		"phone_use":        onlyIfFalse(noAndroid),
		"android":          func(v yamlfile.Value) error { return unsupported(v, noAndroid) },
		"dockerfile": func(v yamlfile.Value) error {
			return hint.Wrap(unsupported(v, "a guest boots an image, not a Dockerfile"),
				"turn the output of \"docker export\" into one with \"imgbuild pack\", and set base_image")
		},
		"guest_os": func(v yamlfile.Value) error {
			if name, err := v.Text(); err != nil || name == "linux" {
				return err
			}
			return unsupported(v, "every guest runs Linux")
		},
		"allow_host_escape": func(v yamlfile.Value) error {
			on, err := v.Bool()
			if on {
				r.note(v, "grants nothing; a guest cannot run commands on the host")
			}
			return err
		},
		"mingw_bin": func(v yamlfile.Value) error {
			r.note(v, "not needed; the desktop takes no compiler")
			_, err := v.Text()
			return err
		},
	}
}

func onlyIfFalse(reason string) func(yamlfile.Value) error {
	return func(v yamlfile.Value) error {
		if on, err := v.Bool(); !on {
			return err
		}
		return unsupported(v, reason)
	}
}

func unsupported(v yamlfile.Value, reason string) error {
	return hint.Wrap(v.Errorf("not supported: %s", reason), "remove the key")
}
