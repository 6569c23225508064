package pluginhost

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnOfferWaitsAnHour(t *testing.T) {
	for wait, kept := range map[time.Duration]bool{time.Hour - 1: true, time.Hour + 1: false} {
		synctest.Test(t, func(t *testing.T) {
			g := newCoreRig(t, nil)
			in, o := &installer{Service: g.Service, offers: map[string]*offer{}}, &offer{scratch: t.TempDir()}
			id, err := in.keep(o, nil)
			g.ok(id, err)
			time.Sleep(wait)
			g.equal(in.take(id) == o, kept)
			in.keeping.Wait()
			_, err = os.Stat(o.scratch)
			g.equal(err == nil, kept)
		})
	}
}
