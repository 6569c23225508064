import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  resolve: { alias: { '@berth/sdk': `${import.meta.dirname}/../sdk/src/index.ts` } },
  build: {
    outDir: '../../internal/web/dist',
    assetsInlineLimit: 0, // The content security policy allows no data: URLs.
    license: { fileName: '.vite/licenses.json' }, // for make dist
  },
});
