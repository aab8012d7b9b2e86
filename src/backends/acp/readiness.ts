import { client } from '@agentclientprotocol/sdk';
import path from 'node:path';
import { z } from 'zod';
import { settlesWithin } from '../../system/abort';
import { Deferred } from '../../system/deferred';
import { findProgram } from '../../system/find-program';
import { BackendError } from '../contract';
import { CORRECT_BACKEND, type Fix, type Inquiry, type Readiness } from '../readiness';
import { agentLaunch, type Setup } from './launch';
import { Link } from './link';
import type { Preset, Program } from './preset';
import { NODE_DOWNLOAD } from './presets/locate';
import { DEFAULT_TIMEOUTS } from './timeouts';

/** claude-agent-acp 0.101 gives its own look at the account five seconds. */
const STATUS_MS = 6000;
const authStatus = z.object({ authStatus: z.object({ kind: z.string() }) });

type Answer = 'signed-in' | 'signed-out' | 'untold' | 'not-downloaded';

/** Asks the agent itself whether it is signed in. `setting` is where the user defined it, if it is no preset. */
export async function agentReadiness(preset: Preset, { context, ask }: Inquiry, setting?: string): Promise<Readiness> {
  const program = await preset.locate(context);
  if (program.kind === 'missing') {
    const { message, install: command, url } = program;
    const text = url === NODE_DOWNLOAD ? 'Install Node.js 22 or later, with npm.' : 'Install it.';
    const fix = setting ? CORRECT_BACKEND : { text, command, url };
    return { state: 'missing', detail: message.replace(/ Cadre looked in .*$/, ''), fix };
  }
  // Only npx can be told to keep to what it has downloaded already.
  const canAsk = ask && (!program.downloads || path.parse(program.command).name === 'npx');
  try {
    const answer = canAsk ? await askAgent({ preset, context, timeouts: DEFAULT_TIMEOUTS }) : undefined;
    return describe(answer, program, await signInFix(preset, program, context));
  } catch (error) {
    if (!(error instanceof BackendError)) throw error;
    const fix = setting ? CORRECT_BACKEND : { text: 'Install it again.', command: program.install };
    return { state: 'missing', detail: error.message, fix };
  }
}

function describe(answer: Answer | undefined, { installed, install }: Program, signIn: Fix): Readiness {
  if (answer === 'signed-in') return { state: 'ready', detail: 'It starts, and has credentials.' };
  if (answer === 'signed-out') return { state: 'sign-in', detail: 'It starts, and is not signed in.', fix: signIn };
  if (answer === 'untold')
    return { state: 'ready', detail: 'It starts. Only a prompt will show whether it is signed in.' };
  if (!installed) {
    const fix = { text: 'Install it, or choose it and Cadre downloads it with npx.', command: install };
    return { state: 'missing', detail: 'It is not installed.', fix };
  }
  const why = answer ? 'Its first start downloads its ACP adapter' : 'It was not started';
  return { state: 'ready', detail: `It is installed. ${why}, so whether it is signed in is not known.` };
}

/** Opens a conversation in an empty folder, where no repository's hooks or servers can start, and sends no prompt. */
async function askAgent(setup: Setup): Promise<Answer> {
  const { preset, context } = setup;
  const launch = await agentLaunch(setup, 'account');
  const env = { ...launch.env, ...(launch.program.downloads && { npm_config_offline: 'true' }) };
  const status = new Deferred<string>();
  const app = client({ name: 'cadre' }).onNotification('_auth/status_update', authStatus, ({ params }) =>
    status.resolve(params.authStatus.kind),
  );
  try {
    return await Link.start(
      setup,
      { ...launch, env, cwd: launch.program.cwd ?? context.stateDir },
      app,
      async (link) => {
        await link.initialize();
        await link.ask('session/new', (agent) =>
          agent.request('session/new', { cwd: context.stateDir, mcpServers: [] }),
        );
        const told =
          preset.tellsSignIn === 'in-status' && (await settlesWithin(status.promise, STATUS_MS, context.signal));
        await link.process.end('was stopped');
        if (told) return (await status.promise) === 'none' ? 'signed-out' : 'signed-in';
        return preset.tellsSignIn === 'at-start' ? 'signed-in' : 'untold';
      },
    );
  } catch (error) {
    if (error instanceof BackendError && error.fault.kind === 'sign-in') return 'signed-out';
    if (error instanceof BackendError && error.message.includes('ENOTCACHED')) return 'not-downloaded';
    throw error;
  }
}

async function signInFix(preset: Preset, program: Program, where: Inquiry['context']): Promise<Fix> {
  const [first = '', ...args] = preset.signInCommand?.(program) ?? [];
  // It was found on the user's PATH, and a bare name needs no quoting in any shell.
  const { name } = path.parse(first);
  const command = name && (await findProgram(name, where)) ? [name, ...args].join(' ') : undefined;
  const how = command ? 'Sign in from a terminal.' : 'Write to it in VS Code, and press "Sign in".';
  return { text: `${how} ${preset.credentialsHint ?? ''}`.trim(), command };
}
