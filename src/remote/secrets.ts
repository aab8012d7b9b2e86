import { LARGEST_FILE } from '../changes/checks/contents';
import { copiedSecrets, newSecretIn, secretsAmong } from '../changes/checks/secrets';
import { changedBy, SUBMODULE_MODE, type ChangedPath } from '../changes/diff';
import type { Git } from '../changes/git';
import type { Repository } from '../changes/repository';
import type { Environment } from '../system/child';
import { isRecord } from '../system/json';
import { withoutKeys } from '../system/redact';

/** A file that adds a secret, which `what` names without giving it away. */
export type Leak = ChangedPath & { what: string };

/** What must not leave this machine: keys of a known form, and the secret values of its variables and environment files. */
export class Secrets {
  private constructor(private readonly known: Map<string, string>) {}

  static async of(env: Environment, repository: Repository, copy: string[]): Promise<Secrets> {
    const variables = secretsAmong(env).map(([value, name]) => [value, `the value of the variable ${name}`] as const);
    return new Secrets(new Map([...variables, ...(await copiedSecrets(repository, copy))]));
  }

  hide(text: string): string {
    return withoutKeys(text, this.known.keys());
  }

  /** For settings and commands, which would not work with a part hidden. A field such as `apiKeyEnv` only names a secret. */
  areIn(value: unknown): boolean {
    if (typeof value === 'string') return this.hide(value) !== value;
    if (Array.isArray(value)) return value.some((item) => this.areIn(item));
    if (!isRecord(value)) return false;
    const isLiteral = ([secret, name]: [string, string]): boolean => !name.endsWith('Env') && !secret.includes('${');
    return secretsAmong(value).some(isLiteral) || this.areIn(Object.values(value));
  }

  /** The files of `tree` that have a secret which is nowhere in `base`. */
  async leaksBetween(git: Git, base: string, tree: string): Promise<Leak[]> {
    const leaks: Leak[] = [];
    for (const file of base === tree ? [] : await changedBy(git, 'diff-tree', base, tree)) {
      const object = file.new?.mode === SUBMODULE_MODE ? undefined : file.new?.object;
      if (object === undefined || ((await git.describe(object))?.size ?? 0) > LARGEST_FILE) continue;
      const what = await newSecretIn(git, base, await git.read(object), this.known);
      if (what !== undefined) leaks.push({ ...file, what });
    }
    return leaks;
  }
}

export function describeLeaks(leaks: Leak[]): string {
  return leaks.map(({ path, what }) => `${path} has ${what}`).join(', and ');
}

/** A copy of plain data in which every string, also a key's, has been through `change`. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  const visit = (each: unknown): unknown => {
    if (typeof each === 'string') return change(each);
    if (Array.isArray(each)) return each.map(visit);
    return isRecord(each)
      ? Object.fromEntries(Object.entries(each).map(([key, item]) => [change(key), visit(item)]))
      : each;
  };
  return visit(value) as T;
}
