// Package dropin holds only tests. They play OpenShrimp's host against the
// built images, in a real guest.
//
// That host speaks over Hyper-V sockets, which QEMU does not have. So a bridge
// in the guest, testdata/bridge, dials and listens on vsock loopback for it.
package dropin
