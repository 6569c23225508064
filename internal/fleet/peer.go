package fleet

// One connection to each node, which every caller here shares.

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// Peer returns the connection to a node, and dials if there is none. It is
// shared, so the caller does not close it. It serves nothing to the node.
func (s *Service) Peer(ctx context.Context, name string) (*wire.Peer, error) {
	if peer := s.connected(name); peer != nil {
		return peer, nil
	}
	// Callers queue behind a dial, and each gives up in the time that one takes.
	soon, cancel := context.WithTimeout(ctx, dialWait)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	peer, err := s.dial(soon, name)
	if err != nil && ctx.Err() == nil && soon.Err() != nil {
		err = wire.Errorf(api.CodeOffline, "node %s does not answer", name)
	}
	return peer, err
}

func (s *Service) connected(name string) *wire.Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if peer := s.peers[name]; peer != nil && peer.Err() == nil {
		return peer
	}
	return nil
}

func (s *Service) dial(ctx context.Context, name string) (*wire.Peer, error) {
	release, err := s.dialing.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	defer release()
	if peer := s.connected(name); peer != nil {
		return peer, nil
	}
	n, err := s.Node(name)
	if err != nil {
		return nil, err
	}
	dial := s.dialers[n.Via]
	if dial == nil {
		return nil, wire.Errorf(api.CodeOffline, "node %s is reached by %s, which this berth lacks", name, n.Via)
	}
	peer, err := dial(ctx, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now, known := s.nodes[name]
	s.peers[name] = peer
	s.work.Go(func() {
		if known && now.URL == n.URL { // or it was removed meanwhile
			select {
			case <-peer.Done():
			case <-s.ctx.Done():
			}
		}
		peer.Close()
		peer.Wait()
	})
	return peer, nil
}

func (s *Service) hangUp(name string) {
	s.mu.Lock()
	peer := s.peers[name]
	delete(s.peers, name)
	s.mu.Unlock()
	if peer != nil {
		peer.Close()
	}
}
