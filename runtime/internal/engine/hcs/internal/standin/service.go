// Package standin plays the Host Compute Service for the computecore.dll in
// wine/testdata, where client.h describes the wire between them.
//
// It holds a caller to the documented rules of the API, fails calls on request,
// and hands each VM that is started to a [Boot] function.
package standin

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/schematest"
)

// Boot starts the machine that a document describes. The plan's paths are the
// Linux host's.
type Boot func(ctx context.Context, plan engine.Plan, cmdline string, console io.Writer) (engine.VM, error)

// A Service needs its exported fields set before [Service.Serve].
type Service struct {
	Schema schematest.Schema
	Boot   Boot
	// HostPath returns where a Windows path lies on the host.
	HostPath func(string) string

	mu         sync.Mutex
	systems    map[string]*system // by id
	handles    map[string]*system // by number; nil until a creation succeeds
	lastHandle int
	grants     map[grant]bool
	faults     []Fault
	violations []string
}

type grant struct{ id, path string }

// A Fault fails one later request.
type Fault struct {
	// Verb names the request, such as "create". The fault spares Skip of them first.
	Verb string
	Skip int
	// AtOnce fails the call itself, and not the operation that it begins.
	AtOnce bool
	Status uint32
	Result string
}

type request struct{ verb, handle, a, b string }

type reply struct {
	status   uint32
	document string
}

// The HRESULTs that the service gives of its own accord.
const (
	invalidState    = 0x80370105
	invalidDocument = 0x8037010D
	notFound        = 0x8037010E
	alreadyExists   = 0x8037010F
	alreadyStopped  = 0x80370110
	exitedAtStart   = 0x80370100
	fileNotFound    = 0x80070002
	accessDenied    = 0x80070005
	fileInUse       = 0x80070020
)

func refuse(status uint32, format string, args ...any) reply {
	return reply{status, fmt.Sprintf(`{"Error":%d,"ErrorMessage":%s}`, int32(status), encode(fmt.Sprintf(format, args...)))}
}

func encode(value any) string {
	text, _ := json.Marshal(value) // Only plain data is given.
	return string(text)
}

func (r reply) sendTo(w io.Writer) { fmt.Fprintf(w, "%08x%s\x00", r.status, r.document) }

// Serve answers the DLL until the listener is closed and every process that
// used it has gone. No VM is left when it returns.
func (s *Service) Serve(listener net.Listener) {
	s.systems, s.handles, s.grants = map[string]*system{}, map[string]*system{}, map[grant]bool{}
	var requests sync.WaitGroup
	defer requests.Wait()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		requests.Go(func() { s.serve(conn) })
	}
}

// Violations returns the rules that were broken since the last audit.
func (s *Service) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *Service) serve(conn net.Conn) {
	defer conn.Close()
	var r request
	in := bufio.NewReader(conn)
	for _, field := range []*string{&r.verb, &r.handle, &r.a, &r.b} {
		text, err := in.ReadString(0)
		if err != nil {
			return
		}
		*field = strings.TrimSuffix(text, "\x00")
	}
	fault := s.takeFault(r.verb)
	if !fault.AtOnce {
		reply{}.sendTo(conn)
	}
	if fault.Status != 0 {
		reply{fault.Status, fault.Result}.sendTo(conn)
		return
	}
	verdict, then := s.answer(r)
	if verdict != nil {
		verdict.sendTo(conn)
	}
	if then != nil {
		then(conn)
	}
}

func (s *Service) takeFault(verb string) (fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Verb == verb }); i >= 0 {
		if s.faults[i].Skip--; s.faults[i].Skip < 0 {
			fault = s.faults[i]
			s.faults = slices.Delete(s.faults, i, i+1)
		}
	}
	return fault
}
