package builder

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/hatchery/hatchery/builder/internal/dpkg"
	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/progress"
)

// A stage turns one finished tree into the next. Each layer is a stage, and
// the essential packages of the first are another before it.
//
// A stage always starts from the exported tree of the one before, never from
// its directory. So it cannot tell whether that tree came from the cache.
type stage struct {
	Layer
	key       string
	packages  []*dpkg.Package
	essential bool
}

// programDigest identifies the code that makes trees. A version number would
// miss a change between releases.
var programDigest = sync.OnceValues(func() (string, error) {
	f, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", fmt.Errorf("cannot identify this program: %w", err)
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
})

// treeKey names a tree in the cache by all that goes into it.
func treeKey(before, recipe string, layer Layer) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %d", before, recipe, layer.Epoch.Unix())
	for _, d := range layer.Debs {
		fmt.Fprintf(hash, " %s", d.Digest)
	}
	return fmt.Sprintf("tree %x", hash.Sum(nil))
}

// layers returns the path of the last layer's tree.
func (b *build) layers(ctx context.Context, layers []Layer) (string, error) {
	program, err := programDigest()
	if err != nil {
		return "", err
	}
	stages, key := make([]stage, len(layers)), program
	for i, layer := range layers {
		key = treeKey(key, layer.Recipe.Digest(), layer)
		stages[i] = stage{Layer: layer, key: key}
	}
	var path string
	for i, s := range slices.Backward(stages) {
		if found, ok := b.recall(s.key); ok {
			progress.Notef(ctx, "Reusing the cached tree of %s", s.Recipe.Name)
			path, stages = found, stages[i+1:]
			break
		}
	}

	unpacker := &unpacker{build: b}
	for i := range stages {
		if stages[i].packages, err = unpacker.describe(ctx, stages[i].Debs); err != nil {
			return "", err
		}
	}
	if path == "" {
		first := b.essentialStage(&stages[0], unpacker.debs, program)
		var ok bool
		if path, ok = b.recall(first.key); !ok {
			stages = slices.Insert(stages, 0, first)
		}
	}
	defer unpacker.start(ctx, stages)()
	for _, s := range stages {
		if path, err = b.run(ctx, s, path); err != nil {
			return "", err
		}
	}
	return path, nil
}

// essentialStage takes the essential packages out of the first layer's stage.
// It has an epoch of its own, so an update of any other package leaves it cached.
func (b *build) essentialStage(first *stage, debs map[*dpkg.Package]Deb, program string) stage {
	s := stage{Layer: Layer{Recipe: first.Recipe}, essential: true}
	s.packages, first.packages = dpkg.Essential(first.packages)
	for _, p := range s.packages {
		s.Debs = append(s.Debs, debs[p])
	}
	s.Epoch = b.lock.epochOf(s.Debs, earliestEpoch)
	s.key = treeKey(program, fmt.Sprintf("%#v", first.Recipe.PathRules), s.Layer)
	return s
}

// run builds a stage on the tree at path, and returns the path of the result.
func (b *build) run(ctx context.Context, s stage, path string) (string, error) {
	before, file, err := openTree(ctx, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	session, err := b.runner.Start(ctx, s.Epoch)
	if err != nil {
		return "", err
	}
	defer b.cleanup.Go(session.Close)
	if err := s.apply(ctx, session, before); err != nil {
		return "", err
	}
	if path, err = b.cache.Remember(s.key, session.Export); err != nil {
		return "", fmt.Errorf("cannot save the tree of %s: %w", s.Recipe.Name, err)
	}
	return path, nil
}

func (s stage) apply(ctx context.Context, session scripts.Session, before *tree.Tree) error {
	forget := identityScript(before)
	err := dpkg.Install(ctx, dpkg.Options{Tree: before, Packages: s.packages, Recipe: s.Recipe, Epoch: s.Epoch, Session: session})
	if err != nil {
		return err
	}
	// What the recipe itself then puts in these places is meant to be there.
	if err := session.Sweep(packageDebris...); err != nil {
		return err
	}
	if err := session.Run(scripts.Shell(forget)); err != nil {
		return fmt.Errorf("cannot remove the machine's identity: %w", err)
	}
	if !s.essential {
		if err := customize(ctx, session, s.Layer); err != nil {
			return err
		}
	}
	return session.Sweep(toolDebris...)
}
