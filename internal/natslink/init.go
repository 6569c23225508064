package natslink

// A fleet's folder: the servers' configuration, and the credentials.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nkeys"

	"github.com/berth/berth/api"
)

// RouteOffset is how far above its port for nodes a server of three listens for the other two.
const RouteOffset = 2000

const planFile, adminFile = "fleet.json", "admin.creds"

// A Plan is what a fleet's folder remembers. It has no secret.
type Plan struct {
	Servers []string          `json:"servers"` // HOST:PORT
	CA      string            `json:"ca"`
	Admin   string            `json:"admin"` // a public key
	Nodes   map[string]string `json:"nodes"` // their public keys
}

// URL is what a node joins.
func (p Plan) URL() string { return "tls://" + strings.Join(p.Servers, ",tls://") }

// Names returns the nodes in order.
func (p Plan) Names() []string { return slices.Sorted(maps.Keys(p.Nodes)) }

// ServerDir returns the folder, within the fleet's, that server i runs in.
func ServerDir(i int) string { return fmt.Sprint("server-", i+1) }

// CredentialFile returns a node's file, within the fleet's folder.
func CredentialFile(node string) string { return filepath.Join("nodes", node+".creds") }

func readPlan(dir string) (p Plan, err error) {
	text, err := os.ReadFile(filepath.Join(dir, planFile))
	if err == nil && (json.Unmarshal(text, &p) != nil || len(p.Servers) == 0 || p.Nodes == nil) {
		err = invalid("%s is not a file that berth fleet init wrote", filepath.Join(dir, planFile))
	}
	return p, err
}

// Init writes a new fleet's folder, or adds nodes to one and removes them.
// A node that is there keeps its credential, unless it is removed and added at once.
func Init(dir string, servers, add, remove []string) (Plan, error) {
	servers, err := addresses(servers)
	if err != nil {
		return Plan{}, err
	}
	files := map[string][]byte{}
	p, err := readPlan(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			return p, invalid("%s has other files; name a new folder", dir)
		}
		p, err = found(servers, files)
	} else if err == nil && servers != nil && !slices.Equal(servers, p.Servers) {
		err = invalid("the fleet in %s has the servers %s, which cannot change; leave out --server, or name a new folder", dir, strings.Join(p.Servers, ", "))
	}
	if err != nil {
		return p, err
	}
	for _, node := range remove {
		if p.Nodes[node] == "" {
			return p, invalid("there is no node %.80q to remove; the nodes are %s", node, strings.Join(p.Names(), ", "))
		}
		delete(p.Nodes, node)
		files[CredentialFile(node)] = nil
	}
	for _, node := range add {
		if err = api.CheckFleetName(node); err == nil && p.Nodes[node] == "" {
			p.Nodes[node], files[CredentialFile(node)], err = p.issue(node)
		}
		if err != nil {
			return p, err
		}
	}
	if len(p.Nodes) == 0 || len(p.Nodes) > api.MaxFleetNodes {
		return p, invalid("a fleet has 1 to %d nodes; name each with --node", api.MaxFleetNodes)
	}
	for i := range p.Servers {
		files[filepath.Join(ServerDir(i), "accounts.conf")] = p.accounts()
	}
	for name, text := range files {
		if err := write(filepath.Join(dir, name), text); err != nil {
			return p, err
		}
	}
	return p, write(filepath.Join(dir, planFile), encode(p)) // last, so that a failed change can be repeated
}

// addresses checks each HOST[:PORT], and gives it its port.
func addresses(servers []string) (full []string, err error) {
	for _, server := range servers {
		host, port, err := net.SplitHostPort(server)
		if err != nil {
			host, port = strings.Trim(server, "[]"), "4222"
		}
		n, _ := strconv.Atoi(port)
		address := net.JoinHostPort(host, strconv.Itoa(n))
		named := host != "" && strings.Trim(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
		if !named && net.ParseIP(host) == nil || n < 1 || n > 65535-RouteOffset || slices.Contains(full, address) {
			return nil, invalid("bad or repeated server %.80q: write HOST or HOST:PORT as the nodes reach it, with a port up to %d", server, 65535-RouteOffset)
		}
		full = append(full, address)
	}
	return full, nil
}

// found makes a new fleet, and adds the files that never change.
func found(servers []string, files map[string][]byte) (p Plan, err error) {
	if len(servers) != 1 && len(servers) != 3 {
		return p, invalid("a fleet has one server or three; give --server HOST[:PORT] for each")
	}
	p = Plan{Servers: servers, Nodes: map[string]string{}}
	ca, err := certify("", nil)
	if err != nil {
		return p, err
	}
	p.CA = string(ca.cert)
	for i, server := range servers {
		host, _, _ := net.SplitHostPort(server)
		leaf, err := certify(host, &ca)
		if err != nil {
			return p, err
		}
		for name, text := range map[string][]byte{"nats.conf": p.config(i), "ca.pem": ca.cert, "cert.pem": leaf.cert, "key.pem": leaf.key} {
			files[filepath.Join(ServerDir(i), name)] = text
		}
	}
	p.Admin, files[adminFile], err = p.issue("")
	return p, err
}

// issue returns a new public key, and its credential.
func (p Plan) issue(node string) (public string, text []byte, err error) {
	pair, err := nkeys.CreateUser()
	if err != nil {
		return "", nil, err
	}
	seed, failed := pair.Seed()
	public, err = pair.PublicKey()
	return public, encode(credential{node, string(seed), p.CA}), cmp.Or(failed, err)
}

// write replaces a private file, or with no text removes it.
func write(path string, text []byte) error {
	if text == nil {
		return os.RemoveAll(path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+".new", text, 0o600)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
