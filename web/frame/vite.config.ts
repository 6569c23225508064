// Builds what runs in a plugin's frame. The import map in internal/web/plugin_pages.go names these files.
import react from '@vitejs/plugin-react';
import { createRequire } from 'node:module';
import { defineConfig, type Plugin } from 'vite';

/** React's packages, and their names in the bridge that the runtime publishes. */
const shared = { 'react': 'react', 'react/jsx-runtime': 'reactJsxRuntime', 'react-dom': 'reactDom', 'react-dom/client': 'reactDomClient' };

/** React has no ES modules, so each package gets one that passes on the runtime's copy. */
const reactModules: Plugin = {
  name: 'react-modules',
  generateBundle() {
    for (const [name, key] of Object.entries(shared)) {
      const names = Object.keys(createRequire(import.meta.url)(name) as object).join(', ');
      const source = `const all = globalThis.__paperclipPluginBridge__.${key};\nexport default all;\nexport const { ${names} } = all;\n`;
      this.emitFile({ type: 'asset', fileName: `${name.replace('/', '-')}.js`, source });
    }
  },
};

export default defineConfig({
  base: '/frame/',
  plugins: [react(), reactModules],
  resolve: { alias: { '@berth/sdk': `${import.meta.dirname}/../sdk/src/index.ts` } },
  build: {
    outDir: 'dist/frame',
    license: { fileName: '.vite/licenses.json' }, // for make dist
    cssCodeSplit: false,
    modulePreload: false,
    rolldownOptions: {
      input: `${import.meta.dirname}/src/runtime.tsx`,
      preserveEntrySignatures: 'strict',
      output: { entryFileNames: 'runtime.js', assetFileNames: 'runtime[extname]' },
    },
  },
});
