import fs from 'node:fs';
import path from 'node:path';
import { acpBackend } from '../../src/backends/acp/backend';
import type { Preset } from '../../src/backends/acp/preset';
import { customPreset } from '../../src/backends/acp/presets/custom';
import type { Timeouts } from '../../src/backends/acp/timeouts';
import type { Backend, BackendContext, Conversation } from '../../src/backends/contract';
import type { Processes } from '../../src/system/child';
import { ask, Host, NEVER, startProcesses } from './acp-host';
import { scratchDir } from './scratch';

interface Received {
  method?: string;
  params?: Record<string, unknown>;
  result?: Record<string, unknown>;
  error?: { code: number; message: string };
}

export interface UnrulyOptions {
  preset?: Partial<Preset>;
  timeouts?: Partial<Timeouts>;
}

/** The unruly agent behind the ACP backend. `unruly-agent.mjs` describes `config` and the steps. */
export class Unruly extends Host {
  readonly backend: Backend;
  readonly opened: Conversation[] = [];
  private readonly log = path.join(scratchDir(), 'received.jsonl');

  constructor(processes: Processes, config: object, { preset, timeouts }: UnrulyOptions) {
    super(processes, { PATH: '/usr/bin:/bin' });
    fs.writeFileSync(this.log, '');
    const args = [path.join(__dirname, 'unruly-agent.mjs'), JSON.stringify({ ...config, log: this.log })];
    const custom = customPreset('Unruly', { command: process.execPath, args, env: {} });
    this.backend = acpBackend({ ...custom, ...preset }, timeouts);
  }

  async open(overrides: Partial<BackendContext> = {}): Promise<Conversation> {
    const conversation = await this.backend.open(this.context(overrides));
    this.opened.push(conversation);
    return conversation;
  }

  /** One turn of the newest conversation, which it opens if there is none. */
  async turn(steps: object[], signal = NEVER) {
    return ask(this.opened.at(-1) ?? (await this.open()), JSON.stringify(steps), signal);
  }

  /** The parameters of each time that the agent received `method`. */
  sent(method: string) {
    return this.received.filter((message) => message.method === method).map(({ params }) => params ?? {});
  }

  /** Cadre's answers to the agent's requests. */
  get replies() {
    return this.received.filter(({ method }) => !method).map(({ result, error }) => error ?? result);
  }

  private get received(): Received[] {
    return fs
      .readFileSync(this.log, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }
}

/** Call inside `describe`. Returns a maker of agents that are ended after each test. */
export function unrulyAgents(): (config?: object, options?: UnrulyOptions) => Unruly {
  const made: Unruly[] = [];
  let processes: Processes;
  before(() => void (processes = startProcesses()));
  afterEach(() => Promise.all(made.splice(0).flatMap(({ opened }) => opened.map((each) => each.dispose()))));
  after(() => processes.dispose());
  return (config = {}, options = {}) => {
    const agent = new Unruly(processes, config, options);
    made.push(agent);
    return agent;
  };
}
