package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A key is the content of the key file: one half encrypts, and the other makes
// digests. The nil key opens nothing.
type key []byte

const keySize = 64

func (s *Service) keyPath() string { return filepath.Join(s.home.Dir, "secret.key") }

// readKey returns nil if there is no key. It is read at each use, so one that is restored works at once.
func (s *Service) readKey() (key, error) {
	k, err := os.ReadFile(s.keyPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case len(k) != keySize:
		return nil, wire.Errorf(api.CodeStorageCorrupt, "the key %s is damaged; restore it, or delete it and set each secret again", s.keyPath())
	}
	return k, nil
}

// makeKey returns the key. A new one is on disk, whole, before anything is stored under it.
func (s *Service) makeKey() (key, error) {
	s.making.Lock()
	defer s.making.Unlock()
	if k, err := s.readKey(); k != nil || err != nil {
		return k, err
	}
	k := make(key, keySize)
	_, _ = rand.Read(k) // never fails
	f, err := os.CreateTemp(s.home.Dir, "secret.key.")
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(k)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return nil, err
	}
	if err := os.Rename(f.Name(), s.keyPath()); err != nil {
		return nil, err
	}
	dir, err := os.Open(s.home.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return k, dir.Sync()
}

func (k key) aead() cipher.AEAD {
	block, _ := aes.NewCipher(k[:keySize/2])       // fails only for another size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // fails only for another cipher
	return aead
}

// seal encrypts a value so that it opens only under its own name.
func (k key) seal(name, value string) []byte {
	return k.aead().Seal(nil, nil, []byte(value), []byte(name))
}

func (k key) open(name string, sealed []byte) (value string, ok bool) {
	if k == nil {
		return "", false
	}
	plain, err := k.aead().Open(nil, nil, sealed, []byte(name))
	return string(plain), err == nil
}

// digest tells values apart, but lets nobody without the key test a guess.
func (k key) digest(value string) string {
	mac := hmac.New(sha256.New, k[len(k)/2:])
	mac.Write([]byte(value))
	return hex.EncodeToString(mac.Sum(nil))
}
