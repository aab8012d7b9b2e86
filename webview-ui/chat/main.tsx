import '@vscode/codicons/dist/codicon.css';
import '../shared/styles/base.css';
import './styles/frame.css';
import '../shared/styles/parts.css';
import '../shared/styles/request.css';
import './styles/chips.css';
import './styles/images.css';
import '../shared/styles/markdown.css';
import './styles/transcript.css';
import './styles/dock.css';
import './styles/goal.css';
import type { Address, Update } from '../../src/vscode/chat/protocol';
import { openChannel } from '../shared/channel';
import { mount } from '../shared/mount';
import { isMac } from '../shared/platform';
import { App } from './app';
import { draftOf, joined } from './drafts';
import { openSearch, page, reduce, setPage } from './state';

const channel = openChannel<Update, Address>();

mount(<App />);

channel.connect((update) => {
  if (update.kind === 'show') channel.remember(update.address);
  const { address } = page.get();
  if (update.kind !== 'draft') page.update((state) => reduce(state, update));
  else if (address) draftOf(address).update((draft) => joined(draft, update.draft));
});

// The editor focuses the page as a whole when its tab is chosen.
window.addEventListener('focus', () => {
  if (document.activeElement === document.body) setPage({ focusWanted: true });
});

document.addEventListener('keydown', (event) => {
  const modifier = isMac ? event.metaKey : event.ctrlKey;
  if (!modifier || event.shiftKey || event.altKey || event.key.toLowerCase() !== 'f') return;
  // The editor listens on the window, and would open its own Find.
  event.preventDefault();
  event.stopPropagation();
  openSearch();
});
