// The console's entry point.
import { createRoot } from 'react-dom/client';
import './styles/theme.css';
import './styles/ui.css';
import { reportWaitingSessions } from './pages/sessions/Waiting.tsx';
import { announceNeeds } from './shell/announce.ts';
import { Shell } from './shell/Shell.tsx';

announceNeeds();
reportWaitingSessions();
createRoot(document.getElementById('root')!).render(<Shell />);
