package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/hatchery/hatchery/runtime/internal/guest"
	"github.com/hatchery/hatchery/runtime/internal/network/netlog"
	"github.com/hatchery/hatchery/runtime/internal/store"
)

// A Log names one of the logs of a context's latest boot.
type Log string

// The logs.
const (
	ConsoleLog    = Log(store.ConsoleLog)
	ProvisionLog  = Log(store.ProvisionLog)
	NetworkLog    = Log(store.NetworkLog)
	SupervisorLog = Log(store.SupervisorLog)
)

// LogOptions are the arguments of [Context.WriteLog].
type LogOptions struct {
	// Log is the console's by default.
	Log Log
	// JSON gives an object a line: the network's events, or else {"line": TEXT}.
	JSON bool
}

// WriteLog writes the last megabytes of a log, also after the guest has
// stopped. The guest's control characters are left out.
func (c *Context) WriteLog(w io.Writer, options LogOptions) error {
	text, err := c.state.ReadLog(store.LogName(cmp.Or(options.Log, ConsoleLog)))
	switch {
	case err != nil:
	case options.Log == NetworkLog && options.JSON:
		_, err = w.Write(text)
	case options.Log == NetworkLog:
		err = netlog.Print(w, bytes.NewReader(text))
	case options.JSON:
		type entry struct {
			Line string `json:"line"`
		}
		for line := range strings.Lines(guest.Printable(string(text))) {
			err = cmp.Or(err, json.NewEncoder(w).Encode(entry{strings.TrimSuffix(line, "\n")}))
		}
	default:
		_, err = io.WriteString(w, guest.Printable(string(text)))
	}
	return err
}
