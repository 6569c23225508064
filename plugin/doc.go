// Package plugin is the Paperclip plugin protocol, and an SDK for writing its
// workers in Go.
//
// A plugin is a [Manifest] and a program, the worker, that exchanges JSON-RPC
// lines with its host on standard input and output. To write one, register
// handlers on a [Worker] and call [Worker.Run]. To host one, use a [Conn].
//
// Each method is a value that carries its name and types: a [WorkerMethod] is
// served by the worker, and a [HostMethod] by the host. In those types:
//
//   - A field that is always present but may be null is a pointer.
//   - An optional field is left out when it is zero. It is a pointer only if zero
//     and absent mean different things.
//   - An [Object], [Strings] or [List] is never sent as null.
//   - A value of any shape is a [encoding/json.RawMessage]; [JSON] makes one.
//   - A time is a string in RFC 3339 form.
//
// # Starting
//
// `berth plugin new DIR` writes a plugin with one tool. With `--sdk DIR` its go.mod uses a checkout
// of berth in place of the published module. A manifest must declare each tool and job that the
// worker registers, and the capability of each host method that it calls. docs/plugins.md covers
// installing, and docs/limits.md has the limits.
//
// # Handlers
//
//	register with                        serves
//	-----------------------------------  ---------------------------------------------------------------
//	w.Tool, w.Job, w.Webhook, w.Route,   one key of that kind
//	w.Data, w.Action
//	w.Event                              a name or prefix.*, subscribed to during initialize. A failure
//	                                     is logged, and the event counts as handled
//	w.Setup                              runs inside initialize; may call the host and register handlers
//	plugin.Handle(&w, plugin.Health, f)  any of the 39 methods. health, shutdown and configChanged work
//	                                     without one
//
// These rules hold for all of them:
//
//   - Calls run concurrently. Changes of config take turns, as do writes to one duplex channel or
//     login terminal.
//   - `plugin.AfterReply(ctx, f)` runs `f` once the call's answer is on its way, so that a
//     channel's data can follow its id.
//   - An error or a panic fails its call with -32002. `plugin.Errorf` chooses another code.
//   - A second company's different config is refused with -32006, unless `w.MultiCompanyConfig` is
//     set.
//   - `Run` returns after `shutdown`, EOF or SIGTERM, having run the `plugin.Shutdown` handler
//     once.
//   - Once `Run` has started, whatever the program or its children print goes to standard error.
//
// # Calling the host
//
// `plugin.StateGet.Call(ctx, host, params)` is typed; `host.Call(ctx, "issues.list", params,
// &result)` reaches any method. Pass on the handler's `ctx`: it carries the invocation, which tells
// the host whose company the call is for. Work that outlives a handler uses `host.Context()`, and
// names its company itself.
//
// `plugin.CodeOf(err)` gives a refusal's code. `Log` and the `Streams` methods are notifications,
// so their refusals go unseen. `plugin.JSON(v)` fills a field that takes any value.
//
// # Testing and hosting
//
// `w.Serve` runs a worker on any stream, and `plugin.NewConn` is the host's end; the package's
// example joins them with `net.Pipe`. A host's call returns only after the notifications that
// preceded its answer were handled. Lines that are not JSON-RPC go to `ConnOptions.Noise`,
// unanswered.
package plugin
