// Package plugin is the Paperclip plugin protocol, and an SDK for writing its
// workers in Go.
//
// A plugin is a [Manifest] and a program, the worker, that exchanges JSON-RPC
// lines with its host on standard input and output. To write one, register
// handlers on a [Worker] and call [Worker.Run]. To host one, use a [Conn].
// docs/plugin-sdk.md is the guide.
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
package plugin
