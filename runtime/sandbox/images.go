package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/releases"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// PullOptions are the arguments of [Host.Pull].
type PullOptions struct {
	// From is a release's URL or directory, and Key its publisher's public
	// key: a file, env://NAME or PEM text. Each replaces the config's and the
	// binary's own, and later boots keep to it unless their config has one.
	From, Key string
	// Image names the root filesystem to fetch. The default is "base".
	Image string
	// GUI fetches the image's desktop variant instead; with Out, as well.
	GUI bool
	// Out is a directory that also gets ordinary copies of the files.
	Out string
	// AllowOlder lets the release replace a newer one of the same key.
	AllowOlder bool
}

// Pulled is the outcome of a [Host.Pull].
type Pulled struct {
	Version string `json:"version"`
	From    string `json:"from"`
	// Changed is false if the store had all of it already.
	Changed bool `json:"changed"`
	// Downloaded counts bytes that came from the release, and Reused those
	// that did not have to.
	Downloaded int64 `json:"downloaded"`
	Reused     int64 `json:"reused"`
	// Files are the release's files in the store, or with Out their copies.
	Files []Image `json:"files"`
}

// An ImageState says what a file of a release is good for.
type ImageState string

// The states of an [Image].
const (
	// ImageCurrent is a file that the next boot would use.
	ImageCurrent = ImageState(releases.Current)
	// ImageSuperseded serves only guests that booted before an update.
	ImageSuperseded = ImageState(releases.Superseded)
	// ImagePartial is a download that the next one resumes.
	ImagePartial = ImageState(releases.Partial)
	// ImageDamaged is a file that [Host.VerifyImages] found changed.
	ImageDamaged = ImageState(releases.Damaged)
)

// An Image is a file of a release: a root filesystem, a kernel or an initrd.
type Image struct {
	Name  string     `json:"name"`
	State ImageState `json:"state"`
	// Version and From name the release, unless a later one has replaced it.
	Version string `json:"version,omitempty"`
	From    string `json:"from,omitempty"`
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256"`
	Path    string `json:"path"`
}

func imagesOf(entries []releases.Entry, err error) ([]Image, error) {
	images := []Image{}
	for _, e := range entries {
		images = append(images, Image{e.Name, ImageState(e.State), e.Version, e.From, e.Size, e.SHA256, e.Path})
	}
	return images, err
}

func (h *Host) releases() *releases.Cache { return releases.Open(h.store.ReleasesDir()) }

// Pull fetches and verifies the newest release, and updates every image that
// the store has of the one before. Running guests keep what they booted from.
// If it fails, the store boots what it did before.
func (h *Host) Pull(ctx context.Context, options PullOptions) (*Pulled, error) {
	pull := releases.PullOptions{
		Override:   releases.Source{URL: h.location(options.From), Key: h.location(options.Key)},
		Images:     options.images(),
		AllowOlder: options.AllowOlder,
	}
	if options.From == "" || options.Key == "" {
		cfg, err := h.config()
		if err != nil {
			return nil, err
		}
		pull.Source = releases.Source(cfg.Release)
	}
	if err := h.store.Create(); err != nil {
		return nil, err
	}
	got, err := h.releases().Pull(ctx, pull)
	if out := h.absolute(options.Out); err == nil && out != "" {
		// Of the other images, only those that are there already are kept in step.
		got.Files, err = h.releases().Export(ctx, slices.DeleteFunc(got.Files, func(f releases.File) bool {
			name, isImage := strings.CutSuffix(f.Name, ".vhdx")
			_, absent := os.Stat(filepath.Join(out, f.Name))
			return isImage && !slices.Contains(pull.Images, name) && absent != nil
		}), out)
	}
	if err != nil {
		return nil, err
	}
	pulled := &Pulled{Version: got.Version, From: got.From, Changed: got.Changed, Downloaded: got.Downloaded, Reused: got.Reused}
	for _, f := range got.Files {
		pulled.Files = append(pulled.Files, Image{f.Name, ImageCurrent, got.Version, got.From, f.Size, f.SHA256, f.Path})
	}
	return pulled, nil
}

func (o PullOptions) images() []string {
	image := strings.TrimSuffix(cmp.Or(o.Image, releases.Base), ".vhdx")
	switch {
	case !o.GUI:
		return []string{image}
	case o.Out == "":
		return []string{image + "-gui"}
	}
	return []string{image, image + "-gui"} // OpenShrimp finds the second by the first
}

// location makes a path absolute, and leaves a URL or a key's text as it is.
func (h *Host) location(text string) string {
	if strings.Contains(text, "://") || strings.Contains(text, "-----BEGIN") {
		return text
	}
	return h.absolute(text)
}

// Images returns the files of releases that the store holds, by name.
func (h *Host) Images() ([]Image, error) { return imagesOf(h.releases().List()) }

// VerifyImages reads every complete file that [Host.Images] lists, and returns
// them. If any is damaged, it also returns an error.
func (h *Host) VerifyImages(ctx context.Context) ([]Image, error) {
	images, err := imagesOf(h.releases().Verify(ctx))
	if i := slices.IndexFunc(images, func(image Image) bool { return image.State == ImageDamaged }); i >= 0 {
		err = hint.Wrap(fmt.Errorf("%s has changed since it was fetched", images[i].Path),
			`"runtime pull" mends the current release, and "runtime images prune" removes earlier ones`)
	}
	return images, err
}

// PruneOptions are the arguments of [Host.PruneImages].
type PruneOptions struct {
	// All removes current files too, which the next boot then fetches again.
	All bool
}

// PruneImages removes superseded files and unfinished downloads, but nothing
// that a guest is running from. It returns what it removed, even with an error.
func (h *Host) PruneImages(ctx context.Context, options PruneOptions) ([]Image, error) {
	contexts, err := h.store.Contexts()
	if err != nil {
		return nil, err
	}
	// A boot has not said yet which files it uses.
	if slices.ContainsFunc(contexts, func(c store.Context) bool { return c.ChangeLock().Held() }) {
		return nil, hint.Wrap(errors.New("cannot prune while a guest is starting or stopping"), "try again in a moment")
	}
	inUse, err := h.imagesInUse()
	if err != nil {
		return nil, err
	}
	return imagesOf(h.releases().Prune(ctx, inUse, options.All))
}
