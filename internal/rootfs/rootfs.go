// Package rootfs puts together the files that a sandbox sees.
//
// Open takes hold of the host's parts as detached mounts, and Enter makes a
// root of them. They are apart because only root, outside, can make an
// idmapped mount, and anyone else can make mounts only inside.
//
// The sandbox may have written its layer and its writable mounts in an earlier
// run. No link that it left leads to the host, or moves a mount from the one
// that it covers a part of.
package rootfs
