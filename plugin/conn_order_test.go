package plugin_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/plugin"
)

func TestACallReturnsAfterTheSubscriptionsThatPrecededItsAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, worker := net.Pipe()
		var subscribed atomic.Bool
		conn := plugin.NewConn(host, plugin.ConnOptions{Handler: func(context.Context, *plugin.Request) (any, error) {
			time.Sleep(time.Second)
			subscribed.Store(true)
			return nil, nil
		}})
		defer conn.Wait()
		defer conn.Close()
		go func() {
			for lines := bufio.NewScanner(worker); lines.Scan(); {
				var call struct {
					ID     json.RawMessage
					Method string
				}
				if json.Unmarshal(lines.Bytes(), &call) == nil && call.Method != "" {
					fmt.Fprintln(worker, `{"jsonrpc":"2.0","id":1,"method":"events.subscribe","params":{}}`)
					fmt.Fprintf(worker, `{"jsonrpc":"2.0","id":%s,"result":null}`+"\n", call.ID)
				}
			}
		}()
		if err := conn.Call(t.Context(), nil, "initialize", nil, nil); err != nil || !subscribed.Load() {
			t.Fatal(err, subscribed.Load())
		}
	})
}
