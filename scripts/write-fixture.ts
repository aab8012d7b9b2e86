// Has the built `cadre serve` do a little of everything, and keeps what it stored as this version's fixture.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { version } from '../package.json';
import { endCommands, serve } from '../test/support/cli';
import { closeHosts, host, spawn } from '../test/support/host';
import { FIXTURES, saveFixture, type Reading } from '../test/support/stored-fixture';
import { shellAgent, task } from '../test/support/teams';
import { until } from '../test/support/until';
import { createWorkspace, type Workspace } from '../test/support/workspace';

type Cadre = Awaited<ReturnType<typeof host>>;

async function finishSomeWork(workspace: Workspace, cadre: Cadre) {
  workspace.script({
    'Tidy up': [
      { think: 'Two workers will do.' },
      { run: 'touch asked' },
      { call: 'write_notes', args: { notes: 'The user likes short names: 短い.' } },
      { call: 'log_justification', args: { action: 'Split the goal', justification: 'The parts are independent.' } },
      { call: 'memory_set', args: { key: 'style', value: 'tabs' } },
      { call: 'add_project', args: { name: 'Tidying' } },
      spawn('landed', 'Write a', { project_id: 1 }),
      spawn('pending', 'Write b'),
      { tokens: [120, 30] },
      { say: 'Delegated.' },
    ],
    'Write a': [
      { write: 'a.txt', text: 'a\n' },
      { call: 'update_agent_status', args: { status: 'Wrote a' } },
      { say: 'Done.' },
    ],
    'Write b': [{ write: 'b.txt', text: 'b\n' }, { say: 'Done.' }],
  });
  await cadre.call('trust_folder', {});
  await cadre.say('Tidy up');
  const request = await until('a request', () => [...cadre.mirror.requests.values()][0]);
  await cadre.call('answer_request', { id: request.id, answer: 'always' });
  await cadre.settle();
  assert.ok((await cadre.call('land_change', { change: 'landed' })).landed);
  await cadre.call('add_comment', { change: 'pending', path: 'b.txt', start_line: 1, text: 'Is one letter enough?' });
  await cadre.call('schedule_event', { receiver: 'ea', payload: 'Look back.', at: '2099-01-01T00:00:00Z' });
  await cadre.call('create_ea', { name: 'Docs', description: 'Keeps the manual.' });
  await cadre.settle();

  const agents = [shellAgent('ok', 'echo fine | tee c.txt'), shellAgent('bad', 'echo broken >&2; exit 1')];
  const tasks = [task('a', 'ok'), task('b', 'bad'), task('c', 'ok', { dependsOn: ['b'] })];
  const { run_id } = await cadre.call('run_team', {
    team: { name: 'ended', isolation: 'worktree', land: 'auto', agents, tasks },
  });
  await cadre.call('await_run', { run_id });
  return run_id;
}

async function read(cadre: Cadre, run_id: string): Promise<Reading[]> {
  const lists = [
    'list_eas',
    'list_events',
    'list_grants',
    'list_projects',
    'list_tasks',
    'list_happenings',
    'memory_list',
  ];
  const calls: [string, object][] = [
    ...[...lists, 'read_notes', 'read_action_log'].map((operation): [string, object] => [operation, {}]),
    ...['ea', 'landed', 'pending', 'bad'].map((name): [string, object] => ['read_transcript', { name }]),
    ['get_run', { run_id }],
  ];
  const { client } = cadre.connection;
  return Promise.all(
    calls.map(async ([operation, input]) => ({ operation, input, result: await client.call(operation, input) })),
  );
}

async function leaveSomeUnfinished(workspace: Workspace, cadre: Cadre) {
  workspace.script({ 'Take long': [{ waitFor: 'never' }] });
  await cadre.call('spawn_agent', { name: 'cut-off', task: 'Take long', isolation: 'none' });
  await workspace.waiting('cut-off', 'never');
  await cadre.say('An unread mail.', 'cut-off');
  const agents = [
    shellAgent('first', 'touch first-ran'),
    shellAgent('second', '[ -e go ] || { touch waits; sleep 600; }'),
  ];
  const tasks = [task('a', 'first'), task('b', 'second', { dependsOn: ['a'] })];
  await cadre.call('run_team', { team: { name: 'interrupted', agents, tasks } });
  await until('the second task', () => workspace.has('waits'));
}

async function main() {
  const fixture = path.join(FIXTURES, version);
  if (fs.existsSync(fixture)) throw new Error(`${fixture} exists. Delete it only if that version was never released.`);
  const workspace = createWorkspace({ landing: { isolation: 'worktree', verify: 'test -e README' } });
  workspace.write('README', 'A project.\n');
  workspace.commit();
  const server = await serve(workspace);
  const cadre = await host(workspace);
  const ended = await finishSomeWork(workspace, cadre);
  await leaveSomeUnfinished(workspace, cadre);
  const readings = await read(cadre, ended);
  server.child.kill('SIGKILL');
  await server.done;
  saveFixture(workspace, fixture, readings);
  console.log(`Wrote ${fixture}`);
}

void main().finally(() => Promise.all([closeHosts(), endCommands()]));
