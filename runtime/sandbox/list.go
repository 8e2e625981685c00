package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/runtime/internal/backend"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// A State is where a context's guest is in its life.
type State string

// The states.
const (
	Stopped  State = "stopped"
	Starting State = "starting"
	Running  State = "running"
	Stopping State = "stopping"
)

// Info describes a context.
type Info struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// PID is the supervisor's process, or 0.
	PID     int       `json:"pid"`
	Engine  string    `json:"engine,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Origin is the context's config file, or its directory if it has none.
	Origin string `json:"origin"`
	// Directory and Description are known for contexts in the host's config.
	Directory   string `json:"directory,omitempty"`
	Description string `json:"description,omitempty"`
}

func describe(c store.Context) Info {
	info := Info{Name: c.Name, State: Stopped, Origin: c.Origin}
	if state, alive := c.State(); alive {
		info.State, info.PID = cmp.Or(State(state.Phase), Starting), state.PID
		info.Engine, info.Started = state.Engine, state.Started
	}
	return info
}

// ListOptions are the arguments of [Host.List].
type ListOptions struct {
	// All adds the contexts of other configs and directories.
	All bool
}

// List returns the config's contexts, and then those that it once had and that
// still have files. If the config cannot be used but has such contexts, it
// returns only those, so that their guests can be found and stopped.
func (h *Host) List(ctx context.Context, options ListOptions) ([]Info, error) {
	stored, err := h.store.Contexts()
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(c store.Context) bool { return !options.All && c.Origin != h.origin() })
	infos := []Info{}
	switch cfg, err := h.config(); {
	case err != nil && len(stored) == 0:
		return nil, err
	case err != nil:
		progress.Notef(ctx, "note: %v", err)
	default:
		for _, skipped := range cfg.Skipped {
			progress.Notef(ctx, "note: context %q is skipped: %s", skipped.Name, skipped.Reason)
		}
		for _, c := range cfg.Contexts {
			state := h.store.Context(c.Name, h.origin())
			info := describe(state)
			info.Directory, info.Description = c.Directory, c.Description
			infos = append(infos, info)
			stored = slices.DeleteFunc(stored, func(other store.Context) bool { return other == state })
		}
	}
	for _, c := range stored {
		infos = append(infos, describe(c))
	}
	return infos, nil
}

// imagesInUse returns the files that the store's guests were booted from.
func (h *Host) imagesInUse() (paths []string, err error) {
	contexts, err := h.store.Contexts()
	for _, c := range contexts {
		state, _ := c.State()
		paths = append(paths, state.Images...)
	}
	return paths, err
}

// Clean removes what nothing needs any more: VMs and files that killed
// processes left, and imported images whose source has changed or gone. It never
// touches a running guest or a volume. It returns a line for each thing removed.
func (h *Host) Clean(ctx context.Context) (removed []string, err error) {
	engine := backend.Native()
	// The VMs are listed first, so that none can be newer than its context's state.
	vms, err := engine.Running(ctx)
	if err != nil {
		return nil, err
	}
	contexts, err := h.store.Contexts()
	if err != nil {
		return nil, err
	}
	booting := false
	for _, c := range contexts {
		changing := c.ChangeLock().Held()
		if booting = booting || changing; changing || c.RunLock().Held() {
			vms = slices.DeleteFunc(vms, func(id string) bool { return strings.EqualFold(id, c.VMID()) })
			continue
		}
		err = errors.Join(err, (&Context{h, c}).whileStopped(ctx, func() error {
			paths, err := c.Tidy()
			removed = append(removed, paths...)
			return err
		}))
	}
	for _, id := range vms {
		if strings.HasPrefix(strings.ToLower(id), h.store.VMPrefix()) {
			removed, err = append(removed, "VM "+id), errors.Join(err, engine.Stop(ctx, id))
		}
	}
	inUse, failed := h.imagesInUse()
	if booting || failed != nil { // a boot has not said yet which template it uses
		return removed, errors.Join(err, failed)
	}
	templates, failed := h.store.PruneTemplates(ctx, inUse)
	return append(removed, templates...), errors.Join(err, failed)
}
