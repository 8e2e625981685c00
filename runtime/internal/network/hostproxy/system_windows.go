package hostproxy

import (
	"net/url"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	winhttp        = windows.NewLazySystemDLL("winhttp.dll")
	getUserConfig  = winhttp.NewProc("WinHttpGetIEProxyConfigForCurrentUser")
	getProxyForURL = winhttp.NewProc("WinHttpGetProxyForUrl")
	openSession    = winhttp.NewProc("WinHttpOpen")
	globalFree     = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalFree")
)

// userConfig is WINHTTP_CURRENT_USER_IE_PROXY_CONFIG.
type userConfig struct {
	_                       int32 // fAutoDetect
	script, proxies, bypass *uint16
}

// autoProxyOptions is WINHTTP_AUTOPROXY_OPTIONS.
type autoProxyOptions struct {
	flags     uint32
	_         uint32 // dwAutoDetectFlags
	script    *uint16
	_         uintptr
	_         uint32
	autoLogon int32
}

// proxyInfo is WINHTTP_PROXY_INFO.
type proxyInfo struct {
	_               uint32 // dwAccessType
	proxies, bypass *uint16
}

const (
	accessTypeNoProxy  = 1 // WINHTTP_ACCESS_TYPE_NO_PROXY
	autoProxyConfigURL = 2 // WINHTTP_AUTOPROXY_CONFIG_URL
)

// session lasts as long as the process, and caches the setup script.
var session = sync.OnceValue(func() uintptr {
	handle, _, _ := openSession.Call(0, accessTypeNoProxy, 0, 0, 0)
	return handle
})

// System is the [Finder] of the user's Windows settings: the setup script if
// there is one that works, and else the manual proxy. It reads them each time,
// because VPN clients change them.
func System(host string, port uint16) *url.URL {
	var config userConfig
	if ok, _, _ := getUserConfig.Call(uintptr(unsafe.Pointer(&config))); ok == 0 {
		return nil
	}
	to := target(host, port)
	proxies, bypass := take(config.proxies), take(config.bypass)
	if script := take(config.script); script != "" {
		options := autoProxyOptions{flags: autoProxyConfigURL, script: windows.StringToUTF16Ptr(script), autoLogon: 1}
		var info proxyInfo
		if ok, _, _ := getProxyForURL.Call(session(), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(to.String()))),
			uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&info))); ok != 0 {
			proxies, bypass = take(info.proxies), take(info.bypass)
		}
	}
	return FromLists(proxies, bypass, to)
}

// take copies a string that WinHTTP allocated, and frees it.
func take(s *uint16) string {
	if s == nil {
		return ""
	}
	text := windows.UTF16PtrToString(s)
	_, _, _ = globalFree.Call(uintptr(unsafe.Pointer(s)))
	return text
}
