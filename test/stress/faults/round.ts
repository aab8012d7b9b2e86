import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { codeOf } from '../../../src/system/errors';
import { cadre as cli, serve } from '../../support/cli';
import { host } from '../../support/host';
import { descendantsOf, isRunning } from '../../support/processes';
import { until } from '../../support/until';
import { createScene, TASKS, type Scene } from './scene';

const LEFT_AFTER_MS = 5000;

/** Each comes once the run has stored `steps` more events, and then `ms` later. */
const blows = fc.array(
  fc.record({
    victim: fc.constantFrom('controller', 'controller', 'controller and guard', 'agent', 'agent'),
    steps: fc.integer({ min: 0, max: 20 }),
    ms: fc.nat(60),
    choice: fc.nat(),
  }),
  { minLength: 4, maxLength: 4 },
);

export const noFaults = () => ({ repeated: [], overlapped: [], mailLost: [], processesLeft: [], damage: [] });

function kill(pid: number) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}

/** One run that is struck up to four times and then finished. */
export class Round {
  readonly faults = noFaults();
  readonly kills: string[] = [];
  readonly acknowledged: string[] = [];
  private readonly scene: Scene = createScene();
  /** How often each finished task had started by the time that it was seen to be finished. */
  private readonly finished = new Map<string, number>();
  private readonly checks: Promise<unknown>[] = [];
  private mails = 0;
  private server;
  private cadre;
  private id: string;

  async play(seed: number) {
    await this.open();
    await this.cadre.call('spawn_agent', { name: 'reader', task: 'Read your mail.', isolation: 'none' });
    this.id = (await this.cadre.call('run_team', { team: this.scene.team })).run_id;
    for (const blow of fc.sample(fc.noBias(blows), { seed, numRuns: 1 })[0]) {
      const due = this.scene.progress(this.id) + blow.steps;
      await until(
        'the moment to strike',
        () => this.phase === 'completed' || this.phase === 'failed' || this.scene.progress(this.id) >= due,
      );
      await this.mail();
      const inFlight = [this.mail(), sleep(blow.ms).then(() => this.mail())];
      await sleep(blow.ms);
      if (blow.victim === 'agent') this.killAgent(blow.choice);
      else await this.killController(blow.victim !== 'controller');
      await Promise.all(inFlight);
    }
    await this.finish();
  }

  private get phase(): string | undefined {
    return this.scene.runEvents(this.id).findLast(({ kind }) => kind === 'phase' || kind === 'ended')?.phase;
  }

  private async open() {
    this.server = await serve(this.scene);
    this.cadre = await host(this.scene);
  }

  private processes() {
    return [...descendantsOf(this.server.child.pid), ...this.scene.taskProcesses().filter(({ pid }) => isRunning(pid))];
  }

  private async mail() {
    const text = `<mail ${this.mails++}>`;
    const [sent] = await Promise.allSettled([this.cadre.say(text, 'reader')]);
    if (sent.status === 'fulfilled') this.acknowledged.push(text);
  }

  private killAgent(choice: number) {
    // Not a command that the ACP agent runs: it would report half-done work, which is rightly sent back to it.
    const agents = descendantsOf(this.server.child.pid).filter(({ command }) =>
      /scripted-agent|^sh -c read/.test(command),
    );
    if (agents.length === 0) return;
    kill(agents[choice % agents.length].pid);
    this.kills.push('agent');
  }

  private async killController(guardToo: boolean) {
    const { child, done } = this.server;
    // Stopped first, so that it starts nothing that the list lacks.
    child.kill('SIGSTOP');
    const started = this.processes();
    if (guardToo) for (const { pid, command } of started) if (command.includes('guard.js')) kill(pid);
    child.kill('SIGKILL');
    this.kills.push(guardToo ? 'controller and guard' : 'controller');
    // With no guard, only the next controller can end them.
    if (!guardToo) this.checks.push(this.expectGone(started));
    await done;
    await this.cadre.close();
    this.noteFinished();
    await this.open();
    if (guardToo) this.checks.push(this.expectGone(started));
    if (this.phase === 'interrupted') await this.cadre.call('resume_run', { run_id: this.id });
  }

  private async expectGone(processes: { pid: number; command: string }[]) {
    const deadline = Date.now() + LEFT_AFTER_MS;
    let left = processes;
    for (let isLate = false; left.length > 0 && !isLate; await sleep(250)) {
      isLate = Date.now() > deadline;
      left = left.filter(({ pid }) => isRunning(pid));
    }
    this.faults.processesLeft.push(...left.map(({ command }) => command));
  }

  private startsOf(task: string) {
    return this.scene.noted('starts').filter((id) => id === task).length;
  }

  private noteFinished() {
    for (const { kind, status, task } of this.scene.runEvents(this.id)) {
      const isFinished = kind === 'worked' || (kind === 'attempt_ended' && status === 'completed');
      if (isFinished && !this.finished.has(task)) this.finished.set(task, this.startsOf(task));
    }
  }

  private async finish() {
    const { scene, cadre, faults } = this;
    const result = await cadre.call('await_run', { run_id: this.id });
    if (!result.success)
      faults.damage.push(
        `The run ended as ${JSON.stringify(result.tasks.map(({ status, error }) => error ?? status))}`,
      );
    // Twice, since the death of an agent may be noticed only in the turn that follows it.
    for (let time = 0; time < 2; time++) {
      await cadre.call('resume_agent', { name: 'reader' });
      await cadre.settle();
    }
    const heard = scene.prompts('reader').join();
    faults.mailLost.push(...this.acknowledged.filter((text) => !heard.includes(text)));
    faults.repeated.push(
      ...[...this.finished].filter(([task, starts]) => this.startsOf(task) > starts).map(([task]) => task),
    );
    const worked = scene
      .runEvents(this.id)
      .filter(({ kind }) => kind === 'worked')
      .map(({ task }) => task);
    faults.repeated.push(...worked.filter((task, index) => worked.indexOf(task) < index));
    faults.overlapped.push(...scene.noted('overlaps'));
    faults.damage.push(...cadre.mirror.problems.map(({ message }) => message));

    const started = this.processes();
    await cadre.close();
    this.server.child.kill('SIGTERM');
    await Promise.all([this.server.done, this.expectGone(started), ...this.checks]);
    const stored = await cli(scene, 'call', 'get_run', JSON.stringify({ run_id: this.id }));
    if (stored.code !== 0 || /damaged/.test(stored.stdout + stored.stderr))
      faults.damage.push(stored.stdout + stored.stderr);
    faults.damage.push(...damageTo(scene));
  }
}

function damageTo({ succeeds, lines, git, folder, uncommitted, usersWork }: Scene): string[] {
  const commits = lines('rev-list', '--first-parent', 'main');
  const added = lines('log', '--first-parent', '-m', '--format=', '--name-only', 'main', `^${commits.at(-1)}`).sort();
  const locks = fs.readdirSync(path.join(folder, '.git'), { recursive: true }).filter((name) => name.endsWith('.lock'));
  return [
    !succeeds('fsck', '--full') && 'git fsck fails',
    locks.length > 0 && `Locks are left: ${locks.join(', ')}`,
    JSON.stringify(uncommitted()) !== JSON.stringify(usersWork) &&
      `The user's work is now ${git('status', '--porcelain')}`,
    (commits.length !== TASKS.length + 1 || added.join() !== TASKS.map((id) => `${id}.work`).join()) &&
      `${commits.length - 1} landings brought ${added.join(', ')}`,
    succeeds('grep', '-qv', 'whole', ...commits, '--', '*.work') && 'A commit on main fails verify',
  ].filter(Boolean);
}
