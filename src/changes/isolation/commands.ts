import path from 'node:path';
import { Refusal } from '../../operations/refusal';
import type { Environment } from '../../system/child';
import type { Installs } from '../installs/installs';
import { runScript, type Display } from '../script';
import type { CommandServices } from '../services';
import type { Rules } from '../state';
import type { Worktree } from '../worktree';
import type { Runner } from './confined';
import { adviceOnSetUp } from './missing-set-up';
import { withPrivateGit } from './private-git';

export interface Watcher {
  signal: AbortSignal;
  display?: Display;
  /** `verify` has passed on files on which it had failed like this. */
  onFlaky?: (evidence: string) => Promise<void>;
}

export interface Failure {
  evidence: string;
  /** What to set, if it may have failed only for want of something that is installed in the user's checkout. */
  advice?: string;
}

export function describeFailure({ advice, evidence }: Failure): string {
  return [advice, evidence].filter(Boolean).join(' ');
}

/** Why an agent is not started in a worktree whose `setup` has failed. */
export function setUpRefusal(failure: Failure): Refusal {
  return new Refusal(`The set-up of its worktree failed, so it was not started. ${describeFailure(failure)}`);
}

interface Place extends Watcher {
  services: CommandServices;
  runner: Runner;
  env: Environment;
  isSetUpOnly?: true;
  /** With this, an earlier output of `setup` may serve instead. `onReuse` is told which. */
  installs?: Installs;
  onReuse?: (key: string) => void;
}

/** Runs `setup` and then each `verify` line of the rules in a worktree, until one fails. Rejects on abort. */
export async function runCommands(
  worktree: Worktree,
  rules: Rules,
  { services, runner, env, isSetUpOnly, installs, onReuse, ...watcher }: Place,
): Promise<Failure | undefined> {
  const { timeoutSeconds = services.settings.current.landing.timeoutSeconds } = rules;
  const place = { ...watcher, processes: runner, cwd: worktree.folder, env, timeoutSeconds, clock: services.clock };
  const lines = [rules.setup, ...rules.verify].filter(Boolean);
  const taken = worktree.lines.folderTakenBy(isSetUpOnly ? rules.setup : lines.join('\n'));
  if (taken !== undefined) {
    const advice = `A command copies or links ${taken}, and through that a worktree could test or change your checkout. Take the command out, and name the folder in \`landing.copy\`.`;
    return { evidence: '', advice };
  }
  const python = { named: worktree.lines.pythonIn(lines), layer: env.VIRTUAL_ENV };
  const reuse = rules.setup === '' ? undefined : await installs?.provide(worktree, rules, watcher);
  if (reuse && 'evidence' in reuse) return reuse;
  if (reuse) onReuse?.(reuse.key);
  const due = [...(reuse ? [] : [rules.setup]), ...(isSetUpOnly ? [] : rules.verify)].filter(Boolean);
  if (due.length === 0) return undefined;
  return withPrivateGit(worktree, runner, async () => {
    for (const line of due) {
      const output = await runScript(worktree.lines.turn(line, python), place);
      if (output !== undefined) {
        // Paths in the evidence must not lead the author to a folder that is gone.
        const evidence = output.replaceAll(worktree.folder + path.sep, '');
        return { evidence, advice: await adviceOnSetUp(worktree, rules, env, evidence) };
      }
      if (line === rules.setup) await worktree.redirectLinks();
    }
    return undefined;
  });
}
