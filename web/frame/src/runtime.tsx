// The entry point of a plugin's frame, which shows one of the plugin's components. It is also the SDK's /ui module.
import '../../console/src/styles/theme.css';
import './frame.css';
import react, { Component, Suspense, lazy, type ComponentType, type ReactNode } from 'react';
import reactDom from 'react-dom';
import reactDomClient from 'react-dom/client';
import reactJsxRuntime from 'react/jsx-runtime';
import { explain } from '../../console/src/lib/errors.ts';
import { callHost, onHost } from './bridge.ts';
import { adaptWindow, reportCover, reportSize } from './browser.ts';
import type { Setup } from './protocol.ts';
import * as sdkUi from './sdk.ts';
import { provideStorage } from './storage.ts';
import { carryUploads } from './upload.ts';
import { utilities } from './utilities.ts';
import { show } from './view.ts';

export * from './sdk.ts';

class Failure extends Component<{ children: ReactNode }, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ problem: explain(error) });

  override render() {
    if (this.state.problem === undefined) return this.props.children;
    return <p className="frame-failure" role="alert"><b>This part of the plugin failed.</b> {this.state.problem}</p>;
  }
}

async function load({ module, exportName }: Setup) {
  const exported = ((await import(/* @vite-ignore */ module)) as Record<string, ComponentType<{ context: object }> | undefined>)[exportName];
  if (!exported) throw new Error(`Its index.js does not export ${exportName}.`);
  return { default: exported };
}

function start(setup: Setup) {
  const root = document.getElementById('root')!;
  document.documentElement.dataset.layout = setup.layout;
  document.head.append(Object.assign(document.createElement('style'), { textContent: utilities() }));
  provideStorage(setup.storage);
  adaptWindow();
  carryUploads();
  show(setup.view);
  onHost('view', show);
  if (setup.layout === 'side') reportCover();
  else if (setup.layout !== 'fill') reportSize(root);

  const Exported = lazy(() => load(setup));
  const Slot = () => <Exported {...setup.props} context={sdkUi.useHostContext()} />;
  reactDomClient.createRoot(root).render(<Failure><Suspense><Slot /></Suspense></Failure>);
}

// A plugin that bundles the SDK's /ui finds everything here.
Object.assign(globalThis, { __paperclipPluginBridge__: { react, reactJsxRuntime, reactDom, reactDomClient, sdkUi } });
// This fails only if the console has dropped the frame.
callHost('setup', {}).then(start, console.warn);
