import assert from 'node:assert/strict';
import { allNeeds, needsOfFolder, noticeOf, sortOf } from '../../src/vscode/needs';
import { statusOf } from '../../src/vscode/status';

const uri = { toString: () => 'file:///project' };
const pending = { id: 'w-1', agent: 'w', title: 'Write it.', status: 'pending' };
const limited = { hold: { kind: 'limited', message: '429', retryAt: 0 } };
const interrupted = { hold: { kind: 'interrupted', message: 'Closed.' } };

/** A folder with an EA, and a worker in each of these states. */
function look(workers: object[], { requests = [], changes = [], runs = [], problems = [], goals = [] } = {}) {
  const agents = [{ name: 'ea' }, ...workers.map((state, at) => ({ name: `w${at + 1}`, parent: 0, ...state }))];
  const folder = {
    uri,
    name: 'project',
    agents: new Map(agents.map((agent, key) => [key, { key, ea: 0, health: 'idle', spend: {}, ...agent }])),
    requests: new Map(requests.map((request) => [request.id, request])),
    runs: new Map(runs.map((run) => [run.id, run])),
    overview: { changes, goals },
    problems,
  };
  const needs = allNeeds({ all: [{ needs: needsOfFolder(folder) }] });
  return { needs, status: statusOf([folder], needs) };
}

describe('what needs a person', () => {
  it('says which command an agent asks for, and which change waits', () => {
    const request = { id: 'r', agent: 1, title: 'Bash', action: { kind: 'command', command: 'npm test' } };
    const { needs } = look([{}], { requests: [request], changes: [pending] });
    assert.deepEqual(
      needs.map(({ detail }) => detail),
      ['npm test', 'Write it.'],
    );
  });

  it('counts a spent budget and a missed run, but no mere warning', () => {
    const problems = [
      { severity: 'warning', message: 'An unknown setting.' },
      { severity: 'error', budget: true, message: 'The budget is spent.' },
      { severity: 'warning', missedRun: true, message: 'A scheduled run did not start.' },
    ];
    const { needs, status } = look([], { problems });
    assert.deepEqual(
      needs.map((need) => noticeOf(need, needs).message),
      ['The budget is spent.', 'A scheduled run did not start.'],
    );
    assert.deepEqual([status.text, status.isUrgent], ['2 need you', true]);
  });

  it('does not let a review that is left for later silence a blocked landing', () => {
    const { needs } = look([], { changes: [pending, { ...pending, id: 'w-2', status: 'blocked' }] });
    assert.deepEqual(needs.map(sortOf), ['change', 'review']);
  });

  it('counts a goal once: when it is ready, or stands still for a cause that nothing else shows', () => {
    const goal = (id: string, status: string, members = []) => ({ id, title: id, status, members });
    const goals = [
      goal('ready', 'ready'),
      goal('busy', 'working'),
      goal('blocked', 'needs-you'),
      goal('held', 'needs-you', [1]),
    ];
    const changes = ['ready', 'ready', 'busy'].map((id, at) => ({ ...pending, id: `w-${at}`, goal: id }));
    const { needs, status } = look([interrupted], { goals, changes });
    assert.deepEqual(
      needs.map((need) => `${need.kind} ${need.goal}`),
      ['hold held', 'goal blocked', 'goal ready'],
    );
    assert.equal(status.text, '3 need you');
  });

  it('colours the status bar only while work stands still', () => {
    assert.equal(look([{}]).status.isUrgent, false);
    assert.equal(look([{}], { changes: [pending] }).status.isUrgent, false);
    assert.equal(look([interrupted], { changes: [pending] }).status.isUrgent, true);
  });

  it('leads from the status bar to a rate limited agent, unless something needs a person', () => {
    const { text, command } = look([{ busy: true }, limited]).status;
    assert.equal(text, '1 working, 1 rate limited');
    assert.deepEqual(
      [command.command, command.arguments],
      ['cadre.openChat', [{ folder: 'file:///project', agent: 2 }]],
    );
    assert.equal(look([limited], { changes: [pending] }).status.command.command, 'cadre.showNeeds');
  });

  it('counts all that Resume would resume', () => {
    const runs = [{ id: 'run', name: 'team', phase: 'interrupted' }];
    const { needs } = look([interrupted, interrupted], { runs, changes: [pending] });
    assert.deepEqual(noticeOf(needs[0], needs), {
      message: 'Cadre was closed with 2 agents and 1 team at work.',
      action: 'Resume',
    });
    assert.deepEqual(noticeOf(needs.at(-1), needs), { message: 'w: its change needs review.', action: 'Show' });
  });
});
