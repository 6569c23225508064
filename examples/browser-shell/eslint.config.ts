export { default } from '../../web/eslint.config.ts';
