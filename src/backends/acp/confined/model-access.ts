import path from 'node:path';
import { hostsIn } from '../../../sandbox/hosts';
import type { Needs } from '../../../sandbox/sandboxes';
import type { Environment } from '../../../system/child';
import { homeIn } from '../../project/config-file';

/** What it takes to reach a model. */
export type ModelAccess = Pick<Needs, 'hosts' | 'keys' | 'read'>;

export function allOf(...ways: (ModelAccess | false | undefined)[]): Required<ModelAccess> {
  const all = (part: keyof ModelAccess): string[] => [
    ...new Set(ways.flatMap((way) => (way ? (way[part] ?? []) : []))),
  ];
  return { hosts: all('hosts'), keys: all('keys'), read: all('read') };
}

/** The hosts of the addresses in those variables whose names match. */
export function addressesIn(env: Environment, names: RegExp): ModelAccess {
  return { hosts: Object.entries(env).flatMap(([name, value]) => (names.test(name) ? hostsIn(value) : [])) };
}

export function isOn(value: string | undefined): boolean {
  return /^(?:1|true|yes|on)$/i.test(value ?? '');
}

/** Keys in variables only. `~/.aws` stays hidden, because it holds every profile of the user's. */
export function bedrock(
  env: Environment,
  region = env.AWS_REGION ?? env.AWS_DEFAULT_REGION ?? 'us-east-1',
): ModelAccess {
  return {
    hosts: [`bedrock-runtime.${region}.amazonaws.com`, `bedrock.${region}.amazonaws.com`],
    keys: env.AWS_BEARER_TOKEN_BEDROCK
      ? ['AWS_BEARER_TOKEN_BEDROCK']
      : ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  };
}

/** It signs in with Google's application default credentials. */
export function vertex(env: Environment, region: string): ModelAccess {
  const usual = path.join(homeIn(env), '.config', 'gcloud', 'application_default_credentials.json');
  return {
    hosts: ['aiplatform', `${region}-aiplatform`, `aiplatform.${region}.rep`, 'oauth2'].map(
      (name) => `${name}.googleapis.com`,
    ),
    keys: ['GOOGLE_APPLICATION_CREDENTIALS'],
    read: [env.GOOGLE_APPLICATION_CREDENTIALS ?? usual],
  };
}
