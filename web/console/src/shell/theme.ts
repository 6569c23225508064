// Light, dark, or as the system has it.
import { preference } from '../lib/preference.ts';

export const themes = ['system', 'light', 'dark'] as const;
export const theme = preference('theme', themes);

const apply = () => (document.documentElement.dataset.theme = theme.get());
theme.subscribe(apply);
apply();
