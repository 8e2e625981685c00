package policy

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/hint"
)

var own = []netip.Addr{netip.MustParseAddr("203.0.113.99"), netip.MustParseAddr("2001:db8::99"), netip.MustParseAddr("10.5.5.5")}

func TestPublicRefusesTheseRangesExactly(t *testing.T) {
	for allowed, addrs := range map[bool]string{
		false: `0.0.0.0 0.255.255.255 127.0.0.1 127.255.255.255 10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255
			192.168.0.0 192.168.255.255 100.64.0.0 100.127.255.255 169.254.0.0 169.254.255.255 224.0.0.0 239.255.255.255
			255.255.255.255 :: ::1 fc00:: fdff::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::7f00:1
			203.0.113.99 ::ffff:203.0.113.99 2001:db8::99`,
		true: `1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0
			172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 223.255.255.255 192.0.0.8 192.0.2.1 198.18.0.1 240.0.0.1
			2001:db8::1 64:ff9b::cb00:7101`,
	} {
		for addr := range strings.FieldsSeq(addrs) {
			err := Policy{Public: true}.Judge("www.test", netip.AddrPortFrom(netip.MustParseAddr(addr), 443), own)
			if (err == nil) != allowed {
				t.Errorf("%s: got %v, want allowed = %v", addr, err, allowed)
			}
		}
	}
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		rule, name, to string
		allowed        bool
	}{
		{"www.test", "www.test", "203.0.113.1:1", true},
		{" WWW.Test.:443 ", "www.test", "203.0.113.1:443", true},
		{"bücher.test", "xn--bcher-kva.test", "203.0.113.1:1", true},
		{"my_host", "my_host", "203.0.113.1:1", true},
		{"www.test", "www.test", "127.0.0.1:1", true},
		{"www.test", "a.www.test", "203.0.113.1:1", false},
		{"www.test", "", "203.0.113.1:1", false},
		{"www.test:443", "www.test", "203.0.113.1:80", false},
		{"www.test:80-90", "www.test", "203.0.113.1:90", true},
		{"www.test:80-90", "www.test", "203.0.113.1:91", false},
		{"*.corp.test", "a.b.corp.test", "10.0.0.1:1", true},
		{"*.corp.test", "corp.test", "203.0.113.1:1", false},
		{"*.corp.test", "notcorp.test", "203.0.113.1:1", false},
		{"*.corp.test", "a.corp.test", "127.0.0.1:1", false},
		{"*.corp.test", "a.corp.test", "169.254.0.1:1", false},
		{"*.corp.test", "a.corp.test", "10.5.5.5:1", false},
		{"*:443", "any.test", "203.0.113.1:443", true},
		{"*:443", "any.test", "10.0.0.1:443", false},
		{"*:443", "", "203.0.113.1:443", false},
		{"10.1.2.3", "", "10.1.2.3:1", true},
		{"10.1.2.3/16:22", "", "10.1.9.9:22", true},
		{"10.1.0.0/16:22", "", "10.2.0.0:22", false},
		{"fd00::1", "a.test", "[fd00::1]:1", true},
		{"[fd00::/8]:22", "a.test", "[fd00::1]:22", true},
		{"[fd00::1]:22", "a.test", "[fd00::1]:23", false},
	} {
		rules, err := ParseRules([]string{c.rule})
		if err != nil {
			t.Fatal(err)
		}
		if err := (Policy{Allow: rules}).Judge(c.name, netip.MustParseAddrPort(c.to), own); (err == nil) != c.allowed {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

var badRules = map[string]string{
	"":                       "not a host name",
	"https://example.com":    "a URL",
	"example.com/path":       "not a range",
	"10.0.0.0/33":            "not a range",
	"a.*.example.com":        "not a host name",
	"*example.com":           "not a host name",
	"*.":                     "not a host name",
	"a.com, b.com":           "not a host name",
	"10.1.*":                 "not a host name",
	"10.0.0.256":             "neither a host name nor an address",
	"0x7f000001":             "neither a host name nor an address",
	":443":                   "not a host name",
	"example.com:0":          "neither a port",
	"example.com:65536":      "neither a port",
	"example.com:90-80":      "neither a port",
	"example.com:https":      "neither a port",
	strings.Repeat("a", 300): "too long",
}

func TestBadRules(t *testing.T) {
	for rule, want := range badRules {
		if _, err := ParseRule(rule); !strings.Contains(fmt.Sprint(err), want) || hint.Of(err) == "" {
			t.Errorf("%q: got %v, want %q and a hint", rule, err, want)
		}
	}
}

func FuzzParseRule(f *testing.F) {
	for rule := range badRules {
		f.Add(rule)
	}
	f.Add("*.example.com:80-90")
	f.Add("[fd00::/8]:22")
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := ParseRule(text)
		if err != nil {
			return
		}
		if clean, _ := CleanName(rule.name); clean != rule.name || rule.low > rule.high {
			t.Errorf("%q gave %+v", text, rule)
		}
		if rule.HasName("unrelated.invalid") && !strings.Contains(text, "*") && rule.name != "unrelated.invalid" {
			t.Errorf("%q covers another name", text)
		}
	})
}
