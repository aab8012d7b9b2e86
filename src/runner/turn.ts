import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { BackendError, faultOf, type Conversation } from '../backends/contract';
import { freePort } from '../changes/ports';
import { Refusal } from '../operations/refusal';
import type { Outcome, TurnJob, TurnOutcome } from '../remote/protocol';
import { mapStrings } from '../remote/secrets';
import { settlesWithin, unlessAborted } from '../system/abort';
import type { Disposable } from '../system/disposable';
import { messageOf } from '../system/errors';
import { RunnerAgent } from './agent';
import type { JobPlace } from './job';
import { TurnLimits } from './limits';
import { TurnWorktree } from './worktree';

/** An agent that has not ended its turn this long after a stop is ended with its processes. */
const GRACE_MS = 1500;
const EDITS_ARE_GONE =
  '[From Cadre] Your last turn was cut off, and the edits that you made in it are gone. Check your files before you go on.';

/** One turn of an agent on this runner, from a new worktree to the files that it leaves. None of its processes outlasts it. */
export class RunnerTurn {
  private readonly files: TurnWorktree;
  private readonly stateDir: string;
  /** It is there from a prompt until that turn's files have arrived. Otherwise the conversation remembers edits that are gone. */
  private readonly cutOffMark: string;
  private turnOnChange: Disposable | undefined;

  constructor(
    private readonly job: TurnJob,
    private readonly place: JobPlace,
  ) {
    const { channel, secrets, project } = place;
    this.files = new TurnWorktree(job, place);
    this.stateDir = path.join(project.repository.stateDir, 'agents', path.basename(job.change));
    this.cutOffMark = `${this.stateDir}.cut-off`;
    const { root } = this.files.worktree;
    channel.filters = {
      outward: (text) => secrets.hide(text).replaceAll(root, () => job.root),
      inward: (text) => text.replaceAll(job.root, () => root),
    };
  }

  async run(): Promise<Outcome> {
    const { project, lease, leaveSlot, machine } = this.place;
    const { files } = this;
    const port = await freePort((candidate) => project.ports.has(candidate));
    this.turnOnChange = await project.turnOn(this.job.change, port);
    const ending = await this.converse(port);
    leaveSlot();
    lease.lost.throwIfAborted();
    if (!files.worktree.isSetUp) return { kind: 'turn', ...ending };
    const { commit, withheld } = await files.send().catch(async (error: unknown) => {
      throw lease.lost.aborted ? error : new Refusal([messageOf(error), await files.rescue()].join(' ').trim());
    });
    const fault = withheld === undefined ? ending.fault : ({ kind: 'failed', message: withheld } as const);
    const kept = await files.keepIgnored().catch((error: unknown) => {
      machine.onError(error);
      return undefined;
    });
    return { kind: 'turn', ...ending, fault, commit, kept };
  }

  /** Removes its worktree. `hasArrived`: Temporal has a result with its files. */
  async close(hasArrived: boolean): Promise<void> {
    const { id, machine } = this.place;
    try {
      const kept = hasArrived ? undefined : await this.files.rescue();
      if (kept !== undefined) machine.host.log(`${id}: ${kept}`);
      if (hasArrived) await fs.rm(this.cutOffMark, { force: true });
      await this.files.remove();
    } finally {
      this.turnOnChange?.dispose();
    }
  }

  private async converse(port: number): Promise<TurnOutcome> {
    const { job, place, files, stateDir } = this;
    const limits = new TurnLimits(job.limits);
    const agent = new RunnerAgent(job, place, {
      worktree: files.worktree,
      stateDir,
      limits,
      sendFiles: () => this.sendFiles(),
    });
    const { signal } = agent;
    try {
      const conversation = await agent.open(await files.prepare(port, signal, agent.terminal), port);
      const prompt = this.promptFor(conversation);
      await fs.writeFile(this.cutOffMark, '');
      const prompted = conversation.prompt(prompt, signal);
      await unlessAborted(prompted, signal);
      if (!(await settlesWithin(prompted, GRACE_MS))) return { stopReason: 'cancelled', limit: limits.reached };
      const { stopReason, tokens } = await prompted;
      agent.tellOfConversation();
      return { stopReason, tokens, limit: stopReason === 'cancelled' ? limits.reached : undefined };
    } catch (error) {
      const tokens = error instanceof BackendError ? error.tokens : undefined;
      return signal.aborted
        ? { stopReason: 'cancelled', tokens, limit: limits.reached }
        : { fault: faultOf(error), tokens };
    } finally {
      limits.dispose();
      await agent.end();
    }
  }

  private promptFor({ resumed, takesImages }: Conversation): ContentBlock[] {
    const { recap, prompt } = mapStrings(this.job, this.place.channel.filters.inward);
    const blocks = prompt.map((block): ContentBlock =>
      block.type === 'image' && !takesImages
        ? { type: 'text', text: '\n\nAn image was attached, which you cannot see.' }
        : block,
    );
    const preface = resumed ? existsSync(this.cutOffMark) && EDITS_ARE_GONE : recap;
    return preface ? [{ type: 'text', text: `${preface}\n\n---\n\n` }, ...blocks] : blocks;
  }

  private async sendFiles(): Promise<void> {
    const { commit } = await this.files.send();
    if (commit !== undefined) this.place.channel.say({ kind: 'files', commit });
  }
}
