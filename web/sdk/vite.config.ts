// Builds dist/kernel.js: the whole SDK as one module, for browsers.
import { defineConfig } from 'vite';

export default defineConfig({
  build: { lib: { entry: 'src/index.ts', formats: ['es'], fileName: () => 'kernel.js' }, target: 'es2023', minify: false },
});
