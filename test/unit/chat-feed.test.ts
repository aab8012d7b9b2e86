import assert from 'node:assert/strict';
import type { AgentView } from '../../src/agents/view';
import type { Entry } from '../../src/chat/entry';
import type { PermissionRequest } from '../../src/permissions/action';
import { chatView } from '../../src/vscode/chat/chat-view';
import { rankPaths } from '../../src/vscode/chat/file-matching';
import { questionsFor } from '../../src/vscode/chat/questions';
import { wholeFile } from '../../src/vscode/chat/whole-file';
import { joined } from '../../webview-ui/chat/drafts';
import { historyOf, withEarlier, withRecords, type History } from '../../webview-ui/shared/history';

function agent(key: number, name: string, parent?: number): AgentView {
  const flags = { busy: false, signingIn: false, delegating: false, killed: false, used: true, hasTerminal: false };
  return { key, name, parent, workdir: '/repo', health: 'idle', queued: [], spend: {}, modes: [], ...flags };
}

describe("an agent's chat view", () => {
  const db = agent(2, 'db', 1);
  const agents = new Map([agent(0, 'ea'), agent(1, 'api', 0), db, agent(3, 'docs', 0)].map((view) => [view.key, view]));

  it('names the chain of command from the top', () => {
    assert.deepEqual(chatView(agents, db).superiors, [
      { key: 0, title: 'Executive assistant' },
      { key: 1, title: 'api' },
    ]);
  });

  it('stays small when the task and the queued mail are long', () => {
    const text = 'x'.repeat(100_000);
    const mail = { id: 'm', from: { kind: 'user' }, purpose: 'message', text } as const;
    const view = chatView(agents, { ...db, task: text, queued: [{ ...mail, attachments: [{ path: '/a', text }] }] });
    assert.ok(JSON.stringify(view).length < 1000);
  });

  it('holds the questions of the agent and of those under it, and no others', () => {
    const requests = [...agents.keys()].map((key): PermissionRequest => {
      return { id: `r${key}`, agent: key, at: 0, title: '', reason: '', action: { kind: 'tool', name: 't' } };
    });
    const askers = (key: number) => questionsFor(agents, requests, key).map(({ asker }) => asker.title);
    assert.deepEqual(askers(1), ['api', 'db']);
    assert.deepEqual(askers(0), ['Executive assistant', 'api', 'db', 'docs']);
  });
});

describe("the page's history", () => {
  const message = (text: string): Entry => ({ kind: 'message', at: 0, text });
  const row = (n: number) => ({ n, entry: message(`${n}`) });
  const texts = (history: History) => history.rows.map(({ entry }) => entry.text);
  const history = historyOf({ entries: [row(5), row(7)], earlier: 5 });

  it('applies records, and leaves the rows that they do not name untouched', () => {
    const next = withRecords(history, [
      { n: 7, append: '!' },
      { n: 8, add: message('new') },
      { n: 8, set: { text: 'set' } },
    ]);
    assert.deepEqual(texts(next), ['5', '7!', 'set']);
    assert.equal(next.rows[0], history.rows[0]);
    assert.deepEqual(texts(history), ['5', '7']);
  });

  it('ignores records for entries that it does not hold, or holds already', () => {
    const next = withRecords(history, [
      { n: 2, append: '!' },
      { n: 6, append: '!' },
      { n: 7, add: message('again') },
    ]);
    assert.deepEqual(texts(next), ['5', '7']);
  });

  it('takes an earlier page once', () => {
    const page = { entries: [row(3), row(4)], earlier: 3 };
    assert.deepEqual(texts(withEarlier(withEarlier(history, 5, page), 5, page)), ['3', '4', '5', '7']);
  });
});

describe('a message that could not be sent', () => {
  it('returns to the draft without losing what was typed since', () => {
    const since = { text: 'second', attachments: [{ path: '/a' }, { path: '/b' }] };
    assert.deepEqual(joined({ text: 'first', attachments: [{ path: '/a' }] }, since), {
      text: 'first\nsecond',
      attachments: since.attachments,
    });
  });
});

describe('a fragment in the diff editor', () => {
  const diff = { path: 'a', oldText: 'old', newText: '$& new' };
  const whole = { before: 'a old z', after: 'a $& new z' };

  it('is put into its file, before and after it is applied', () => {
    assert.deepEqual(wholeFile(diff, whole.before, false), whole);
    assert.deepEqual(wholeFile(diff, whole.after, true), whole);
  });

  it('stands alone when its place is gone or ambiguous', () => {
    for (const file of ['', 'old old'])
      assert.deepEqual(wholeFile(diff, file, false), { before: 'old', after: '$& new' });
  });
});

describe('file completion', () => {
  it('puts a match at the start of a name first, and one in a folder last', () => {
    const paths = ['slug/index.ts', 'unslug.ts', 'src/deep/Slug.ts', 'other.ts'];
    assert.deepEqual(rankPaths(paths, 'slug'), ['src/deep/Slug.ts', 'unslug.ts', 'slug/index.ts']);
  });
});
