package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// answer carries out a request under the lock. What takes long is left to
// then, which has the connection to itself.
func (s *Service) answer(r request) (verdict *reply, then func(net.Conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.verb {
	case "operation", "wait": // They come here only so that they can be failed.
	case "handle":
		return s.newHandle(nil)
	case "open":
		if s.systems[r.a] == nil {
			return &reply{status: notFound}, nil
		}
		return s.newHandle(s.systems[r.a])
	case "create":
		return new(s.create(r.handle, r.a, r.b)), nil
	case "enumerate":
		return new(s.enumerate(r.a)), nil
	case "grant", "revoke":
		return new(s.setAccess(grant{r.a, r.b}, r.verb == "grant")), nil
	case "listen":
		return new(s.listen(r.a, r.b)), nil
	case "violation":
		s.violations = append(s.violations, r.a)
	case "fail":
		var fault Fault
		if err := json.Unmarshal([]byte(r.a), &fault); err != nil {
			return new(s.violate(invalidDocument, "a fault is malformed: %v", err)), nil
		}
		s.faults = append(s.faults, fault)
	case "audit":
		return &reply{document: s.audit()}, nil
	default:
		return s.answerForSystem(r)
	}
	return &reply{}, nil
}

func (s *Service) answerForSystem(r request) (*reply, func(net.Conn)) {
	vm := s.handles[r.handle]
	switch {
	case r.verb == "console" && vm == nil: // The DLL's own thread can come late.
		return &reply{status: notFound}, nil
	case vm == nil:
		return new(s.violate(notFound, "%s on a VM that was never created", r.verb)), nil
	case r.verb == "properties":
		return &reply{document: encode(vm.properties())}, nil
	case r.verb == "start":
		return new(s.start(vm)), nil
	case r.verb == "console":
		return &reply{document: vm.pipe}, func(conn net.Conn) { vm.console.copyTo(conn) }
	case r.verb == "exit":
		return nil, func(conn net.Conn) { vm.exit().sendTo(conn) }
	case r.verb != "terminate":
		return new(s.violate(invalidState, "%q is not a request", r.verb)), nil
	case vm.properties().State == "Stopped":
		return &reply{status: alreadyStopped}, nil
	}
	// The verdict comes first: a caller must not take it for the VM's end.
	return &reply{}, func(net.Conn) { s.stop(vm) }
}

func (s *Service) violate(status uint32, format string, args ...any) reply {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
	return refuse(status, format, args...)
}

// newHandle gives out a handle that lasts as long as its connection.
func (s *Service) newHandle(vm *system) (*reply, func(net.Conn)) {
	s.lastHandle++
	number := strconv.Itoa(s.lastHandle)
	s.handles[number] = vm
	return &reply{document: number}, func(conn net.Conn) {
		_, _ = io.Copy(io.Discard, conn)
		s.mu.Lock()
		vm := s.handles[number]
		delete(s.handles, number)
		last := vm != nil
		for _, other := range s.handles {
			last = last && other != vm
		}
		s.mu.Unlock()
		if last {
			s.stop(vm)
			s.mu.Lock()
			delete(s.systems, vm.plan.ID)
			s.mu.Unlock()
		}
	}
}

func (s *Service) enumerate(query string) reply {
	var filter struct{ Owners []string }
	decoder := json.NewDecoder(strings.NewReader(query))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&filter); err != nil || len(filter.Owners) == 0 {
		return s.violate(invalidDocument, "the query %q does not select by owner", query)
	}
	var found []properties
	for _, vm := range s.systems {
		if slices.Contains(filter.Owners, vm.owner) {
			found = append(found, vm.properties())
		}
	}
	if found == nil {
		return reply{}
	}
	return reply{document: encode(found)}
}

func (s *Service) setAccess(g grant, allowed bool) reply {
	if _, err := os.Stat(s.HostPath(g.path)); err != nil {
		return reply{status: fileNotFound}
	}
	if allowed {
		s.grants[g] = true
		return reply{}
	}
	if vm := s.systems[g.id]; vm != nil && vm.properties().State == "Running" {
		return s.violate(accessDenied, "access to %s was revoked while its VM runs", g.path)
	}
	delete(s.grants, g)
	return reply{}
}

func (s *Service) audit() string {
	report := s.violations
	for g := range s.grants {
		report = append(report, "never revoked: "+g.path)
	}
	for id := range s.systems {
		report = append(report, "VM left behind: "+id)
	}
	for _, fault := range s.faults {
		report = append(report, "call never made: "+fault.Verb)
	}
	s.violations, s.faults, s.grants = nil, nil, map[grant]bool{}
	return strings.Join(report, "\n")
}
