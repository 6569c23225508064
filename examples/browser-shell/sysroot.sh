#!/bin/sh
# Prints a tar archive of a small system: a static busybox, with a link for each of its commands.
set -eu
busybox=$(command -v busybox) || { echo "sysroot.sh: install a static busybox, such as Debian's busybox-static" >&2; exit 1; }
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
mkdir -p "$root/usr/bin" "$root/root"
ln -s usr/bin "$root/bin"
cp "$busybox" "$root/usr/bin/busybox"
for name in $("$busybox" --list); do
	[ "$name" = busybox ] || ln -s busybox "$root/usr/bin/$name"
done
tar -C "$root" -cf - .
