package natslink

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/wire"
)

// Setup gives the running servers of the fleet in dir the streams that its nodes
// lack, and deletes what removed nodes had. It keeps trying for as long as wait,
// since a new cluster must elect a leader first.
func Setup(ctx context.Context, dir string, wait time.Duration) (Plan, error) {
	p, err := readPlan(dir)
	admin, failed := os.ReadFile(filepath.Join(dir, adminFile))
	if err = errors.Join(err, failed); errors.Is(err, fs.ErrNotExist) {
		return p, invalid("%s lacks %s or %s; name the folder that berth fleet init wrote", dir, planFile, adminFile)
	} else if err != nil {
		return p, err
	}
	for end := time.Now().Add(wait); ; {
		err := p.setUp(ctx, string(admin))
		if code := wire.CodeOf(err); err == nil || code == api.CodeForbidden || code == wire.CodeInvalidArgument {
			return p, err
		} else if time.Now().After(end) || !nap.For(ctx, 100*time.Millisecond) {
			return p, wire.Errorf(api.CodeOffline, "%v; start each server first, with nats-server -c nats.conf in its folder", err)
		}
	}
}

func (p Plan) setUp(ctx context.Context, admin string) error {
	conn, err := Connect(p.URL(), "", admin)
	if err != nil {
		return err
	}
	defer conn.Close()
	j := jet{Conn: conn}
	if err := j.create(ctx, streams(len(p.Servers), p.Names()...)); err != nil {
		return err
	}
	known, err := j.nodes(ctx)
	for _, node := range known {
		if p.Nodes[node] != "" {
			continue
		}
		if _, failed := j.put(ctx, streamAPI("DELETE", mailStream(node)), nil, nil); !refused(failed, noStream) {
			err = errors.Join(err, failed)
		}
		for _, bucket := range []string{directoryBucket, presenceBucket} {
			_, failed := j.put(ctx, key(bucket, node), deletion(), nil)
			err = errors.Join(err, failed)
		}
	}
	return err
}
