import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { latestClaim } from '../../src/controller/ownership';
import { knock } from '../../src/controller/socket/handshake';
import { stateDirOf } from '../../src/store/layout';
import { startEditor } from '../editor/driver/editor';
import { host } from '../support/host';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { program } from './measure';

/** The real editor on a git repository, with light agents as the default backend, and a probe in its extension host. */
export async function startProbedEditor(settings = {}) {
  const light = { kind: 'acp', command: process.execPath, args: [program('light-agent.mjs')] };
  const workspace = createWorkspace({ agent: { default: 'light' }, backends: { light }, landing: {}, ...settings });
  workspace.write('README.md', '# A project\n');
  workspace.commit();
  const socket = path.join(scratchDir(), 'probe');
  const editor = await startEditor({
    workspace: workspace.folder,
    env: { CADRE_HOME: workspace.home, BENCH_PROBE: socket },
    extensions: ['probe', 'empty'].map((name) => path.join(__dirname, 'extensions', name)),
  });

  /** Asks the probe. Gives nothing while it is not there. */
  async function probe(...request: unknown[]) {
    const connection = net.connect(socket);
    connection.write(JSON.stringify(request));
    return JSON.parse((await text(connection).catch(() => '')) || 'null');
  }

  /** Resolves once Cadre is active, and its window holds the folder. */
  async function ready() {
    await until('Cadre to be active', () => probe('activation', 'cadre.cadre'), 90_000);
    await until('the window to hold the folder', isHeld);
  }

  async function isHeld() {
    const { address } = await latestClaim(stateDirOf(workspace.home, workspace.folder));
    const answer = address && (await knock(address, { speak: 'calls' }));
    if (!answer || answer.kind !== 'welcome') return false;
    answer.socket.destroy();
    return true;
  }

  /** Spawns workers, by name and task, as a person at a terminal would. */
  async function spawn(tasks: Record<string, string>) {
    const cadre = await host(workspace);
    for (const [name, task] of Object.entries(tasks)) await cadre.call('spawn_agent', { name, task });
    return cadre;
  }

  await ready();
  return { editor, probe, ready, spawn };
}
