// The console's one dialog that outlives what opened it: a row may move or go while its dialog is in use.
import type { ReactNode } from 'react';
import { Store } from './store.ts';

export const modal = new Store<ReactNode>(null);

export const closeModal = (): void => modal.set(null);
