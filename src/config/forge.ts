import { z } from 'zod';
import type { Environment } from '../system/child';

export const forgeSettings = z.strictObject({
  kind: z
    .enum(['', 'github', 'gitea'])
    .describe('What runs at `forge.url`: `github` also for GitHub Enterprise, and `gitea` also for Forgejo.'),
  url: z
    .string()
    .regex(/^(?:https?:\/\/[^\s/@?#]+[^\s?#]*)?$/i, 'give an address such as https://git.example.com, with no password')
    .describe('The address of your forge, which is the only place that its token is sent to. Empty: github.com.'),
  tokenEnv: z
    .string()
    .regex(/^(?:[A-Za-z_]\w*)?$/, 'give the name of a variable, such as GITHUB_TOKEN, and not the token')
    .describe(
      "The variable that holds your token for that forge. No agent gets it. Empty: VS Code's GitHub account, or the sign-in of `gh`.",
    ),
  remote: z
    .string()
    .describe(
      'The git remote that pull requests are for. Empty: the one that your branch tracks, or `upstream` if that is the parent of your fork.',
    ),
  pollSeconds: z.number().min(0.1).describe('How often Cadre looks at an open pull request.'),
});
export type ForgeSettings = z.infer<typeof forgeSettings>;

export const DEFAULT_FORGE: ForgeSettings = { kind: '', url: '', tokenEnv: '', remote: '', pollSeconds: 30 };

/** An agent that had it could push, merge and write in the user's name. It also goes if it stands under a second name. */
export function withoutForgeToken(env: Environment, { tokenEnv }: ForgeSettings): Environment {
  const token = forgeTokenIn(env, tokenEnv);
  return token === undefined
    ? env
    : Object.fromEntries(Object.entries(env).filter(([, value]) => value.trim() !== token));
}

/** Windows ignores the case of a variable's name. */
export function forgeTokenIn(env: Environment, name: string): string | undefined {
  const spelling =
    process.platform === 'win32' && Object.keys(env).find((key) => key.toUpperCase() === name.toUpperCase());
  return env[spelling || name]?.trim() || undefined;
}
