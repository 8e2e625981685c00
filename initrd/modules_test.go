package initrd

import (
	"debug/elf"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/debtest"
)

// object returns an ELF file whose .modinfo section has the entries.
func object(entries ...string) []byte {
	const names, headerSize = "\x00.modinfo\x00", 64
	info := strings.Join(entries, "\x00")
	header := elf.Header64{Version: 1, Shoff: uint64(headerSize + len(names) + len(info)), Shentsize: 64, Shnum: 3, Shstrndx: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	file, _ := binary.Append(nil, binary.LittleEndian, header)
	file, _ = binary.Append(append(file, names+info...), binary.LittleEndian, []elf.Section64{
		{},
		{Type: uint32(elf.SHT_STRTAB), Off: headerSize, Size: uint64(len(names))},
		{Name: 1, Type: uint32(elf.SHT_PROGBITS), Off: uint64(headerSize + len(names)), Size: uint64(len(info))},
	})
	return file
}

func TestLoadOrder(t *testing.T) {
	const dir = "usr/lib/modules/6.0/"
	set := newModuleSet(map[string][]byte{
		dir + "modules.builtin":               []byte("kernel/lib/built-in.ko\n"),
		dir + "kernel/fs.ko.xz":               debtest.XZ.Compress(object("depends=jbd,built-in", "softdep=post: late pre: crypto-crc absent")),
		dir + "kernel/jbd.ko":                 object("depends=", "softdep=pre: soft-one"),
		dir + "kernel/soft-one.ko":            object("softdep=pre: jbd"),
		dir + "kernel/late.ko":                object(),
		dir + "kernel/arch/crc-fast.ko":       object("alias=crypto-crc"),
		dir + "kernel/crypto/crc16.ko":        object("alias=crypto-crc16"),
		dir + "kernel/crypto/crc_generic.ko":  object("alias=crc", "alias=crypto-crc"),
		dir + "kernel/crypto/crc_generic2.ko": object("alias=crypto-crc"),
		dir + "kernel/orphan.ko":              object("depends=gone"),
		dir + "kernel/torn.ko.xz":             debtest.XZ.Compress(object())[:40],
	})
	for request, want := range map[string]string{
		"fs jbd":   "soft_one jbd crc_generic fs",
		"built_in": "",
		"orphan":   "module gone: it is neither built in nor in the packages",
		"torn":     "module torn: xz: data is truncated or corrupt",
	} {
		order, err := set.loadOrder(strings.Fields(request))
		var got []string
		for _, m := range order {
			got = append(got, m.name)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s gives %q, want %q", request, got, want)
		}
	}
}

func FuzzModule(f *testing.F) {
	f.Add(object("depends=a", "softdep=pre: crypto-a post: b", "alias=crypto-a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if order, err := newModuleSet(map[string][]byte{"a.ko": data}).loadOrder([]string{"a"}); err == nil && len(order) != 1 {
			t.Errorf("one module gives an order of %d", len(order))
		}
	})
}
