package hostproxy

import (
	"cmp"
	"net/url"
	"path"
	"strings"
)

// FromLists applies the two lists of Windows' proxy settings to a destination.
// Proxies is "host:port" or "http=host:port;https=host:port;socks=host:port".
// Bypass holds patterns such as "*.corp.example;10.*;<local>", where the last
// stands for names without a dot.
func FromLists(proxies, bypass string, to *url.URL) *url.URL {
	for _, pattern := range entries(strings.ToLower(bypass)) {
		pattern = strings.TrimPrefix(pattern, to.Scheme+"://")
		withoutPort, _ := path.Match(pattern, to.Hostname())
		withPort, _ := path.Match(pattern, to.Host)
		if withoutPort || withPort || pattern == "<local>" && !strings.ContainsAny(to.Hostname(), ".:") {
			return nil
		}
	}
	var own, general, socks *url.URL
	for _, entry := range entries(proxies) {
		switch scheme, address, ok := strings.Cut(entry, "="); {
		case !ok:
			general = cmp.Or(general, parse(entry))
		case strings.EqualFold(scheme, to.Scheme):
			own = cmp.Or(own, parse(address))
		case strings.EqualFold(scheme, "socks"):
			socks = cmp.Or(socks, parse("socks5://"+address))
		}
	}
	return cmp.Or(own, general, socks)
}

func entries(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ";", " "))
}
