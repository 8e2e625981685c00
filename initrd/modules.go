package initrd

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mikelolasagasti/xz"
)

// A moduleSet is a kernel's modules. Debian's packages leave modules.dep to be
// made on installing, so what each needs is read from the module itself.
type moduleSet struct {
	files   map[string][]byte
	paths   map[string]string // by module name
	builtIn map[string]bool
}

// A module is one that can be loaded.
type module struct {
	name   string
	object []byte // uncompressed
	info   modinfo
}

// moduleName returns the name that the kernel knows a module or an alias by.
func moduleName(text string) string { return strings.ReplaceAll(text, "-", "_") }

func moduleAt(file string) (name string, ok bool) {
	name, ok = strings.CutSuffix(strings.TrimSuffix(path.Base(file), ".xz"), ".ko")
	return moduleName(name), ok
}

func newModuleSet(files map[string][]byte) *moduleSet {
	s := &moduleSet{files: files, paths: map[string]string{}, builtIn: map[string]bool{}}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if name, ok := moduleAt(file); ok {
			s.paths[name] = file
		} else if path.Base(file) == "modules.builtin" {
			for builtIn := range strings.FieldsSeq(string(files[file])) {
				name, _ := moduleAt(builtIn)
				s.builtIn[name] = true
			}
		}
	}
	return s
}

// loadOrder returns the named modules and all that they need, each after what
// it needs, and without those that are built in.
func (s *moduleSet) loadOrder(names []string) ([]*module, error) {
	var order []*module
	seen := map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		if seen[name] || s.builtIn[name] {
			return nil
		}
		seen[name] = true
		m, err := s.read(name)
		if err != nil {
			return fmt.Errorf("module %s: %w", name, err)
		}
		for _, need := range slices.Concat(m.info.depends, s.providers(m.info.before)) {
			if err := visit(need); err != nil {
				return err
			}
		}
		order = append(order, m)
		return nil
	}
	for _, name := range names {
		if err := visit(name); err != nil {
			return nil, err
		}
	}
	return order, nil
}

// providers returns a module for each soft dependency that has one. Such a
// dependency is a name, or an alias like ext4's "crypto-crc32c". Unpacking four
// thousand modules for their aliases would be slow, so only those are asked
// whose names hold the alias's last word. Those below arch are passed over:
// they refuse to load on a processor that lacks their instructions.
func (s *moduleSet) providers(soft []string) []string {
	var providers []string
	for _, alias := range soft {
		if s.paths[alias] != "" {
			providers = append(providers, alias)
			continue
		}
		word := alias[strings.LastIndex(alias, "_")+1:]
		for _, name := range slices.Sorted(maps.Keys(s.paths)) {
			if !strings.Contains(name, word) || strings.Contains(s.paths[name], "/kernel/arch/") {
				continue
			}
			if m, err := s.read(name); err == nil && slices.Contains(m.info.aliases, alias) {
				providers = append(providers, name)
				break
			}
		}
	}
	return providers
}

func (s *moduleSet) read(name string) (*module, error) {
	file, ok := s.paths[name]
	if !ok {
		return nil, errors.New("it is neither built in nor in the packages")
	}
	object := s.files[file]
	if path.Ext(file) == ".xz" {
		r, err := xz.NewReader(bytes.NewReader(object), 0)
		if err == nil {
			object, err = io.ReadAll(io.LimitReader(r, maxUnpacked))
		}
		if err != nil {
			return nil, err
		}
	}
	f, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, err
	}
	section := f.Section(".modinfo")
	if section == nil {
		return nil, errors.New("it has no .modinfo section")
	}
	text, err := section.Data()
	return &module{name, object, parseModinfo(string(text))}, err
}

// modinfo is what a module says of itself.
type modinfo struct {
	depends []string
	// before are the soft dependencies: those that it uses, but links no symbol of.
	before  []string
	aliases []string
}

func parseModinfo(section string) (info modinfo) {
	for entry := range strings.SplitSeq(section, "\x00") {
		key, value, _ := strings.Cut(moduleName(entry), "=")
		switch key {
		case "depends":
			info.depends = append(info.depends, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
		case "alias":
			info.aliases = append(info.aliases, value)
		case "softdep": // "pre: a b post: c", in either order
			_, before, _ := strings.Cut(value, "pre:")
			before, _, _ = strings.Cut(before, "post:")
			info.before = append(info.before, strings.Fields(before)...)
		}
	}
	return info
}
