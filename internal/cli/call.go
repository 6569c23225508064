package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

// maxParams is as much as a message can carry.
const maxParams = 16 << 20

func (a *app) callCommand() *cobra.Command {
	var list bool
	cmd := a.changing("call [METHOD] [JSON]", "Call an API method, and print its result", func(ctx context.Context, args []string) error {
		if list {
			return a.listMethods()
		} else if len(args) == 0 {
			return usage("METHOD is missing; berth call --list names them all")
		}
		text, err := textArgument(append(args, "{}")[1], maxParams)
		if err != nil {
			return err
		}
		params := map[string]json.RawMessage{}
		if err := json.Unmarshal(text, &params); err != nil || params == nil {
			return usage("the parameters must be one JSON object, like '{\"session\":\"api\"}'")
		}
		if a.op != "" {
			params["operationId"], _ = json.Marshal(a.op)
		}
		var result json.RawMessage
		if err := a.client.Call(ctx, args[0], params, &result); err != nil {
			return err
		}
		return writeJSON(os.Stdout, result)
	})
	cmd.Flags().BoolVar(&list, "list", false, "list the methods")
	return cmd
}

func (a *app) listMethods() error {
	var list []map[string]string
	t := newTable("METHOD", "DOES")
	for _, m := range api.Methods() {
		list = append(list, map[string]string{"name": m.Name, "doc": m.Doc})
		t.add(m.Name, m.Doc)
	}
	return a.print(list, t.String)
}
