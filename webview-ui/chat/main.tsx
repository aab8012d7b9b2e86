import '@vscode/codicons/dist/codicon.css';
import './styles/base.css';
import './styles/frame.css';
import './styles/parts.css';
import './styles/markdown.css';
import './styles/transcript.css';
import './styles/dock.css';
import { createRoot } from 'react-dom/client';
import { App } from './app';
import { draftOf, withAttachment } from './drafts';
import { connect } from './extension';
import { page, reduce, setPage } from './state';

const root = document.getElementById('root');
if (!root) throw new Error('The page has no #root.');
createRoot(root).render(<App />);

connect((update) => {
  const { address } = page.get();
  if (update.kind !== 'attach') page.update((state) => reduce(state, update));
  else if (address) draftOf(address).update((draft) => withAttachment(draft, update.attachment));
});

// The editor focuses the page as a whole when its tab is chosen.
window.addEventListener('focus', () => {
  if (document.activeElement === document.body) setPage({ focusWanted: true });
});
