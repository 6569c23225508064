// What a plugin gets when it imports @paperclipai/plugin-sdk/ui.
export { copyTextToClipboard } from './browser.ts';
export * from './components/index.ts';
export * from './hooks.ts';
