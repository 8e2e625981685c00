package main

import (
	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/initrd"
)

func init() {
	root.AddCommand(bootCommand(initrd.BuildKernel, &cobra.Command{
		Use:   "kernel",
		Short: "Take the kernel and a guest's modules from Debian's package",
		Long: `Kernel writes kernel, modules.img and kernel.lock.json. The modules are those
that a guest needs on QEMU and Hyper-V, in a cpio archive that the runtime
appends to the initrd.`,
		Example: `  imgbuild kernel
  imgbuild kernel --lock release/kernel.lock.json --out again`,
	}))
}
