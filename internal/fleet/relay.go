package fleet

// A call that names a session as NAME@NODE is made on that node, with its streams joined to the caller's.

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// relayed are the families of methods that act on the session that they name. Mail has its own way.
var relayed = []string{"session.", "agent.", "worktree.", "events."}

// streams says where in a method's result the ids of its streams are; "" is the result itself.
var streams = map[string][]string{
	api.SessionAttach.Name: {"stdout", "stderr"},
	api.SessionLogs.Name:   {""},
	api.WorktreeDiff.Name:  {""},
}

// An object is JSON that passes through with only some members changed, so either side may be the newer berth.
type object map[string]json.RawMessage

func get[T any](o object, key string) (v T) {
	_ = json.Unmarshal(o[key], &v) // what is absent or of another type is zero
	return v
}

func (o object) set(key string, v any) { o[key], _ = json.Marshal(v) } // it is plain data

// address takes the node out of a call's parameters, and returns it.
func address(method string, p object) (node string, err error) {
	switch method {
	case api.SessionRun.Name:
		node = get[string](p, "node")
		delete(p, "node")
	case api.SessionPreviews.Name:
		targets := get[[]api.PreviewTarget](p, "sessions")
		for i := range targets {
			session, at := api.SplitNode(targets[i].Session)
			if i > 0 && at != node {
				return "", wire.Errorf(wire.CodeInvalidArgument, "one call previews the sessions of one node; make a call for each")
			}
			targets[i].Session, node = session, at
		}
		p.set("sessions", targets)
	default:
		var session string
		session, node = api.SplitNode(get[string](p, "session"))
		p.set("session", session)
	}
	return node, nil
}

func (s *Service) route(ctx context.Context, caller dispatch.Caller, req *wire.Request) (result any, routed bool, err error) {
	var p object
	if req.Method != api.SessionRun.Name && !bytes.Contains(req.Params, []byte("@")) && !bytes.Contains(req.Params, []byte(`\u0040`)) ||
		!slices.ContainsFunc(relayed, func(family string) bool { return strings.HasPrefix(req.Method, family) }) ||
		json.Unmarshal(req.Params, &p) != nil || p == nil {
		return nil, false, nil
	}
	node, err := address(req.Method, p)
	if _, other := s.record(node); node == "" {
		return nil, err != nil, err
	} else if !other && node == s.Self() {
		req.Params, err = json.Marshal(p)
		return nil, err != nil, err
	}
	if caller.Sandbox != "" || caller.Member != nil || caller.Node != "" || !caller.May(api.PermAdmin) {
		return nil, true, wire.Errorf(api.CodeForbidden, "only the owner of this machine reaches the sessions of its nodes")
	}
	result, err = s.relay(ctx, node, req, p)
	return result, true, err
}

func (s *Service) relay(ctx context.Context, node string, req *wire.Request, p object) (_ any, err error) {
	delete(p, "inherit") // these are of this machine
	delete(p, "sshAuthSock")
	if req.Peer != nil && req.Method == api.SessionAck.Name && req.Member("id") == nil {
		if peer := s.connected(node); peer != nil { // notifications take turns, so this one waits for no answer
			err = peer.NotifyContext(ctx, req.Method, p)
		}
		return nil, err
	}
	in := req.Peer.Inbound(get[uint32](p, "input"))
	if in == nil && get[*uint32](p, "input") != nil {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "there is no open stream to take input from")
	}
	defer func() {
		if err != nil && in != nil {
			in.Close()
		}
	}()
	peer, err := s.Peer(ctx, node)
	if err != nil {
		return nil, err
	}
	if in != nil {
		to, err := peer.Open(nil)
		if err != nil {
			return nil, err
		}
		p.set("input", to.ID())
		s.work.Go(func() { _ = transfer.Splice(to, in) }) // both streams are told of a failure
	}
	if req.Method == api.SessionAttach.Name || req.Method == api.SessionLogs.Name || get[bool](p, "stream") {
		ctx = context.WithoutCancel(ctx) // only the result tells which streams to end
	}
	var result json.RawMessage
	if err := peer.Call(ctx, req.Method, p, &result, wire.WithIdempotencyKey(req.IdempotencyKey)); wire.CodeOf(err) == api.CodeNotFound {
		return nil, wire.Errorf(api.CodeNotFound, "on %s: %v", node, err)
	} else if err != nil {
		return nil, err
	}

	if req.Method == api.SessionPreviews.Name {
		var previews []api.Preview
		err := json.Unmarshal(result, &previews)
		for i := range previews {
			previews[i].Session = api.AtNode(previews[i].Session, node)
		}
		return previews, err
	}
	var o object
	if json.Unmarshal(result, &o) != nil || o == nil {
		return result, nil
	}
	delete(o, "socket") // a path of that machine must never be dialled on this one
	if isSession(req.Method) {
		o.set("node", node)
	} else if session := get[object](o, "session"); session != nil {
		session.set("node", node)
		o.set("session", session)
	}
	for _, key := range streams[req.Method] {
		var failed error
		if key == "" {
			failed = s.join(req.Peer, peer, o)
		} else if output := get[object](o, key); output != nil {
			failed = s.join(req.Peer, peer, output)
			o.set(key, output)
		}
		if failed != nil {
			err = failed
		}
	}
	return o, err
}

func isSession(method string) bool {
	return slices.ContainsFunc(api.Methods(), func(m api.Spec) bool { return m.Name == method && m.Result == reflect.TypeFor[api.Session]() })
}

// join passes the stream that o names on to the caller, and names that one in its place.
func (s *Service) join(caller, peer *wire.Peer, o object) error {
	id := get[uint32](o, "stream")
	from := peer.Inbound(id)
	if id == 0 {
		return nil
	} else if from == nil {
		return wire.Errorf(wire.CodeClosed, "the node's stream is gone")
	}
	to, err := caller.Open(nil)
	if err != nil {
		from.Close()
		return err
	}
	o.set("stream", to.ID())
	s.work.Go(func() { _ = transfer.Splice(to, from) }) // both streams are told of a failure
	return nil
}
