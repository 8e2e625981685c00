// Package protocol is what the host and the guest agent say to each other:
// the boot parameters, and the messages on the link's streams.
package protocol

// Version is the protocol that this build speaks. Both ends name theirs when
// the link opens.
const Version = 1

// The kernel argument that tells the agent how to reach our runtime, in the
// form LinkParameter=LinkSerial.
const (
	LinkParameter = "hatchery.link"
	// LinkSerial is the virtio-serial port named SerialPort.
	LinkSerial = "serial"
	// LinkVsock is a connection to VsockPort on the host (CID 2).
	LinkVsock = "vsock"
	// LinkLoopback is LinkVsock to the guest itself (CID 1), where a test relays it.
	LinkLoopback = "loopback"

	SerialPort = "hatchery.link"
	VsockPort  = 0x4843
)

// Paths inside the initramfs.
const (
	// AgentMarker is the first regular file of an initrd that has our agent.
	// It holds [Version] in decimal, and a newline.
	AgentMarker = "etc/hatchery-protocol"
	// SecretFile holds the secret of this boot. The runtime appends it.
	SecretFile = "hatchery.secret"
	// ModuleDir/RELEASE holds the uncompressed modules of the kernel of that
	// release, and a ModuleList for each group of them.
	ModuleDir = "modules"
)

// A ModuleList is the name of a file that lists modules, one file name a
// line, each after those that it depends on. Lists may overlap.
type ModuleList string

// The groups of modules.
const (
	// ModulesCommon serves every boot: disks, filesystems, 9P and veth.
	ModulesCommon ModuleList = "common.list"
	// ModulesVirtio drives QEMU's devices.
	ModulesVirtio ModuleList = "virtio.list"
	// ModulesHyperV drives Hyper-V's disks and sockets.
	ModulesHyperV ModuleList = "hyperv.list"
	// ModulesLoopback lets the guest reach itself over vsock.
	ModulesLoopback ModuleList = "loopback.list"
)
