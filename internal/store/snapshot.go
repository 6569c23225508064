package store

import (
	"context"
	"errors"
	"net/url"

	"modernc.org/sqlite"
)

// Snapshot copies the database at path, as it is at one moment, to the new file
// to. A daemon may be using it, and is not held up.
func Snapshot(ctx context.Context, path, to string) error {
	db := readOnly(path)
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return explain(path, err)
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		backup, err := raw.(interface {
			NewBackup(string) (*sqlite.Backup, error)
		}).NewBackup((&url.URL{Scheme: "file", Path: to}).String())
		if err != nil {
			return err
		}
		_, err = backup.Step(-1) // all in one step, which is one transaction
		return errors.Join(err, backup.Finish())
	})
	if errors.Is(explain(path, err), errDamaged) {
		return explain(path, err)
	}
	return explain(to, err)
}
