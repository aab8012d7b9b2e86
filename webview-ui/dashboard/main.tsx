import '@vscode/codicons/dist/codicon.css';
import '../shared/styles/base.css';
import '../shared/styles/parts.css';
import '../shared/styles/request.css';
import './styles/frame.css';
import './styles/help.css';
import './styles/agents.css';
import './styles/side.css';
import type { DashboardAddress, Update } from '../../src/vscode/dashboard/protocol';
import { openChannel } from '../shared/channel';
import { mount } from '../shared/mount';
import { Store } from '../shared/store';
import { App } from './app';
import { initialState, reduce, type Viewpoint } from './state';

const channel = openChannel<Update, DashboardAddress & Viewpoint>();
const store = new Store(initialState(channel.remembered()));

mount(<App store={store} />);

let remembered = '';
store.subscribe(() => {
  const { address, selected, scope } = store.get();
  const viewpoint = JSON.stringify([address, selected, scope]);
  if (address && viewpoint !== remembered) channel.remember({ ...address, selected, scope });
  remembered = viewpoint;
});

channel.connect((update) => store.update((state) => reduce(state, update)));
