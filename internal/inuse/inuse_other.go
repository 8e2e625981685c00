//go:build !windows

package inuse

func mayPass(error) bool { return false }
