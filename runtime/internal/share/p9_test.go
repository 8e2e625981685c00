package share

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"testing"

	"github.com/hugelgupf/p9/linux"
	"github.com/hugelgupf/p9/p9"
	"golang.org/x/sync/errgroup"

	"github.com/hatchery/hatchery/runtime/internal/share/internal/wire"
)

// attachP9 mounts with a client that shares no code with the server.
func attachP9(t testing.TB, server *Server) p9.File {
	t.Helper()
	c, err := p9.NewClient(dial(t, server).conn, p9.WithMessageSize(wire.MaxMessage))
	must(t, err)
	root, err := c.Attach("")
	must(t, err)
	return root
}

func TestIndependentClient(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		root := attachP9(t, f.server)
		walk := func(names ...string) p9.File {
			_, file, err := root.Walk(names)
			must(t, err)
			return file
		}
		qid, err := root.Mkdir("dir", 0o750, 0, 0)
		must(t, err)
		equal(t, "type", qid.Type, p9.TypeDir)

		data := make([]byte, 3<<20+17)
		rand.Read(data)
		file, _, _, err := walk("dir").Create("big", p9.ReadWrite, 0o640, 0, 0)
		must(t, err)
		_, err = file.WriteAt(data, 0)
		must(t, errors.Join(err, file.FSync()))
		back, err := io.ReadAll(io.NewSectionReader(file, 0, int64(len(data))))
		must(t, errors.Join(err, file.Close()))
		equal(t, "read back", bytes.Equal(back, data), true)
		equal(t, "on the host", f.hostRead("dir/big") == string(data), true)

		must(t, walk("dir").RenameAt("big", root, "moved"))
		must(t, walk("moved").SetAttr(p9.SetAttrMask{Size: true, Permissions: true}, p9.SetAttr{Size: 9, Permissions: 0o711}))
		_, _, attr, err := walk("dir", "..", "moved").GetAttr(p9.AttrMaskAll)
		must(t, err)
		equal(t, "attributes", [4]uint64{uint64(attr.Mode), attr.Size, uint64(attr.UID), uint64(attr.NLink)}, [4]uint64{0o100711, 9, 1000, 1})

		_, err = walk("dir").Symlink("../moved", "link", 0, 0)
		must(t, err)
		target, err := walk("dir", "link").Readlink()
		must(t, err)
		equal(t, "target", target, "../moved")

		dir := walk("dir")
		_, _, err = dir.Open(p9.ReadOnly)
		must(t, err)
		entries, err := dir.Readdir(0, 4096)
		must(t, err)
		equal(t, "last entry", entries[len(entries)-1].Name, "link")

		space, err := root.StatFS()
		must(t, err)
		if space.BlockSize == 0 || space.BlocksAvailable == 0 || space.Blocks < space.BlocksFree || space.NameLength != 255 {
			t.Errorf("statfs: %+v", space)
		}
		equal(t, "rmdir", errors.Is(root.UnlinkAt("dir", 0x200), linux.ENOTEMPTY), true)
	})
}

// A request on a fid must find its file whatever is being renamed above it.
func TestConcurrentRenames(t *testing.T) {
	eachHost(t, func(t *testing.T, f *fixture) {
		f.hostWrite("0/file", "data")
		var group errgroup.Group
		const rounds = 100
		for range 4 {
			_, file, err := attachP9(t, f.server).Walk([]string{"0", "file"})
			must(t, err)
			group.Go(func() error {
				for range rounds {
					_, opened, err := file.Walk(nil)
					if err != nil {
						return err
					}
					_, _, errOpen := opened.Open(p9.ReadOnly)
					_, errRead := opened.ReadAt(make([]byte, 4), 0)
					if err := errors.Join(errOpen, errRead, opened.Close()); err != nil {
						return err
					}
				}
				return nil
			})
		}
		for i := range rounds {
			f.ok(wire.Trenameat, top, strconv.Itoa(i), top, strconv.Itoa(i+1))
		}
		must(t, group.Wait())
	})
}
