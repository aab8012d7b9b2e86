import fs from 'node:fs/promises';
import path from 'node:path';
import { parseEnv } from 'node:util';
import { isSecretName, keysIn } from '../../system/redact';
import { decodeText } from '../../system/text';
import type { Git } from '../git';
import { ignoredFiles } from '../isolation/copies';
import type { Repository } from '../repository';

const ENVIRONMENT_FILE = /(?:^|\/)(?:\.env(?:rc)?(?:[.-][^/]*)?|[^/]*\.env|\.dev\.vars)$/;
/** As `OAUTH_TOKEN_URL` or `SECRET_FILE`, which only say where a secret is. */
const NAMES_A_PLACE = /_(?:URL|URI|ENDPOINT|PATH|FILE|DIR)$|^GOOGLE_APPLICATION_CREDENTIALS$/i;
const SHORTEST = 12;

/** The secret values in the environment files that `copy` names, each with words that name it and do not give it away. */
export async function copiedSecrets(repository: Repository, copy: string[]): Promise<Map<string, string>> {
  const files = (await ignoredFiles(repository, copy)).filter(
    (file) => ENVIRONMENT_FILE.test(file) && !/(?:^|\/)node_modules\//.test(file),
  );
  const secrets = new Map<string, string>();
  for (const file of files) {
    // A link may dangle, or the file may be no text. Then no program reads variables from it either.
    const [text] = await Promise.allSettled([
      fs.readFile(path.join(repository.root, file)).then((bytes) => decodeText(bytes, file)),
    ]);
    const variables = parseEnv(text.status === 'fulfilled' ? text.value : '');
    for (const [secret, name] of secretsAmong(variables)) secrets.set(secret, `the value of ${name} in ${file}`);
  }
  return secrets;
}

/** The secret values among variables or fields, each with its name. */
export function secretsAmong(variables: object): [secret: string, name: string][] {
  return Object.entries(variables).flatMap(([name, value]: [string, unknown]): [string, string][] => {
    if (typeof value !== 'string') return [];
    const secret =
      isSecretName(name) && !NAMES_A_PLACE.test(name) ? value : /:\/\/[^\s:/]*:([^\s/]+)@/.exec(value)?.[1];
    return secret !== undefined && secret.length >= SHORTEST ? [[secret, name]] : [];
  });
}

/** Names the first secret in a file's bytes that is nowhere in `base`. */
export async function newSecretIn(
  git: Git,
  base: string,
  bytes: Buffer,
  copied: Map<string, string>,
): Promise<string | undefined> {
  const values = [...copied.keys()].filter((value) => bytes.includes(value) || bytes.includes(value, 0, 'utf16le'));
  const candidates = [...new Set([...values, ...keysIn(bytes.toString('latin1'))])];
  if (candidates.length === 0) return undefined;
  // On standard input, since other users can read a command line.
  const input = `${candidates
    .flatMap((secret) => secret.split('\n'))
    .filter(Boolean)
    .join('\n')}\n`;
  const { stdout } = await git.run(
    ['grep', '--text', '-h', '-o', '--no-color', '--no-line-number', '--no-column', '-F', '-f', '-', base],
    { input, accept: [1] },
  );
  const known = new Set(stdout.toString().split('\n'));
  const secret = candidates.find((each) => each.split('\n').some((line) => line !== '' && !known.has(line)));
  return secret === undefined ? undefined : (copied.get(secret) ?? 'a key or token of a known form');
}
