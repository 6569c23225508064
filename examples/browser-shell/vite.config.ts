// The example borrows the SDK's source and the packages of web/.
import { resolve } from 'node:path';

const web = resolve(import.meta.dirname, '../../web');

export default {
  resolve: { alias: { '@berth/sdk': `${web}/sdk/src/index.ts`, '@xterm': `${web}/node_modules/@xterm` } },
  cacheDir: `${web}/node_modules/.vite/browser-shell`,
  server: { host: '127.0.0.1', port: 5173, strictPort: true, fs: { allow: [import.meta.dirname, web] } },
};
