import { z } from 'zod';

const hosts = z.array(
  z
    .string()
    .regex(
      /^(?:(?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-f:]+\])(?::\d{1,5})?$/i,
      'write a host such as "example.com", "*.example.com" or "localhost:5432", with no "https://" and no path',
    ),
);
const paths = z.array(z.string().regex(/^(?:\/|~\/)./, 'write a path that begins with "/" or "~/"'));
const variables = z.array(z.string().regex(/^\w+\*?$/, 'write the name of a variable, which may end in "*"'));

export const sandboxSettings = z.strictObject({
  allowedHosts: hosts.describe(
    'Hosts that sandboxed work may reach, besides its model and the package registries: `example.com`, `*.example.com` or `localhost:PORT`.',
  ),
  allowWrite: paths.describe('Files and folders that sandboxed work may write to, besides its worktree.'),
  denyRead: paths.describe(
    'Files and folders that are hidden from sandboxed work, besides the known credential stores. The lists of all your settings files apply together.',
  ),
  env: variables.describe('Environment variables that sandboxed work gets even though they hold a secret.'),
  confineTests: z
    .boolean()
    .describe('Run `setup`, `verify` and commit hooks in the sandbox when a sandboxed agent has worked on the change.'),
});
export type SandboxSettings = z.infer<typeof sandboxSettings>;

export const DEFAULT_SANDBOX: SandboxSettings = {
  allowedHosts: [],
  allowWrite: [],
  denyRead: [],
  env: [],
  confineTests: true,
};

export const backendSandbox = z
  .strictObject({ allowedHosts: hosts, allowWrite: paths, env: variables })
  .partial()
  .describe(
    "Runs the agent in the sandbox. List its model's hosts in `allowedHosts`, the folders of its own state in `allowWrite`, and the variables that hold its key in `env`.",
  );
export type BackendSandbox = z.infer<typeof backendSandbox>;
