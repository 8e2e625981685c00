package hcs

import (
	"context"
	"debug/pe"
	"fmt"
	"os"
	"slices"

	"github.com/Microsoft/hcsshim/osversion"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/hatchery/hatchery/runtime/internal/doctor"
)

func (hcs) Check(context.Context) []doctor.Result {
	h := host{arm: nativeArm(), build: int(osversion.Build()), api: loadAPI(), kernel: hostKernel(), staged: checkStaged()}
	h.serviceDisabled, h.service = serviceDisabled("vmcompute")
	if h.user, h.token = userSID(); h.token == nil {
		h.groups, h.token = tokenGroups()
	}
	return h.check()
}

// nativeArm sees through the emulation that runs an x64 program on Arm.
func nativeArm() bool {
	var process, native uint16
	err := windows.IsWow64Process2(windows.CurrentProcess(), &process, &native)
	return err == nil && native == pe.IMAGE_FILE_MACHINE_ARM64
}

func hostKernel() string {
	if _, err := os.Stat(wslKernel()); err != nil {
		return ""
	}
	return wslKernel()
}

// checkStaged refuses a staged initrd that is not an administrator's or this
// user's. Anybody can make a directory in ProgramData, and the initrd's agent
// reads every share.
func checkStaged() error {
	if _, err := os.Stat(stagedInitrd()); err != nil {
		return nil
	}
	user, err := userSID()
	if err != nil {
		return err
	}
	for _, path := range []string{stagedDir(), stagedInitrd()} {
		descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
		if err != nil {
			return fmt.Errorf("cannot tell who owns %s: %w", path, err)
		}
		owner, _, err := descriptor.Owner()
		if err != nil || owner == nil || !slices.Contains([]string{user, administrators, localSystem}, owner.String()) {
			return fmt.Errorf("%s belongs to another user", path)
		}
	}
	return nil
}

// serviceDisabled reads the registry, which unlike a service is open to every user.
func serviceDisabled(name string) (bool, error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Services\`+name, registry.QUERY_VALUE)
	if err != nil {
		return false, err
	}
	defer key.Close()
	start, _, err := key.GetIntegerValue("Start")
	return start == windows.SERVICE_DISABLED, err
}

func userSID() (string, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	return user.User.Sid.String(), nil
}

func tokenGroups() ([]group, error) {
	all, err := windows.GetCurrentProcessToken().GetTokenGroups()
	if err != nil {
		return nil, err
	}
	var groups []group
	for _, g := range all.AllGroups() {
		groups = append(groups, group{g.Sid.String(), g.Attributes})
	}
	return groups, nil
}
