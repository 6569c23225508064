// Package web is the daemon's HTTP door: the console's files, and the table's
// methods over WebSocket, POST and server-sent events. It is shut until asked
// for, and then comes back with every daemon until it is stopped.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"reflect"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is what is remembered of the listener.
var Schema = store.Schema{Name: "web", Steps: []string{`
	CREATE TABLE web (value TEXT NOT NULL);
	INSERT INTO web VALUES ('{}');
`}}

// retryEvery paces the attempts at an address that is taken, or whose network is not up yet.
const retryEvery = 2 * time.Second

// A memory outlives the daemon.
type memory struct {
	// Settings is nil while HTTP is off. Its address has the port that was bound.
	Settings *api.WebSettings `json:"settings"`
	// Port is the last one that was used on loopback.
	Port string `json:"port"`
}

// A Service starts and stops the listener.
type Service struct {
	db      *store.DB
	table   *dispatch.Table
	keys    *access.Keyring
	members Members
	memory  *store.Cell[memory]
	work    sync.WaitGroup

	mu      sync.Mutex
	current *server // nil unless it listens
	failure error   // why the remembered listener did not come back
	retry   *time.Timer
	closed  bool
}

// New returns the service, which does not listen yet.
func New(db *store.DB, table *dispatch.Table) (*Service, error) {
	keys, err := access.Open(db)
	if err != nil {
		return nil, err
	}
	cell, err := store.OpenCell(db, "web", memory{})
	if err != nil {
		return nil, err
	}
	s := &Service{db: db, table: table, keys: keys, memory: cell}
	dispatch.Bind(table, api.WebStart, s.start)
	dispatch.Bind(table, api.WebStatus, s.status)
	dispatch.Bind(table, api.WebStop, s.stop)
	dispatch.Bind(table, api.WebRevoke, keys.Revoke)
	return s, nil
}

// SetMembers lets the companies' members in. Call it before Resume.
func (s *Service) SetMembers(members Members) { s.members, s.keys.Members = members, members }

// Origin returns where users are sent, or "" while nothing listens.
func (s *Service) Origin() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return ""
	}
	return s.current.site.origin()
}

// Resume listens as the last daemon did. Call it once the table is complete.
func (s *Service) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resume()
}

func (s *Service) resume() {
	if settings := s.memory.Load().Settings; settings != nil {
		first := s.failure == nil
		if s.current, s.failure = s.listen(*settings); s.failure == nil {
			return
		} else if first {
			slog.Warn("the daemon cannot serve HTTP again, and keeps trying", "error", s.failure)
		}
		if s.retry == nil {
			s.retry = time.AfterFunc(retryEvery, s.tryAgain)
		}
		s.retry.Reset(retryEvery)
	}
}

func (s *Service) tryAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil { // else it was stopped or replaced meanwhile
		s.resume()
	}
}

// Close ends every connection, and waits for their calls.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	s.shut()
	s.mu.Unlock()
	s.work.Wait()
}

// shut frees the port. It does not wait for calls, since it may run in one.
func (s *Service) shut() {
	if s.current != nil {
		s.current.shut()
	}
	s.current, s.failure = nil, nil
}

func (s *Service) start(_ context.Context, p api.WebStartParams) (link api.WebLink, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return link, wire.Errorf(api.CodeUnavailable, "the daemon is stopping")
	}
	if err := s.apply(p.WebSettings); err != nil {
		return link, err
	}
	subject := dispatch.Owner.ID // only the owner, and sessions that run as the owner, have the permission
	secret, made, err := s.keys.Issue(api.CredentialLink, subject)
	if err != nil {
		return link, err
	}
	origin := s.current.site.origin()
	link = api.WebLink{URL: origin + "/signin?code=" + secret, Origin: origin, ExpiresAt: *made.ExpiresAt, Console: hasConsole()}
	if p.Token {
		link.Token, _, err = s.keys.Issue(api.CredentialToken, subject)
	}
	return link, err
}

// apply makes the listener follow settings. If it cannot, the one before goes on.
func (s *Service) apply(settings api.WebSettings) error {
	known := s.memory.Load()
	bare := reflect.ValueOf(settings).IsZero()
	if bare && known.Settings != nil {
		settings = *known.Settings
	}
	settings, err := tidy(settings)
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(settings.Listen)
	anyPort := port == "0" || bare && isLoopback(host) && len(settings.Public) == 0
	if port == "0" && known.Port != "" {
		settings.Listen = net.JoinHostPort(host, known.Port)
	}
	if s.current != nil && reflect.DeepEqual(settings, s.current.site.WebSettings) {
		return nil
	}

	next, err := s.listen(settings)
	if errors.Is(err, syscall.EADDRINUSE) && s.current != nil && s.current.site.sharesPort(settings.Listen) {
		s.shut()
		next, err = s.listen(settings)
	}
	if errors.Is(err, syscall.EADDRINUSE) && anyPort {
		settings.Listen = net.JoinHostPort(host, "0")
		next, err = s.listen(settings)
	}
	if err == nil {
		if known.Settings = &next.site.WebSettings; isLoopback(host) {
			known.Port = next.site.port
		}
		if err = s.remember(known); err != nil {
			next.shut()
		}
	}
	if err != nil {
		if s.current == nil {
			s.resume()
		}
		return err
	}
	s.shut()
	s.current = next
	return nil
}

func (s *Service) remember(m memory) error {
	return s.db.Write(func(tx *store.Tx) error {
		s.memory.Set(tx, m)
		return nil
	})
}

func (s *Service) status(context.Context, api.Empty) (api.Web, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.describe(), nil
}

func (s *Service) describe() api.Web {
	status := api.Web{Running: s.current != nil, Console: hasConsole(), Credentials: s.keys.List()}
	if settings := s.memory.Load().Settings; settings != nil {
		status.WebSettings = *settings
	}
	if s.current != nil {
		status.Origin = s.current.site.origin()
	} else if s.failure != nil {
		status.Error = s.failure.Error()
	}
	return status
}

// stop revokes as well, since whoever takes the port next is sent the credentials.
func (s *Service) stop(context.Context, api.Op) (api.Web, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.keys.Revoke(context.Background(), api.WebRevokeParams{All: true}); err != nil {
		return api.Web{}, err
	}
	if err := s.remember(memory{Port: s.memory.Load().Port}); err != nil {
		return api.Web{}, err
	}
	s.shut()
	return s.describe(), nil
}
