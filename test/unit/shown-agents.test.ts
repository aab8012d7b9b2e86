import assert from 'node:assert/strict';
import { shownAgents } from '../../src/vscode/shown-agents';

describe('the agents that views list', () => {
  it('are all but the threads that are neither recent nor unfinished', () => {
    const traits = [{}, {}, { busy: true }, { delegating: true }, { hold: { kind: 'failed' } }, { queued: [{}] }];
    const threads = traits.map((more, n) => ({ key: n + 1, ownThread: `t${n}`, queued: [], ...more }));
    const agents = new Map([{ key: 0, queued: [] }, ...threads].map((agent) => [agent.key, agent]));
    const shown = shownAgents({ agents, overview: { eas: [{ recentThreads: [2] }] } });
    assert.deepEqual(
      shown.map(({ key }) => key),
      [0, 2, 3, 4, 5, 6],
    );
  });
});
