package transfer

import (
	"io"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// InlinePatch returns what write writes, for a reply. Beyond api.MaxPatch bytes
// it fails, and names command as a way to get the whole.
func InlinePatch(command string, write func(io.Writer) error) ([]byte, error) {
	var p patch
	err := write(&p)
	if p.full {
		return nil, wire.Errorf(wire.CodeLimit, "the patch has more than the limit of %d bytes; ask for a stream or for stat, or use %s", api.MaxPatch, command)
	}
	return p.text, err
}

type patch struct {
	text []byte
	full bool
}

func (p *patch) Write(data []byte) (int, error) {
	if p.full = p.full || len(p.text)+len(data) > api.MaxPatch; p.full {
		return 0, io.ErrShortWrite
	}
	p.text = append(p.text, data...)
	return len(data), nil
}
