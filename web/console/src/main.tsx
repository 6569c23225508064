// The console's entry point.
import { createRoot } from 'react-dom/client';
import './styles/theme.css';
import './styles/ui.css';
import { reportPending } from './pages/board/pending.tsx';
import { reportWaitingSessions } from './pages/sessions/Waiting.tsx';
import { announceNeeds } from './shell/announce.ts';
import { Shell } from './shell/Shell.tsx';

announceNeeds();
reportWaitingSessions();
reportPending();
createRoot(document.getElementById('root')!).render(<Shell />);
