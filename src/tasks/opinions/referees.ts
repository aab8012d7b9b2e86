import fs from 'node:fs/promises';
import path from 'node:path';
import { spentGoalBudget } from '../../agents/goal-budget';
import { freeName } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import type { Org } from '../../agents/org';
import { blockedFor } from '../../changes/conditions';
import { GitError } from '../../changes/git';
import { openCopy, removeCopy } from '../../changes/opinions/copy';
import type { Referee } from '../../changes/opinions/state';
import type { Change } from '../../changes/state';
import type { Verdict } from '../../changes/verdict';
import type { ChangeWorkspace } from '../../changes/workspace';
import { CADRE } from '../../chat/mail';
import { displayOf } from '../../execution/workplace';
import { Refusal } from '../../operations/refusal';
import { isInside } from '../../system/paths';
import type { AttemptResult, Requester, RunAttempt } from '../assignment';
import type { Casting, Task } from '../task';
import type { Answer, Reading } from './answers';
import { reminderPrompt } from './prompts';

/** From here on, a shell's exit code says that the program could not be run, or that a signal ended it. */
const FIRST_CRASH_CODE = 126;

export interface Question<T> {
  role: 'reviewer' | 'judge';
  referee: Referee;
  task: Task;
  change: Change;
  /** What its worktree holds. */
  commit: string;
  signal: AbortSignal;
  prompt(isCommand: boolean): string;
  read(answer: Answer): Reading<T>;
}

/** For an opinion that cannot be had now, though nothing has gone wrong with it. */
export function postponed(reason: string): Verdict {
  return blockedFor(reason, 'postponed');
}

/** Puts a question to a reviewer or a judge. That is a new agent each time, in a worktree that is thrown away. */
export class Referees {
  constructor(
    private readonly org: Org,
    private readonly attempt: RunAttempt,
  ) {}

  /** `obstacle` is a spent budget, or whatever else keeps agents from starting. Rejects on abort. */
  async ask<T>(question: Question<T>): Promise<Reading<T> | { obstacle: string }> {
    const { services, changes } = this.org;
    const { change, signal } = question;
    try {
      const casting = this.cast(question);
      const obstacle = (): string | undefined =>
        (
          services.blocker(change.ea) ??
          casting.teamRole?.spentBudget(0) ??
          spentGoalBudget(changes.goals.find(change.goal), services.settings)
        )?.message;
      const reading = obstacle() === undefined ? await this.inCopy(question, casting) : { flaw: '' };
      signal.throwIfAborted();
      const cause = 'flaw' in reading ? obstacle() : undefined;
      return cause === undefined ? reading : { obstacle: cause };
    } catch (error) {
      if (signal.aborted || !(error instanceof Refusal || error instanceof GitError)) throw error;
      return { flaw: error.message };
    }
  }

  private cast({ referee: { name, isInTeam }, task: { team }, change }: Question<unknown>): Casting {
    const { org } = this;
    if (isInTeam && !team) throw new Refusal(`The team that "${name}" belongs to is gone.`);
    const spec = { backend: name, parent: org.eaStateOf(change).key, workdir: org.services.folder };
    const casting: Casting = isInTeam && team ? team.cast(name) : { spec };
    if ((casting.teamRole?.backend ?? org.backends.named(name)).typesInto)
      throw new Refusal(`"${name}" is a terminal, whose answer Cadre cannot read. Name an agent or a command.`);
    return casting;
  }

  private async inCopy<T>(question: Question<T>, { spec, teamRole }: Casting): Promise<Reading<T>> {
    const { org } = this;
    const { role, referee, change, commit } = question;
    const copy = await openCopy(org.changes, change, commit);
    let member: Member | undefined;
    try {
      const { root } = copy.shared.repository;
      if (!isInside(root, spec.workdir)) throw new Refusal(`Its folder, ${spec.workdir}, is outside the repository.`);
      const own = {
        name: freeName(role, org.liveNames(change.ea)),
        task: `${role === 'judge' ? 'Judge the attempts at' : 'Review'} "${change.title}", as ${referee.name}`,
        workdir: path.join(copy.worktree.root, path.relative(root, spec.workdir)),
        thread: org.changes.goals.find(change.goal)?.thread || undefined,
        referee: { role, change: change.id },
      };
      member = await org.enlist({ ...spec, ...own }, teamRole);
      return await this.converse(member, copy, question);
    } finally {
      if (member && !member.closed) await org.kill(member.agent, undefined);
      await member?.session.ended;
      await removeCopy(copy).catch((error: unknown) => org.services.onError(error));
    }
  }

  /** An agent whose answer cannot be read is reminded once of its form. */
  private async converse<T>(member: Member, copy: ChangeWorkspace, question: Question<T>): Promise<Reading<T>> {
    const isCommand = member.session.knownBackend?.runsCommand ?? false;
    const requester: Requester = {
      signal: question.signal,
      start: () => Promise.resolve(true),
      async isolate(signal) {
        await copy.prepare({ signal, display: displayOf(member) }, {});
        await fs.mkdir(member.workdir, { recursive: true });
        return undefined;
      },
    };
    const ask = async (prompt: string): Promise<Answer | { flaw: string }> => {
      const { timeoutSeconds } = this.org.services.settings.current.landing;
      const request = { from: CADRE, prompt, retriesLeft: 0, timeoutSeconds, spillFolder: copy.worktree.gitDir };
      return answerIn(await this.attempt(member, request, requester), isCommand);
    };
    const prompt = question.prompt(isCommand);
    const first = await ask(prompt);
    if ('flaw' in first) return first;
    const reading = question.read(first);
    if (isCommand || 'value' in reading) return reading;
    const reminder = reminderPrompt(question.role, reading.flaw);
    // A backend that is only a function remembers nothing, and must not answer unseen.
    const second = await ask(member.session.knownBackend?.showsWork ? reminder : `${prompt}\n\n${reminder}`);
    return 'flaw' in second ? second : question.read(second);
  }
}

function answerIn(result: AttemptResult | undefined, isCommand: boolean): Answer | { flaw: string } {
  if (!result || result.ending === 'cancelled') return { flaw: 'It was stopped.' };
  const { ending, note, attempt } = result;
  const { answer = '', replies = [], fault, shortfall = 'It did not answer.' } = attempt ?? {};
  if (ending === 'done') return isCommand ? { text: answer, exitCode: 0 } : { text: replies.at(-1) ?? answer };
  const exit = fault?.kind === 'failed' && note === undefined ? fault.exit : undefined;
  if (!exit || exit.code >= FIRST_CRASH_CODE) return { flaw: note ?? shortfall };
  return { text: [answer, exit.stderr].filter(Boolean).join('\n').trim(), exitCode: exit.code };
}
