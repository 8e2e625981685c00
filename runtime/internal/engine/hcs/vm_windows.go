package hcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/engine"
)

// lingerTime is how long a VM may take to vanish once its process is killed.
const lingerTime = 5 * time.Second

// A vm holds what a boot has acquired so far, and release gives it all back.
type vm struct {
	grants   grants
	system   *system
	listener net.Listener
	console  *console

	conns      chan net.Conn
	done       chan struct{}
	releaseErr error // Set before done is closed.
	stop       func() error
}

func (e hcs) Start(ctx context.Context, plan engine.Plan, log io.Writer) (engine.VM, error) {
	if err := errors.Join(refuseArm(nativeArm()), ctx.Err()); err != nil {
		return nil, err
	}
	if err := loadAPI(); err != nil {
		return nil, err
	}
	document, err := e.Document(plan)
	if err != nil {
		return nil, err
	}
	v := &vm{grants: grants{id: plan.ID}, conns: make(chan net.Conn), done: make(chan struct{})}
	if err := v.boot(ctx, plan, document, log); err != nil {
		if v.system != nil {
			_ = v.system.terminate() // If this fails, closing the last handle does as much.
		}
		return nil, errors.Join(err, v.release())
	}
	v.stop = sync.OnceValue(v.terminate)
	go v.listen()
	go v.watch(log)
	return v, nil
}

func (v *vm) boot(ctx context.Context, plan engine.Plan, document []byte, log io.Writer) error {
	if err := v.grants.add(plan.Disks); err != nil {
		return err
	}
	if err := v.create(ctx, plan.ID, document); err != nil {
		return err
	}
	runtimeID, err := v.system.runtimeID()
	if err != nil {
		return err
	}
	if v.listener, err = listenHvsock(runtimeID, protocol.VsockPort); err != nil {
		return fmt.Errorf("cannot listen for the guest: %w", err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	v.console = followConsole(consolePipe(plan.ID), log)
	return v.system.start()
}

// create waits a little for a dying VM of the same id to make way.
func (v *vm) create(ctx context.Context, id string, document []byte) (err error) {
	for deadline := time.Now().Add(lingerTime); ; time.Sleep(retryPause) {
		if v.system, err = createSystem(id, document); !errors.Is(err, errIDInUse) {
			return err
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			v.grants.paths = nil // They are the other VM's too, and must stay.
			return err
		}
	}
}

func (v *vm) release() error {
	if v.listener != nil {
		v.listener.Close()
	}
	if v.system != nil {
		v.system.close()
	}
	if v.console != nil {
		v.console.finish()
	}
	return v.grants.revoke()
}

// watch releases the VM when it ends, whoever ends it.
func (v *vm) watch(log io.Writer) {
	exit, err := v.system.wait()
	if err != nil {
		exit = errors.Join(err, v.system.terminate()).Error()
	}
	v.releaseErr = v.release()
	fmt.Fprintf(log, "hcs: the VM ended: %s\n", exit)
	close(v.done)
}

// listen offers each of the guest's connections to Accept.
func (v *vm) listen() {
	for {
		conn, err := v.listener.Accept()
		if err == nil {
			select {
			case v.conns <- conn:
				continue
			case <-v.done:
				conn.Close()
			}
		}
		// A connection that the guest resets early fails an accept, but not the listener.
		select {
		case <-time.After(retryPause):
		case <-v.done:
			return
		}
	}
}

func (v *vm) Accept(ctx context.Context) (net.Conn, error) {
	select {
	case conn := <-v.conns:
		return conn, nil
	case <-v.done:
		return nil, errors.New("the VM has ended")
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (v *vm) Done() <-chan struct{} { return v.done }

func (v *vm) Stop() error { return v.stop() }

func (v *vm) terminate() error {
	// If this fails, watch keeps the handle, and the VM ends with the process.
	if err := v.system.terminate(); err != nil {
		return err
	}
	<-v.done
	return v.releaseErr
}
