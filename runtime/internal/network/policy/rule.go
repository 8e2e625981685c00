package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/hatchery/hatchery/internal/hint"
)

// maxRule is the length of the longest name, with a wildcard and a port range.
const maxRule = len("*.") + maxName + len(".:65535-65535")

// A Rule names destinations: a host, the names below a domain, every name, or
// a range of addresses, at some ports or at all.
type Rule struct {
	name      string // "" for a range and for every name
	wildcard  bool
	addresses netip.Prefix
	low, high uint16 // both zero if no port is named
}

// ParseRule reads an entry of an allow list: "example.com", "*.example.com",
// "*", "192.0.2.7" or "10.1.0.0/16", perhaps followed by ":443" or
// ":8000-8099". IPv6 takes brackets before a port.
func ParseRule(text string) (Rule, error) {
	rule, err := parseRule(strings.TrimSpace(text))
	if err != nil {
		return Rule{}, hint.Wrap(fmt.Errorf("cannot use %q as a destination: %w", text, err),
			"write a host, a wildcard or a range, with a port if you like: example.com, *.example.com:443, 10.1.0.0/16")
	}
	return rule, nil
}

// ParseRules is [ParseRule] for a list.
func ParseRules(texts []string) ([]Rule, error) {
	rules := make([]Rule, len(texts))
	for i, text := range texts {
		var err error
		if rules[i], err = ParseRule(text); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func parseRule(text string) (rule Rule, err error) {
	switch {
	case len(text) > maxRule:
		return rule, errors.New("it is too long")
	case strings.Contains(text, "://"):
		return rule, errors.New("it is a URL")
	}
	host := text
	if i := strings.LastIndexByte(text, ':'); i >= 0 && (strings.Count(text, ":") == 1 || text[max(i-1, 0)] == ']') {
		host = text[:i]
		if rule.low, rule.high, err = parsePorts(text[i+1:]); err != nil {
			return rule, err
		}
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		rule.addresses = netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen())
		return rule, nil
	}
	if strings.Contains(host, "/") {
		if rule.addresses, err = netip.ParsePrefix(host); err != nil {
			return rule, errors.New("it is not a range of addresses")
		}
		return rule, nil
	}
	if rule.wildcard = host == "*"; rule.wildcard {
		return rule, nil
	}
	host, rule.wildcard = strings.CutPrefix(host, "*.")
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	rule.name, err = CleanName(host)
	return rule, err
}

func parsePorts(text string) (low, high uint16, err error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	from, errFrom := strconv.ParseUint(first, 10, 16)
	to, errTo := strconv.ParseUint(last, 10, 16)
	if errFrom != nil || errTo != nil || from == 0 || from > to {
		return 0, 0, fmt.Errorf("%q is neither a port from 1 to 65535 nor a range of them", text)
	}
	return uint16(from), uint16(to), nil
}

// Domain returns the host that the rule names, or the domain below which its
// wildcard lies. It is empty for a range of addresses and for "*".
func (r Rule) Domain() string { return r.name }

// OrPort returns the rule limited to port, unless it names ports of its own.
func (r Rule) OrPort(port uint16) Rule {
	if r.low == 0 {
		r.low, r.high = port, port
	}
	return r
}

// HasName reports whether the rule covers name, which [CleanName] has passed.
func (r Rule) HasName(name string) bool {
	switch {
	case name == "":
		return false
	case r.wildcard:
		return r.name == "" || strings.HasSuffix(name, "."+r.name)
	}
	return name == r.name
}

// HasPort reports whether the rule covers port.
func (r Rule) HasPort(port uint16) bool {
	return r.low == 0 || r.low <= port && port <= r.high
}
