package access

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

func newKeyring(t *testing.T) *Keyring {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), Schema)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	k, err := Open(db)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func issue(t *testing.T, k *Keyring, kind string) string {
	secret, _, err := k.Issue(kind, "owner")
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestLinksAndCookiesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newKeyring(t)
		early, late, token := issue(t, k, api.CredentialLink), issue(t, k, api.CredentialLink), issue(t, k, api.CredentialToken)
		time.Sleep(api.LinkLifetime - time.Second)
		cookie, _ := k.Redeem(early)
		grant, ok := k.Check(api.CredentialCookie, cookie)
		if !ok || grant.Caller.ID != "owner" {
			t.Fatal("a link did not work in time")
		}
		time.Sleep(time.Second)
		if cookie, _ := k.Redeem(late); cookie != "" {
			t.Error("an expired link worked")
		}
		time.Sleep(api.CookieLifetime)
		if _, ok := k.Check(api.CredentialCookie, cookie); ok || grant.Valid.Err() == nil {
			t.Error("an expired cookie still admits")
		}
		if _, ok := k.Check(api.CredentialToken, token); !ok || len(k.List()) != 1 {
			t.Errorf("what is left is %+v", k.List())
		}
	})
}

func TestALinkHasOneWinner(t *testing.T) {
	k := newKeyring(t)
	link := issue(t, k, api.CredentialLink)
	var (
		winners atomic.Int32
		all     sync.WaitGroup
	)
	for range 16 {
		all.Go(func() {
			if cookie, _ := k.Redeem(link); cookie != "" {
				winners.Add(1)
			}
		})
	}
	if all.Wait(); winners.Load() != 1 {
		t.Errorf("%d redeemed it", winners.Load())
	}
}

func TestAnUnusedTokenMakesWay(t *testing.T) {
	k := newKeyring(t)
	used := issue(t, k, api.CredentialToken)
	k.Check(api.CredentialToken, used)
	for range api.MaxCredentials {
		issue(t, k, api.CredentialToken)
	}
	k, err := Open(k.db)
	if _, ok := k.Check(api.CredentialToken, used); err != nil || !ok || len(k.List()) != api.MaxCredentials {
		t.Errorf("of %d tokens, the one in use works: %v (%v)", len(k.List()), ok, err)
	}
}

func TestAnUnknownSubjectIsNobody(t *testing.T) {
	k := newKeyring(t)
	secret, _, err := k.Issue(api.CredentialToken, "stranger")
	if _, ok := k.Check(api.CredentialToken, secret); ok || err != nil {
		t.Errorf("it was admitted: %v (%v)", ok, err)
	}
}
