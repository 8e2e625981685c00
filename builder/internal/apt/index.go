package apt

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"github.com/hatchery/hatchery/internal/bytesize"
)

// An index is parsed once, into a condensed form that the cache keeps: a line
// for each package, with the columns below between tabs. That is a third of
// the size, and loading it parses no more than names. Whoever changes the
// columns must change condensedFormat.
const condensedFormat = "condensed index 1"

type column int

const (
	colName column = iota
	colEssential
	colProvides
	colVersion
	colArchitecture
	colMultiArch
	colPriority
	colSource
	colPreDepends
	colDepends
	colConflicts
	colBreaks
	colFilename
	colSize
	colSHA256
	colSHA512
)

var columnFields = []string{
	colName: "Package", colEssential: "Essential", colProvides: "Provides", colVersion: "Version",
	colArchitecture: "Architecture", colMultiArch: "Multi-Arch", colPriority: "Priority", colSource: "Source",
	colPreDepends: "Pre-Depends", colDepends: "Depends", colConflicts: "Conflicts", colBreaks: "Breaks",
	colFilename: "Filename", colSize: "Size", colSHA256: "SHA256", colSHA512: "SHA512",
}

// maxIndex bounds an index, unpacked. Debian's largest has about 55 MiB.
const maxIndex = bytesize.GiB

// compressions are the endings that an index may have, the smallest file first.
var compressions = []string{".xz", ".zst", ".gz", ""}

func condenseFile(ctx context.Context, w io.Writer, path, compression string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { _ = f.Close() })()
	var text io.Reader = bufio.NewReaderSize(f, 64<<10)
	switch compression {
	case ".xz":
		text, err = xz.NewReader(text, 0)
	case ".gz":
		text, err = gzip.NewReader(text)
	case ".zst":
		text, err = zstd.NewReader(text, zstd.WithDecoderConcurrency(1)) // which starts no goroutine, and needs no Close
	}
	if err == nil {
		err = condense(w, text)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func condense(w io.Writer, text io.Reader) error {
	limited := &io.LimitedReader{R: text, N: maxIndex + 1}
	var line []byte
	err := scanParagraphs(limited, columnFields, func(values [][]byte) error {
		if len(values[colName]) == 0 {
			return nil
		}
		line = line[:0]
		for _, value := range values {
			if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\t') >= 0 {
				value = bytes.Join(bytes.Fields(value), []byte(" "))
			}
			line = append(append(line, value...), '\t')
		}
		line[len(line)-1] = '\n'
		_, err := w.Write(line)
		return err
	})
	if limited.N == 0 {
		return fmt.Errorf("it is larger than %s", bytesize.Format(maxIndex))
	}
	return err
}

// A record is one line of a condensed index.
type record string

func (r record) get(c column) string {
	rest := string(r)
	for range c {
		_, rest, _ = strings.Cut(rest, "\t")
	}
	value, _, _ := strings.Cut(rest, "\t")
	return value
}

// An index is one Packages file. Its strings all lie in one block of text.
type index struct {
	records   []record            // sorted by name
	providers map[string][]string // package names, by what they provide
	essential []string
	// optional marks a suite such as backports, whose versions are taken only
	// where no other will do.
	optional bool
}

func loadIndex(path string) (*index, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var text strings.Builder // which, unlike a conversion from bytes, makes no copy
	if info, err := f.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	if _, err := io.Copy(&text, f); err != nil {
		return nil, err
	}
	return newIndex(text.String()), nil
}

func newIndex(condensed string) *index {
	x := &index{records: make([]record, 0, strings.Count(condensed, "\n")), providers: map[string][]string{}}
	for line := range strings.Lines(condensed) {
		r := record(strings.TrimSuffix(line, "\n"))
		x.records = append(x.records, r)
		name := r.get(colName)
		if r.get(colEssential) == "yes" {
			x.essential = append(x.essential, name)
		}
		for provided := range strings.SplitSeq(r.get(colProvides), ",") {
			provided = strings.TrimSpace(provided)
			if end := strings.IndexAny(provided, " (:"); end >= 0 {
				provided = provided[:end]
			}
			if provided != "" {
				x.providers[provided] = append(x.providers[provided], name)
			}
		}
	}
	slices.Sort(x.records) // by name, as the tab after it sorts before any of its characters
	return x
}

// find returns the records of a name: there may be several versions.
func (x *index) find(name string) []record {
	start, _ := slices.BinarySearch(x.records, record(name+"\t"))
	end := start
	for end < len(x.records) && x.records[end].get(colName) == name {
		end++
	}
	return x.records[start:end]
}
