import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Environment } from '../../../system/child';
import { OPENCODE_UNTRUSTED, opencodeProject } from '../../project/vendors';
import type { Preset } from '../preset';
import { mergeIntoVariable } from './json-config';
import { locate, type Distribution } from './locate';
import { rulesInForce, tightened } from './opencode-rules';
import { callNamed } from './tool-name';

const distribution: Distribution = {
  label: 'OpenCode',
  binary: 'opencode',
  npm: { name: 'opencode-ai', version: '1.19.5' },
  url: 'https://www.npmjs.com/package/opencode-ai',
};

/** The tools that each of its modes must not have. */
const DENIED = { build: ['task'], plan: ['task', 'edit'] };

const outsidePaths = z.union([
  z.object({ filepath: z.string(), parentDir: z.string() }).transform(({ filepath }) => [filepath]),
  z.object({ directories: z.array(z.string()) }).transform(({ directories }) => directories),
]);

const commandResult = z.object({ metadata: z.object({ exit: z.number() }) });

/** OpenCode 1.19 also serves its whole API on a loopback port, to anyone unless it has a password. */
export function serverPassword(env: Environment): Environment {
  return { OPENCODE_SERVER_PASSWORD: env.OPENCODE_SERVER_PASSWORD ?? randomUUID() };
}

export const opencode: Preset = {
  label: distribution.label,
  locate: (where) => locate(distribution, where),
  project: opencodeProject,
  needsInSandbox: async (where) => (await import('../confined/opencode')).opencodeNeeds(where),
  prepare: ({ env }) => ({ args: ['acp'], env: serverPassword(env) }),
  async configure({ context, shared, trusted, launch, answerMs }) {
    const withConfig = (config: object) =>
      mergeIntoVariable(context.env, 'OPENCODE_CONFIG_CONTENT', { ...(!trusted && OPENCODE_UNTRUSTED), ...config });
    const agents = await rulesInForce(context, { ...launch, env: { ...launch.env, ...withConfig({}) } }, answerMs);
    const asked = ['bash', 'edit', 'webfetch', ...shared.map(({ name }) => `${name}_*`)];
    const modes = Object.entries(DENIED).map(([mode, denied]) => {
      const rules = agents.get(mode);
      // A mode whose rules are not known could not be made to ask.
      return [mode, rules ? { permission: tightened(rules, { asked, denied }) } : { disable: true }] as const;
    });
    return { env: withConfig({ agent: Object.fromEntries(modes) }) };
  },
  waitsForMcp: true,
  commandsLeaveGroup: true,
  keepsCostTotal: true,
  askingModes: ['build', 'plan'],
  credentialsHint: "Or set your provider's API key in your shell profile.",
  signInCommand: ({ command, args }) => [command, ...args, 'auth', 'login'],
  terminalSignIn: { 'opencode-login': ['auth', 'login'] },
  // OpenCode 1.19 announces each call under its tool's name. Later titles can be the model's own text.
  cadreCall: (call, server) => callNamed(`${server}_`, call.firstTitle, call),
  // Leaving the folder is a question of its own, and allows no more than reading: an edit or a command asks again.
  questionFor(call) {
    const paths = call.kind === 'other' ? outsidePaths.safeParse(call.rawInput).data : undefined;
    const outside = paths?.every((file) => call.locations?.some((location) => location.path === file));
    return paths && outside ? { title: `Look at ${paths.join(', ')}`, action: { kind: 'read', paths } } : undefined;
  },
  commandFailed: (call) => (commandResult.safeParse(call.rawOutput).data?.metadata.exit ?? 0) !== 0,
  plainOutput: (text) => (text === '(no output)' ? '' : text),
};
