package hcs

// These are the parts of the HCS schema, version 2, that a document needs.
// The names of the fields are its JSON keys.
type (
	computeSystem struct {
		SchemaVersion                     version
		Owner                             string
		ShouldTerminateOnLastHandleClosed bool
		VirtualMachine                    virtualMachine
	}
	version struct{ Major, Minor int }

	virtualMachine struct {
		StopOnReset     bool
		Chipset         chipset
		ComputeTopology topology
		Devices         devices
	}

	chipset struct {
		UseUtc            bool
		LinuxKernelDirect linuxKernelDirect
	}
	linuxKernelDirect struct{ KernelFilePath, InitRdPath, KernelCmdLine string }

	topology struct {
		Memory    memory
		Processor processor
	}
	memory struct {
		SizeInMB int
		// AllowOvercommit backs the memory with the page file.
		AllowOvercommit bool
		// EnableDeferredCommit charges the host for a page only once it is used.
		EnableDeferredCommit bool
		// EnableColdDiscardHint lets the guest give pages back.
		EnableColdDiscardHint bool
	}
	processor struct{ Count int }

	devices struct {
		Scsi     map[string]scsi
		ComPorts map[string]comPort
		HvSocket hvSocket
	}
	scsi       struct{ Attachments map[string]attachment }
	attachment struct {
		Type, Path string
		ReadOnly   bool
		// Without these, Windows refuses a file that NTFS stores specially.
		SupportCompressedVolumes, AlwaysAllowSparseFiles bool
	}
	comPort        struct{ NamedPipe string }
	hvSocket       struct{ HvSocketConfig hvSocketConfig }
	hvSocketConfig struct{ DefaultBindSecurityDescriptor, DefaultConnectSecurityDescriptor string }
)
