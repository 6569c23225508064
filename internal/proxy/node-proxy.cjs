// berth loads this into Node in a sandbox. Where Node does not know
// NODE_USE_ENV_PROXY, it has fetch use the proxy all the same. It loads nothing
// until fetch is called.
'use strict';

const needed =
  process.env.NODE_USE_ENV_PROXY === '1' &&
  parseInt(process.versions.node, 10) < 24 &&
  !process.allowedNodeEnvironmentFlags.has('--use-env-proxy') &&
  typeof fetch === 'function';

if (needed) {
  const original = fetch;
  let installed = false;
  globalThis.fetch = function fetch(resource, options = undefined) {
    if (!installed) {
      installed = true;
      install();
    }
    return original(resource, options);
  };
}

function install() {
  new Headers(); // loads Node's HTTP client, which sets its dispatcher
  const key = Symbol.for('undici.globalDispatcher.1');
  const Agent = globalThis[key] && globalThis[key].constructor;
  if (Agent && Agent.name === 'Agent') globalThis[key] = new Agent({ connect });
}

function connect({ protocol, hostname, port, servername }, callback) {
  const net = require('net');
  const secure = protocol === 'https:';
  const host = hostname.replace(/^\[|\]$/g, '');
  port = Number(port) || (secure ? 443 : 80);

  let called = false;
  const finish = (error, socket) => {
    if (!called) callback(error, socket);
    called = true;
  };
  const opened = (socket) => {
    socket.setNoDelay(true).on('error', finish);
    if (!secure) return finish(null, socket);
    const name = net.isIP(host) ? undefined : servername || host;
    const tls = require('tls').connect({ socket, host, servername: name, ALPNProtocols: ['http/1.1'] });
    tls.on('error', finish).once('secureConnect', () => finish(null, tls));
  };

  const variable = (name) => process.env[name] || process.env[name.toUpperCase()] || '';
  const proxy = variable(secure ? 'https_proxy' : 'http_proxy');
  if (!proxy || variable('no_proxy').split(/\s*,\s*/).includes(host)) {
    const socket = net.connect({ host, port, autoSelectFamily: true }, () => opened(socket)).on('error', finish);
    return;
  }
  const path = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  require('http')
    .request(proxy, { method: 'CONNECT', path, agent: false })
    .on('error', finish)
    .on('connect', (response, socket) => {
      if (response.statusCode === 200) return opened(socket);
      socket.destroy();
      finish(new Error(`${response.statusCode} ${response.statusMessage}`));
    })
    .end();
}
