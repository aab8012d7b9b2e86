import { z } from 'zod';
import { SLACK_VARIABLES } from '../../config/slack';
import { parseJson } from '../../system/json';
import type { SlackAccess } from './api';

const storedTokens = z.object({ bot: z.string(), app: z.string() });
export type Tokens = z.infer<typeof storedTokens>;

/** What is wrong with the look of a token, if anything. */
export function tokenComplaint(which: keyof Tokens, token: string): string | undefined {
  const prefix = { bot: 'xoxb-', app: 'xapp-' }[which];
  return token.startsWith(prefix) && /^[\w.-]+$/.test(token)
    ? undefined
    : `The ${which} token starts with ${prefix} and has no spaces.`;
}

/** This is a variable and not a setting, so that a repository's files cannot say where the tokens are sent. */
export function slackAddress(env: NodeJS.ProcessEnv): string | undefined {
  return env.CADRE_SLACK_API_URL || undefined;
}

/** The stored tokens, or else the environment's. A string says what is wrong with them. */
export function accessFrom(stored: string | undefined, env: NodeJS.ProcessEnv): SlackAccess | string | undefined {
  const fromEnv = (which: keyof Tokens): string => env[SLACK_VARIABLES[which]]?.trim() ?? '';
  const tokens = storedTokens.safeParse(parseJson(stored ?? '')).data ?? { bot: fromEnv('bot'), app: fromEnv('app') };
  if (tokens.bot === '' && tokens.app === '') return undefined;
  for (const which of ['bot', 'app'] as const) {
    if (tokens[which] === '') return `${SLACK_VARIABLES[which]} is not set.`;
    const complaint = tokenComplaint(which, tokens[which]);
    if (complaint !== undefined) return complaint;
  }
  return { ...tokens, apiUrl: slackAddress(env) };
}
