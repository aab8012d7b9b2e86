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

export const opencode: Preset = {
  label: distribution.label,
  locate: (where) => locate(distribution, where),
  prepare({ env, mcp }) {
    // The last matching rule wins, and a key that the user's files have too would keep its place among theirs.
    // Hence the wildcards, on each mode's own rules, which come after the general ones.
    const permission = {
      'bash*': 'ask',
      'webfetch*': 'ask',
      'tas?': 'deny',
      ...(mcp && { [`${mcp.name}_*`]: 'allow' }),
    };
    return {
      args: ['acp'],
      env: mergeIntoVariable(env, 'OPENCODE_CONFIG_CONTENT', {
        agent: {
          build: { permission: { ...permission, 'edit*': 'ask' } },
          plan: { permission: { ...permission, 'edit*': 'deny' } },
        },
      }),
    };
  },
  waitsForMcp: true,
  askingModes: ['build', 'plan'],
  credentialsHint: "Or set your provider's API key in your shell profile.",
  terminalSignIn: { 'opencode-login': ['auth', 'login'] },
  cadreCall: (call, server) =>
    call.kind === 'other' ? callNamed(`${server}_`, call.name ?? call.title, call) : undefined,
};
