// Package archive packs and extracts tar archives.
//
// An archive is untrusted. It is extracted whole or not at all, changes
// nothing outside its folder, and makes no device and nothing set-uid.
// Packing follows no link unless it is told how, and reads only regular files.
//
// Extraction reads plain or gzip archives, as GNU tar, bsdtar and git archive write
// them. It keeps modes, times, links of both kinds, FIFOs, holes and names that are
// not UTF-8, and drops owners, attributes and ACLs. A name that exists is replaced,
// never written through. Folders are merged, and a link to a folder within the
// target stays and is followed. It refuses a file in place of a folder that is not
// empty, "..", an absolute name unless the target is /, a path through a link that
// leads out, and data after the end marker.
//
// New files wait under names that start with .berth-part- until the archive has
// ended well, so old and new take up room together. Those stay only if the process
// is killed or the machine crashes, and may then be deleted. Nothing is synced to
// disk. Packing stores holes as zeros.
package archive
