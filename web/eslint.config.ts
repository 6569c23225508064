// For all TypeScript in the repository. `npm run lint` runs it from the root.
import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

export default defineConfig(
  { ignores: ['**/dist'] },
  js.configs.recommended,
  ts.configs.recommendedTypeChecked,
  { languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } } },
  // These have packages of their own, so the Go tests that install them check their types.
  { files: ['internal/vt/testdata/**', 'internal/plugintest/testdata/**'], extends: [ts.configs.disableTypeChecked] },
  {
    // berth erases this file's types itself, and knows no casts for what require returns.
    files: ['**/node-proxy.cts'],
    rules: {
      '@typescript-eslint/no-require-imports': 'off',
      '@typescript-eslint/no-unsafe-assignment': 'off',
      '@typescript-eslint/no-unsafe-member-access': 'off',
    },
  },
  {
    files: ['**/console/**', '**/frame/**'],
    plugins: { 'react-hooks': { rules: hooks.rules } },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: '[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]',
          message: 'Text from a session, a message or a file is never markup.',
        },
      ],
    },
  },
);
