package hcs

import (
	"context"
	"io"
	"time"

	"github.com/Microsoft/go-winio"
)

// drainTime bounds the wait for a VM's last words once it has ended.
const drainTime = 2 * time.Second

// A console copies a VM's COM1 to a log.
//
// The VM makes the pipe and we open it. Were it the other way round, a pipe
// that the VM's account cannot open would cost the boot and not just the log.
type console struct {
	end  context.CancelFunc
	done chan struct{}
}

func followConsole(pipe string, log io.Writer) *console {
	ctx, end := context.WithCancel(context.Background())
	c := &console{end, make(chan struct{})}
	go func() {
		defer close(c.done)
		conn, err := winio.DialPipeContext(ctx, pipe)
		for ; err != nil; conn, err = winio.DialPipeContext(ctx, pipe) {
			select {
			case <-time.After(retryPause):
			case <-ctx.Done():
				return
			}
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(drainTime)) })()
		// A guest stalls if nobody reads its console, so reading outlasts a broken log.
		if _, err := io.Copy(log, conn); err != nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return c
}

// finish returns once nothing more will be written to the log.
func (c *console) finish() {
	c.end()
	<-c.done
}
