package hcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/runtime/internal/doctor"
)

const (
	// leastBuild is the first Windows 11.
	leastBuild     = 22000
	upgradeWindows = "upgrade to Windows 11 in Settings > Windows Update, which restarts Windows"

	localSystem          = "S-1-5-18"
	administrators       = "S-1-5-32-544"
	hyperVAdministrators = "S-1-5-32-578"

	// The attributes of a group in a token, from winnt.h.
	groupEnabled  = 0x04
	groupDenyOnly = 0x10
)

// A host is what was found out about a Windows machine.
type host struct {
	arm   bool
	build int
	// api is why computecore.dll cannot be used.
	api error
	// service is why vmcompute cannot be looked at, usually because it is not there.
	service         error
	serviceDisabled bool
	// token is why user and groups are unknown.
	token  error
	user   string
	groups []group
	// kernel is WSL's kernel, or empty.
	kernel string
	// staged is why the staged initrd is passed over.
	staged error
}

type group struct {
	sid        string
	attributes uint32
}

func refuseArm(arm bool) error {
	if !arm {
		return nil
	}
	return hint.Wrap(errors.New("cannot run guests on Windows on Arm: the images and the way that they boot are for x64"),
		"use a machine with an Intel or AMD processor")
}

func (h host) check() []doctor.Result {
	if err := refuseArm(h.arm); err != nil {
		return []doctor.Result{doctor.Fail("windows", err.Error(), hint.Of(err))}
	}
	results := []doctor.Result{h.checkBuild(), h.checkAPI(), h.checkService(), h.checkRights(), h.checkKernel()}
	if h.staged != nil {
		results = append(results, doctor.Warn("initrd", "the staged initrd is ignored: "+h.staged.Error(),
			"delete "+stagedDir()+", and stage the initrd again from an elevated terminal"))
	}
	return results
}

func (h host) checkBuild() doctor.Result {
	if h.build < leastBuild {
		return doctor.Fail("windows", fmt.Sprintf("build %d is older than Windows 11 (%d)", h.build, leastBuild), upgradeWindows)
	}
	return doctor.Pass("windows", fmt.Sprintf("build %d, x64", h.build))
}

func (h host) checkAPI() doctor.Result {
	if h.api != nil {
		return doctor.Fail("api", h.api.Error(), hint.Of(h.api))
	}
	return doctor.Pass("api", "computecore.dll has every function needed")
}

// checkService ignores whether the service runs, since it starts on demand.
func (h host) checkService() doctor.Result {
	switch {
	case h.service != nil:
		return doctor.Fail("service", "cannot find the Host Compute Service: "+h.service.Error(), enablePlatform)
	case h.serviceDisabled:
		return doctor.Fail("service", "the Host Compute Service is disabled", elevated+"Set-Service vmcompute -StartupType Manual")
	}
	return doctor.Pass("service", "the Host Compute Service is installed")
}

func (h host) checkRights() doctor.Result {
	in := func(sid string, attributes uint32) bool {
		return slices.ContainsFunc(h.groups, func(g group) bool {
			return g.sid == sid && g.attributes&(groupEnabled|groupDenyOnly) == attributes
		})
	}
	// Identifiers, unlike names, are the same in every language and need no quoting.
	join := elevated + "Add-LocalGroupMember -SID " + hyperVAdministrators + " -Member " + h.user + "; then sign out and in again"
	switch {
	case h.token != nil:
		return doctor.Fail("rights", "cannot read this user's groups: "+h.token.Error(), "run the command in a new terminal")
	case in(hyperVAdministrators, groupEnabled):
		return doctor.Pass("rights", "a member of Hyper-V Administrators")
	case in(administrators, groupEnabled):
		return doctor.Pass("rights", "an elevated administrator")
	case in(hyperVAdministrators, groupDenyOnly):
		return doctor.Fail("rights", "this process has Hyper-V Administrators for denial only", "run the command in an elevated terminal")
	case in(administrators, groupDenyOnly):
		return doctor.Fail("rights", "an administrator, but not elevated, and not in Hyper-V Administrators as of the last sign-in", join)
	}
	return doctor.Fail("rights", "not in Hyper-V Administrators as of the last sign-in", join)
}

func (h host) checkKernel() doctor.Result {
	if h.kernel == "" {
		return doctor.Warn("kernel", "WSL's kernel is not at "+wslKernel()+", so guests boot the release's",
			"for WSL's, "+elevated+"wsl --install --no-distribution")
	}
	return doctor.Pass("kernel", h.kernel)
}
