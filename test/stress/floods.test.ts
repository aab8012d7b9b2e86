import assert from 'node:assert/strict';
import fs from 'node:fs';
import { endCommands, serve } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { shellAgent, task } from '../support/teams';
import { createWorkspace } from '../support/workspace';

describe('a flood', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('of workers, where every agent spawns three, ends at the limits', async () => {
    const workspace = createWorkspace({ limits: { maxDepth: 2, maxAgents: 5 }, landing: { isolation: 'none' } });
    const three = (parent: string) => ['a', 'b', 'c'].map((child) => spawn(parent + child, `grow ${parent}${child}.`));
    const parents = ['', 'a', 'b', 'c'].flatMap((first) => [
      first,
      ...(first ? ['a', 'b', 'c'].map((second) => first + second) : []),
    ]);
    workspace.script(Object.fromEntries(parents.map((parent) => [`grow ${parent}.`, three(parent)])));
    const cadre = await host(workspace);
    assert.equal((await cadre.ask('grow .')).success, true);
    const { agents } = await cadre.call('list_agents', {});
    assert.equal(agents.length, 5);
    const refusals = workspace.log().flatMap(({ error }) => error ?? []);
    assert.equal(refusals.length, 6 * 3 - 5);
    for (const refusal of refusals) assert.match(refusal, /limits\.max(Depth|Agents)/);
  });

  it('of mail is refused with the limit, and all that was accepted is kept', async () => {
    const workspace = createWorkspace();
    workspace.script({ hold: [{ waitFor: 'never' }] });
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'w', task: 'hold' });
    await workspace.waiting('w', 'never');
    const { controller } = cadre.connection;
    const ea = controller.clientFor({ kind: 'agent', key: 0 });
    const sent = await Promise.allSettled(
      Array.from({ length: 610 }, () => ea.call('send_input', { name: 'w', text: 'more' })),
    );
    const refused = sent.filter(({ status }) => status === 'rejected');
    assert.equal(refused.length, 10);
    assert.match(refused[0].reason.message, /600 mails a minute/);
    await assert.rejects(ea.call('schedule_event', { receiver: 'w', payload: 'more' }), /600 mails a minute/);
    assert.equal(controller.org.agents.at(-1).mailbox.length, 601);
    await assert.rejects(cadre.say('x'.repeat(1_000_001)), /at most 1000000 characters/);
  });

  it('of 600 MB from a process leaves its head, its tail and a file, in flat memory', async () => {
    const workspace = createWorkspace();
    const server = await serve(workspace);
    const cadre = await host(workspace);
    const line = `echo first; yes ${'x'.repeat(99)} | head -c 600000000; echo last`;
    const { run_id } = await cadre.call('run_team', {
      team: { agents: [shellAgent('loud', line)], tasks: [task('a')] },
    });
    const [{ output, outputFile }] = (await cadre.call('await_run', { run_id })).tasks;
    assert.match(output, /^first\n.*all of it is in.*last\n$/s);
    assert.equal(fs.statSync(outputFile).size, 600_000_011);
    fs.rmSync(outputFile);
    if (process.platform !== 'linux') return;
    const peakMb = Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${server.child.pid}/status`, 'utf8'))[1]) / 1024;
    assert.ok(peakMb < 300, `It took ${peakMb} MB.`);
  });
});
