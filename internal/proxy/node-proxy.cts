// berth loads this into Node in a sandbox. Where Node does not know
// NODE_USE_ENV_PROXY, it has fetch use the proxy all the same. It loads nothing
// until fetch is called.
//
// No compiler is at hand there, so types keep to the two forms that berth erases:
// a line that declares one, and a type's name after that of a constant.
'use strict';

type Net = typeof import('net');
type Tls = typeof import('tls');
type Http = typeof import('http');
type Socket = import('net').Socket;
type Finish = (error: Error | null, socket?: Socket) => void;
type Opened = (socket: Socket) => void;
type Connect = (to: { protocol: string; hostname: string; port: string; servername?: string }, callback: Finish) => void;
type Variable = (name: string) => string;
type AgentClass = (new (options: { connect: Connect }) => object) | undefined;

const variable: Variable = (name) => process.env[name] || process.env[name.toUpperCase()] || '';

const connect: Connect = (to, callback) => {
  const net: Net = require('net');
  const http: Http = require('http');
  const secure = to.protocol === 'https:';
  const host = to.hostname.replace(/^\[|\]$/g, '');
  const port = Number(to.port) || (secure ? 443 : 80);

  let called = false;
  const finish: Finish = (error, socket) => {
    if (!called) callback(error, socket);
    called = true;
  };
  const opened: Opened = (socket) => {
    socket.setNoDelay(true).on('error', finish);
    if (!secure) return finish(null, socket);
    const tls: Tls = require('tls');
    const servername = net.isIP(host) ? undefined : to.servername || host;
    const wrapped = tls.connect({ socket, host, servername, ALPNProtocols: ['http/1.1'] });
    wrapped.on('error', finish).once('secureConnect', () => finish(null, wrapped));
  };

  const proxy = variable(secure ? 'https_proxy' : 'http_proxy');
  if (!proxy || variable('no_proxy').split(/\s*,\s*/).includes(host)) {
    const socket: Socket = net.connect({ host, port, autoSelectFamily: true }, () => opened(socket)).on('error', finish);
    return;
  }
  const path = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  http
    .request(proxy, { method: 'CONNECT', path, agent: false })
    .on('error', finish)
    .on('connect', (response, socket) => {
      if (response.statusCode === 200) return opened(socket);
      socket.destroy();
      finish(new Error(`${response.statusCode} ${response.statusMessage}`));
    })
    .end();
};

function install() {
  new Headers(); // loads Node's HTTP client, which sets its dispatcher
  const key = Symbol.for('undici.globalDispatcher.1');
  const Agent: AgentClass = Object(Reflect.get(globalThis, key)).constructor;
  if (Agent && Agent.name === 'Agent') Reflect.set(globalThis, key, new Agent({ connect }));
}

if (
  process.env.NODE_USE_ENV_PROXY === '1' &&
  parseInt(process.versions.node, 10) < 24 &&
  !process.allowedNodeEnvironmentFlags.has('--use-env-proxy') &&
  typeof fetch === 'function'
) {
  const original = fetch;
  let installed = false;
  globalThis.fetch = function fetch(resource, options = undefined) {
    if (!installed) install();
    installed = true;
    return original(resource, options);
  };
}
