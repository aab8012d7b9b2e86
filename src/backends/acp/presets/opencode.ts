import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Preset } from '../preset';
import { mergeIntoVariable } from './json-config';
import { locate, type Distribution } from './locate';
import { callNamed } from './tool-name';

const distribution: Distribution = {
  label: 'OpenCode',
  binary: 'opencode',
  npm: { name: 'opencode-ai', version: '1.19.5' },
  url: 'https://www.npmjs.com/package/opencode-ai',
};

const outsidePaths = z.union([
  z.object({ filepath: z.string(), parentDir: z.string() }).transform(({ filepath }) => [filepath]),
  z.object({ directories: z.array(z.string()) }).transform(({ directories }) => directories),
]);

export const opencode: Preset = {
  label: distribution.label,
  locate: (where) => locate(distribution, where),
  prepare({ env, mcp }, shared = []) {
    // The last matching rule wins, and a key that the user's files have too would keep its place among theirs.
    // Hence the wildcards, on each mode's own rules, which come after the general ones.
    const permission = {
      'bash*': 'ask',
      'webfetch*': 'ask',
      'tas?': 'deny',
      ...Object.fromEntries(shared.map(({ name }) => [`${name}_*`, 'ask'])),
      ...(mcp && { [`${mcp.name}_*`]: 'allow' }),
    };
    return {
      args: ['acp'],
      env: {
        // OpenCode 1.19 also serves its whole API on a loopback port, to anyone unless it has a password.
        OPENCODE_SERVER_PASSWORD: env.OPENCODE_SERVER_PASSWORD ?? randomUUID(),
        ...mergeIntoVariable(env, 'OPENCODE_CONFIG_CONTENT', {
          agent: {
            build: { permission: { ...permission, 'edit*': 'ask' } },
            plan: { permission: { ...permission, 'edit*': 'deny' } },
          },
        }),
      },
    };
  },
  waitsForMcp: true,
  commandsLeaveGroup: true,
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
  plainOutput: (text) => (text === '(no output)' ? '' : text),
};
