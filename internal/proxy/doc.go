// Package proxy is all that crosses the edge of a sandbox's network: an HTTP
// proxy, and forwarded loopback ports in both directions. It runs in the
// warden, needs no daemon, and holds no timer while nothing happens.
//
// Every connection outward is made by a [Guard], which can also be used alone.
//
// A name is looked up for each connection. Tunnels are not inspected, and the
// user's own HTTP_PROXY is ignored. In a rule, case and a final dot do not matter,
// and an international name takes its xn-- form. The name localhost opens nothing
// without a rule for its address.
//
// A loopback rule with a port makes the warden listen there inside, so it is
// refused while a program has that port. One with no port reaches only programs
// that start afterwards, since it takes the address out of NO_PROXY.
//
// In a Node that ignores NODE_USE_ENV_PROXY, a script that NODE_OPTIONS requires
// covers fetch, but not http.get. A user's own NODE_OPTIONS must keep that
// --require.
package proxy
