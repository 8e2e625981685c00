package builder

import (
	"io"
	"os"
	"testing"
	"time"
)

func TestPruneTakesOldTreesFirst(t *testing.T) {
	source := &Source{CacheDir: t.TempDir()}
	c, err := source.cache()
	if err == nil {
		err = c.Keep("index", []byte("downloaded"))
	}
	if err != nil {
		t.Fatal(err)
	}
	for hours, key := range []string{"older", "newest"} {
		path, err := c.Remember(key, func(w io.Writer) error { _, err := io.WriteString(w, key); return err })
		if err == nil {
			err = os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(1+hours)*time.Hour))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	left, err := source.PruneCache(20)
	if want := (CacheUsage{Dir: c.Dir(), Built: int64(len("newest")), Downloads: int64(len("downloaded"))}); err != nil || left != want {
		t.Errorf("got %+v (%v), want %+v", left, err, want)
	}
	if _, ok := c.Recall("older"); ok {
		t.Error("the older tree is still there")
	}
}
