package courier

// Only one end of an ssh link can dial. That end is the host's guest: it brings
// its packets with mail.carry, and waits for the host's with mail.collect.

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const viaGuest = "guest"

// asGuest is how this home introduces itself to a host. Each name for the host is a link of its own.
func (s *Service) asGuest(host string) api.Guest {
	return api.Guest{ID: s.home + "/" + host, Name: s.Nodes.Self()}
}

// online returns the connection to a host, and leaves dialling one that is away to the nodes.
func (s *Service) online(ctx context.Context, host string) (*wire.Peer, error) {
	if n, _ := s.Nodes.Node(host); n.Via != api.ViaSSH || n.State != api.NodeOnline {
		return nil, wire.Errorf(api.CodeOffline, "host %s is offline", host)
	}
	return s.Nodes.Peer(ctx, host)
}

type toHosts struct{ *Service }

func (s toHosts) Carry(ctx context.Context, host string, packet []byte) error {
	peer, err := s.online(ctx, host)
	if err != nil {
		return err
	}
	return peer.Call(ctx, api.MailCarry.Name, api.CarryParams{Guest: s.asGuest(host), Packet: packet}, nil)
}

// visitHosts has one goroutine collect from each host that is online.
func (s *Service) visitHosts() {
	var visiting sync.Map
	for {
		changed := s.Nodes.Changed.Next()
		for _, host := range s.Nodes.Online(api.ViaSSH) {
			if _, already := visiting.LoadOrStore(host, true); !already {
				s.work.Go(func() {
					s.visit(host)
					visiting.Delete(host)
					s.Nodes.Changed.Ring() // it may be back by now
				})
			}
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
			return
		}
	}
}

// visit collects a host's packets until it is offline.
func (s *Service) visit(host string) {
	for wait := s.Patience; s.ctx.Err() == nil; {
		changed := s.Nodes.Changed.Next()
		if n, _ := s.Nodes.Node(host); n.Via != api.ViaSSH || n.State != api.NodeOnline {
			return
		}
		var got api.Collected
		peer, err := s.online(s.ctx, host)
		if err == nil {
			err = peer.Call(s.ctx, api.MailCollect.Name, s.asGuest(host), &got)
		}
		if err == nil && s.Deliver(api.ViaSSH, host, got.Packet) == nil {
			wait = s.Patience
			continue
		}
		select {
		case <-time.After(wait):
			wait = min(2*wait, slowest*s.Patience)
		case <-changed:
		case <-s.ctx.Done():
		}
	}
}

type toGuests struct{ *Service }

func (s toGuests) Carry(ctx context.Context, guest string, packet []byte) error {
	select {
	case s.link(guest).handover <- packet:
		return nil
	case <-ctx.Done():
		return wire.Errorf(api.CodeOffline, "%s has not come for its mail", guest)
	}
}

// Bind puts the methods for guests in the table.
func (s *Service) Bind(t *dispatch.Table) {
	dispatch.Bind(t, api.MailCarry, func(ctx context.Context, p api.CarryParams) (api.Empty, error) {
		l, err := s.admit(ctx, p.Guest)
		if err == nil {
			err = s.take(l, p.Packet)
		}
		return api.Empty{}, err
	})
	dispatch.Bind(t, api.MailCollect, func(ctx context.Context, g api.Guest) (api.Collected, error) {
		l, err := s.admit(ctx, g)
		if err != nil {
			return api.Collected{}, err
		}
		l.tell(func() { l.heard = true })
		select {
		case packet := <-l.handover:
			return api.Collected{Packet: packet}, nil
		case <-l.gone:
			return api.Collected{}, wire.Errorf(api.CodeNameTaken, "a node has taken the name %s; call again for another", l.node)
		case <-ctx.Done():
			return api.Collected{}, ctx.Err()
		}
	})
}

// IsGuest reports whether a name is that of a machine which has this one as its host.
func (s *Service) IsGuest(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.links[name] != nil && s.links[name].guest != ""
}

// admit returns a guest's link. A new guest gets the name that it asks for, or if that is taken, the name with a number.
func (s *Service) admit(ctx context.Context, g api.Guest) (*link, error) {
	if caller := dispatch.From(ctx).Caller; caller.ID != api.Owner || caller.Node != "" {
		return nil, wire.Errorf(api.CodeForbidden, "only a daemon that logs in as the owner carries mail; use berth host add")
	}
	s.admitting.Lock()
	defer s.admitting.Unlock()
	taken, guests := map[string]bool{s.Nodes.Self(): true}, 0
	s.mu.Lock()
	for name, l := range s.links {
		if l.guest == g.ID {
			s.mu.Unlock()
			return l, nil
		} else if taken[name] = true; l.guest != "" {
			guests++
		}
	}
	s.mu.Unlock()
	if guests >= api.MaxGuests {
		return nil, wire.Errorf(wire.CodeLimit, "%d machines have had this one as their host, which is the limit for mail; use berth fleet", guests)
	}
	l := &link{node: g.Name, guest: g.ID, ends: ends{epoch: rand.Text()}}
	for i := 2; ; i++ {
		if _, err := s.Nodes.Node(l.node); err != nil && !taken[l.node] {
			break
		}
		l.node = fmt.Sprintf("%.*s-%d", api.MaxName-8, g.Name, i)
	}
	return l, s.db.Write(func(tx *store.Tx) error {
		tx.After(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.open(l)
		})
		return l.save(tx, l.ends)
	})
}
