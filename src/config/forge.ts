import { z } from 'zod';

export const forgeSettings = z.strictObject({
  kind: z
    .enum(['', 'github', 'gitea'])
    .describe(
      'The kind of server at `forge.url`. Use `github` for GitHub Enterprise too, and `gitea` for Forgejo too.',
    ),
  url: z
    .string()
    .regex(/^(?:https?:\/\/[^\s/@?#]+[^\s?#]*)?$/i, 'give an address such as https://git.example.com, with no password')
    .describe(
      'The address of your forge, the server that hosts your pull requests. Cadre sends your token nowhere else. If this is empty, it is github.com.',
    ),
  tokenEnv: z
    .string()
    .regex(/^(?:[A-Za-z_]\w*)?$/, 'give the name of a variable, such as GITHUB_TOKEN, and not the token')
    .describe(
      "The environment variable that holds your token for that forge. No agent gets it. If this is empty, Cadre uses VS Code's GitHub account or the sign-in of `gh`.",
    ),
  remote: z
    .string()
    .describe(
      'The git remote on which Cadre opens pull requests. If this is empty, it is the remote that your branch tracks, or `upstream` if that remote is a fork of it.',
    ),
  pollSeconds: z.number().min(0.1).describe("The seconds between Cadre's checks of an open pull request."),
});
export type ForgeSettings = z.infer<typeof forgeSettings>;

export const DEFAULT_FORGE: ForgeSettings = { kind: '', url: '', tokenEnv: '', remote: '', pollSeconds: 30 };
