import { z } from 'zod';

export const runOn = z.enum(['local', 'remote']);
export type RunOn = z.infer<typeof runOn>;

const file = z.string().regex(/^(?:$|~?[\\/]|[A-Za-z]:[\\/])/, 'give a full path, or one that starts with "~/"');

export const remoteSettings = z.strictObject({
  address: z
    .string()
    .trim()
    .regex(/^(?:(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)?$/i, 'give a host and a port, such as 127.0.0.1:7233')
    .describe(
      'The Temporal server that carries work to runners. Any address other than loopback is reached over TLS. Empty: all work runs on this machine.',
    ),
  gitRemote: z
    .string()
    .trim()
    .describe(
      'The address of a git repository that this machine and every runner can push to. Code travels through it.',
    ),
  namespace: z.string().trim().min(1).describe('The Temporal namespace.'),
  taskQueue: z
    .string()
    .trim()
    .regex(/^[\w.-]+$/, 'a task queue has only letters, digits, "_", "." and "-"')
    .describe('The Temporal task queue. Whoever can submit to it can run commands on its runners.'),
  caFile: file.describe(
    "A PEM file with the authority that signed the server's certificate. Empty: the usual public ones.",
  ),
  certFile: file.describe('A PEM file with a client certificate, for a server that asks for one.'),
  keyFile: file.describe('A PEM file with the private key of `remote.certFile`.'),
  serverName: z
    .string()
    .trim()
    .describe("The name in the server's certificate, if that is not the host of `remote.address`."),
  apiKeyEnv: z
    .string()
    .regex(/^(?:[A-Za-z_]\w*)?$/, 'give the name of a variable, such as TEMPORAL_API_KEY, and not the key')
    .describe('The variable that holds an API key for the server, as Temporal Cloud uses. No agent gets it.'),
});
export type RemoteSettings = z.infer<typeof remoteSettings>;

export const DEFAULT_REMOTE: RemoteSettings = {
  address: '',
  gitRemote: '',
  namespace: 'default',
  taskQueue: 'cadre',
  caFile: '',
  certFile: '',
  keyFile: '',
  serverName: '',
  apiKeyEnv: '',
};

/** Why no work can go to a runner under these settings, if none can. */
export function whyNoRemote({ address, gitRemote, certFile, keyFile }: RemoteSettings): string | undefined {
  const lacking = [!address && 'remote.address', !gitRemote && 'remote.gitRemote'].filter(Boolean);
  if (lacking.length > 0)
    return `Runners need ${lacking.join(' and ')} in ~/.cadre/config.yaml, or in the settings of a folder that you trust.`;
  return Boolean(certFile) === Boolean(keyFile)
    ? undefined
    : 'Set both remote.certFile and remote.keyFile, or neither.';
}
