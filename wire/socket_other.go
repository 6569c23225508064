//go:build !unix

package wire

import "io"

func directReader(conn io.ReadWriter) io.Reader { return conn }

func directWriter(io.Writer) func([]byte) int { return nil }

func awaitHangUp(io.Writer) bool { return false }
