import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Team, TeamTask } from '../config/team';
import { isForPull } from '../changes/state';
import { typed } from '../controller/client';
import { hostOrAttach, type Hosted } from '../controller/connect';
import { watchRun } from '../controller/run-feed';
import { Refusal } from '../operations/refusal';
import { onAbort } from '../system/abort';
import { messageOf } from '../system/errors';
import { installationRoot } from '../system/installation';
import { plainEnvironment } from '../system/shell-env';
import { resultOf, type RunResult, type TaskResult } from '../teams/describe';
import type { RunMessage } from '../teams/view';
import { compileTeam, type AgentConfig, type TeamConfig, type TeamDefaults } from './team';

export interface CadreOptions extends TeamDefaults, Pick<Team, 'maxConcurrency' | 'maxTokenBudget' | 'maxCostBudget'> {
  /** The folder to work in. Default: the current one. */
  cwd?: string;
  /** Trusts that folder, as `cadre trust` does, so that its settings and those of its agents apply. Default: false. */
  trustsFolder?: boolean;
}

export interface TeamRunOptions {
  /** Cancels the run, which then resolves as `cancelled`. */
  signal?: AbortSignal;
  /** A snapshot of the run, then the tasks that change. */
  onProgress?: (message: RunMessage) => void;
}

/** Runs teams from a program. Each run has a private store, so it neither needs nor disturbs an open window. */
export class Cadre {
  constructor(private readonly options: CadreOptions = {}) {}

  /** Checks a team as a team file is checked, and throws on any mistake. */
  createTeam(name: string, config: TeamConfig): TeamConfig;
  createTeam(config: TeamConfig): TeamConfig;
  createTeam(first: string | TeamConfig, second?: TeamConfig): TeamConfig {
    const config = typeof first === 'string' ? { agents: [], ...second, name: first } : first;
    compileTeam(config, this.options);
    return config;
  }

  /** One prompt to one agent. */
  async runAgent(
    agent: Partial<AgentConfig>,
    prompt: string,
    options?: TeamRunOptions,
  ): Promise<RunResult & Pick<TaskResult, 'toolCalls' | 'outputFile'>> {
    const result = await this.runTasks(
      { agents: [{ name: 'agent', ...agent }] },
      [{ id: 'task', description: prompt }],
      options,
    );
    const {
      output = '',
      outputFile,
      toolCalls = [],
      error = result.error,
      budgetExceeded = false,
    } = result.tasks[0] ?? {};
    return {
      ...{ ...result, output, toolCalls, budgetExceeded: budgetExceeded || result.budgetExceeded },
      ...(outputFile !== undefined && { outputFile }),
      ...(error !== undefined && { error }),
    };
  }

  /** A fixed graph, with no planning and no final answer. */
  runTasks(team: TeamConfig, tasks: TeamTask[], options?: TeamRunOptions): Promise<RunResult> {
    return this.run({ ...team, tasks }, options);
  }

  /** The coordinator plans the tasks, unless the team has some. With `planOnly`, the result's `plan` is a team file. */
  runTeam(team: TeamConfig, goal?: string, options?: TeamRunOptions & { planOnly?: boolean }): Promise<RunResult> {
    return this.run({ ...team, goal: goal ?? team.goal }, options);
  }

  private async run(
    config: TeamConfig,
    { signal, onProgress, planOnly }: TeamRunOptions & { planOnly?: boolean } = {},
  ): Promise<RunResult> {
    const { maxConcurrency, maxTokenBudget, maxCostBudget } = this.options;
    const home = await fs.mkdtemp(path.join(os.tmpdir(), 'cadre-'));
    let hosted: Hosted | undefined;
    let result: RunResult | undefined;
    let hasKeptFiles = false;
    try {
      hosted = await this.host(home);
      const { org, runs, cleaner } = hosted.controller;
      const { team, bindings } = compileTeam(
        { maxConcurrency, maxTokenBudget, maxCostBudget, ...config },
        this.options,
        org.backends.names,
      );
      if (!team.tasks && !team.goal?.trim())
        throw new Refusal('The team has no tasks, so it needs a goal to plan them from.');
      const order = {
        team,
        name: team.name ?? 'team',
        goal: team.goal,
        ea: org.activeEa.ea,
        owner: org.activeEa.key,
        startedBy: 'person',
      } as const;
      const run = await runs.start({ ...order, plan: planOnly ? 'only' : 'run' }, bindings);
      const stopListening = signal && onAbort(signal, () => void run.cancel());
      const watching = onProgress && watchRun(Promise.resolve(run), guarded(onProgress), warn);
      await run.finished;
      // Its pull request is opened once the run has ended, and nothing follows that afterwards.
      const client = typed(hosted.controller.clientFor({ kind: 'person' }));
      const goal = org.changes.all.some(isForPull) ? await client.call('await_goal', { goal: run.id }) : undefined;
      stopListening?.();
      watching?.dispose();
      // The private store goes, and the worktrees with it. Work that has not landed stays on its branch.
      await cleaner.sweep({ all: true });
      hasKeptFiles = org.changes.all.some(({ kept }) => kept !== undefined);
      result = resultOf(run.id, run.state);
      if (goal && result.success && !goal.success) return { ...result, success: false, error: goal.problems.join(' ') };
      return goal?.pullRequest === undefined ? result : { ...result, pullRequest: goal.pullRequest };
    } finally {
      await hosted?.close();
      // An output that was too long for the result, and files that git does not commit, stay where the result says.
      if (!hasKeptFiles && !result?.tasks.some(({ outputFile }) => outputFile))
        await fs.rm(home, { recursive: true, force: true });
    }
  }

  private async host(home: string): Promise<Hosted> {
    // As the lowest layer, which the folder's own settings can tighten. No chat outlasts the run to restore from.
    await fs.writeFile(
      path.join(home, 'config.yaml'),
      'permissions: { default: auto-approve }\nlanding: { snapshots: false }',
    );
    const reached = await hostOrAttach(
      path.resolve(this.options.cwd ?? '.'),
      {
        name: 'a program',
        home,
        installation: installationRoot(),
        runsAgents: true,
        attended: false,
        trustsFolder: this.options.trustsFolder ?? false,
        // The team's own maxConcurrency is the only limit that a program asked for.
        overrides: () => [{ source: 'the library', value: { limits: { maxWorking: Number.MAX_SAFE_INTEGER } } }],
        environment: () => Promise.resolve(plainEnvironment(process.env)),
        serveMcp: async (...connection) => (await import('../bridges/mcp-server')).serveMcp(...connection),
        log: warn,
      },
      'calls',
    );
    if (reached.kind === 'hosted') return reached;
    throw new Error(`${reached.host} holds the private store ${home}.`);
  }
}

function warn(problem: unknown): void {
  process.emitWarning(messageOf(problem), 'Cadre');
}

/** A listener that throws must not end the run that it listens to. */
function guarded<T>(listener: (value: T) => void): (value: T) => void {
  return (value) => {
    try {
      listener(value);
    } catch (error) {
      warn(error);
    }
  };
}
