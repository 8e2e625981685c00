package builder

import "github.com/hatchery/hatchery/builder/tree"

// packageDebris is what packages' scripts make that is temporary, random, or a
// secret that must not be shared by every copy of an image.
var packageDebris = []string{
	"/etc/ssh/ssh_host_*_key", "/etc/ssh/ssh_host_*_key.pub",
	"/etc/ssl/certs/ssl-cert-snakeoil.pem", "/etc/ssl/private/ssl-cert-snakeoil.key",
	"/var/lib/dbus/machine-id",
	"/var/lib/systemd/random-seed",
	"/run/lock/*", "/tmp/*", "/var/tmp/*",
}

// toolDebris is the logs, backups and caches that the system's tools write
// whoever runs them. They hold times and inode numbers.
var toolDebris = []string{
	"/etc/.pwd.lock", "/etc/group-", "/etc/gshadow-", "/etc/passwd-", "/etc/shadow-", "/etc/subgid-", "/etc/subuid-",
	"/var/cache/apt/*.bin",
	"/var/cache/debconf/*-old",
	"/var/cache/ldconfig/aux-cache",
	"/var/cache/man/index.db", "/var/cache/man/*/index.db",
	"/var/lib/dpkg/*-old",
	"/var/log/alternatives.log", "/var/log/apt/*", "/var/log/dpkg.log", "/var/log/fontconfig.log",
}

// identityScript finishes what removing [packageDebris] began. A machine id
// that a package has made is emptied, which asks for a new one at boot.
func identityScript(before *tree.Tree) string {
	script := `cd /etc
[ ! -d ssl/certs ] || find ssl/certs -xtype l -lname ssl-cert-snakeoil.pem -delete
`
	if id, _ := before.ReadFile("/etc/machine-id"); len(id) == 0 {
		script += "[ ! -s machine-id ] || : > machine-id\n"
	}
	return script
}
