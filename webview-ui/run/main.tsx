import '@vscode/codicons/dist/codicon.css';
import '../shared/styles/base.css';
import '../shared/styles/parts.css';
import '../shared/styles/markdown.css';
import './styles/frame.css';
import './styles/detail.css';
import './styles/tasks.css';
import './styles/sheets.css';
import type { RunAddress, Update } from '../../src/vscode/team/protocol';
import { openChannel } from '../shared/channel';
import { mount } from '../shared/mount';
import { Store } from '../shared/store';
import { RunView } from './run-view';
import { initialState, reduce, type Viewpoint } from './state';

/** A run of many short tasks changes faster than it is worth drawing. */
const BATCH_MS = 50;

const channel = openChannel<Update, RunAddress & Viewpoint>();
const store = new Store(initialState(channel.remembered()));
const batch: Update[] = [];

mount(<RunView store={store} />);

store.subscribe(() => {
  const { address, tab, selected } = store.get();
  if (address) channel.remember({ ...address, tab, selected });
});

channel.connect((update) => {
  if (batch.push(update) > 1) return;
  window.setTimeout(() => store.update((state) => batch.splice(0).reduce(reduce, state)), BATCH_MS);
});
