package rootfs

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/box"
)

// nameless is what a user or group is called that has no name on the host.
const nameless = "berth"

// names returns the files of /etc by which programs look up their user and their host.
func names(spec box.Spec, mapped bool) map[string]string {
	uid, gid := os.Getuid(), os.Getgid()
	user, group := nameless, nameless
	if !mapped {
		user, group = nameOf("/etc/passwd", uid), nameOf("/etc/group", gid)
	}
	files := map[string]string{
		// The first entry for an id counts. All that is not the user's shows as nobody's.
		"passwd": fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\nroot:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", user, uid, gid, spec.Home),
		"group":  fmt.Sprintf("%s:x:%d:\nroot:x:0:\nnogroup:x:65534:\n", group, gid),
		"hosts":  "127.0.0.1 localhost\n::1 localhost\n127.0.1.1 " + spec.Name + "\n",
	}
	if spec.HostNet {
		hosts, _ := os.ReadFile("/etc/hosts")
		files["hosts"] += string(hosts)
		if text, err := os.ReadFile("/etc/resolv.conf"); err == nil { // often a link into /run, which is not shown
			files["resolv.conf"] = string(text)
		}
	}
	return files
}

func nameOf(file string, id int) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == strconv.Itoa(id) {
			return fields[0]
		}
	}
	return nameless
}
