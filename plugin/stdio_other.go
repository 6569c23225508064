//go:build !unix

package plugin

import "os"

// takeStdio redirects only what is printed through os.Stdout from now on.
func takeStdio() (in, out *os.File, err error) {
	out, os.Stdout = os.Stdout, os.Stderr
	return os.Stdin, out, nil
}
