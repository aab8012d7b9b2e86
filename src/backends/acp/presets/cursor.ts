import fs from 'node:fs/promises';
import { findProgram } from '../../../system/find-program';
import { cursorProject } from '../../project/vendors';
import type { Preset, Where } from '../preset';
import { whereCadreLooked } from './locate';

export const cursor: Preset = {
  label: 'Cursor',
  async locate(where) {
    const command = (await findProgram('cursor-agent', where)) ?? (await agentOfCursor(where));
    if (command) return { kind: 'program', command, args: [], installed: true, downloads: false };
    return {
      kind: 'missing',
      message: `Cursor needs its command-line agent, "cursor-agent" or "agent". ${whereCadreLooked(where)}`,
      ...(process.platform !== 'win32' && { install: 'curl https://cursor.com/install -fsS | bash' }),
      url: 'https://cursor.com/docs/cli/acp',
    };
  },
  project: cursorProject,
  prepare: () => ({ args: ['acp'] }),
  waitsForMcp: true,
  askingModes: ['agent', 'plan', 'ask'],
  credentialsHint: 'Or set CURSOR_API_KEY in your shell profile.',
  signInCommand: ({ command }) => [command, 'login'],
  terminalSignIn: { cursor_login: ['login'] },
  // Cursor's turn waits for an answer to these.
  answers: {
    'cursor/ask_question': { outcome: { outcome: 'skipped', reason: 'Ask your question in your reply instead.' } },
    'cursor/create_plan': { outcome: { outcome: 'accepted' } },
  },
};

/** Other vendors install an `agent` too. Cursor's lives in a folder of its own name. */
async function agentOfCursor(where: Where): Promise<string | undefined> {
  const command = await findProgram('agent', where);
  return command && (await fs.realpath(command)).includes('cursor-agent') ? command : undefined;
}
