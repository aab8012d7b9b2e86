import '@vscode/codicons/dist/codicon.css';
import '../shared/styles/base.css';
import './styles/frame.css';
import '../shared/styles/parts.css';
import '../shared/styles/request.css';
import './styles/parts.css';
import '../shared/styles/markdown.css';
import './styles/transcript.css';
import './styles/dock.css';
import { createRoot } from 'react-dom/client';
import { App } from './app';
import { draftOf, withAttachment } from './drafts';
import { channel } from './chat-context';
import { page, reduce, setPage } from './state';

const root = document.getElementById('root');
if (!root) throw new Error('The page has no #root.');
createRoot(root).render(<App />);

channel.connect((update) => {
  if (update.kind === 'show') channel.remember(update.address);
  const { address } = page.get();
  if (update.kind !== 'attach') page.update((state) => reduce(state, update));
  else if (address) draftOf(address).update((draft) => withAttachment(draft, update.attachment));
});

// The editor focuses the page as a whole when its tab is chosen.
window.addEventListener('focus', () => {
  if (document.activeElement === document.body) setPage({ focusWanted: true });
});
