import path from 'node:path';
import { findProgram } from '../../../system/find-program';
import { variableName } from '../../../system/variables';
import type { MissingFault, Program, Where } from '../preset';

export interface Distribution {
  label: string;
  /** The program that speaks ACP. */
  binary: string;
  /** The vendor's own program, where `binary` is an adapter for it. */
  vendorBinary?: string;
  /** The npm package that provides `binary`, and the version that Cadre is tested with. */
  npm: { name: string; version: string };
  url: string;
}

/** The installed program, or else its pinned package through `npx`. */
export async function locate(distribution: Distribution, where: Where): Promise<Program | MissingFault> {
  const { label, binary, vendorBinary, npm, url } = distribution;
  const installed = await findProgram(binary, where);
  if (installed) return { kind: 'program', command: installed, args: [], installed: true, downloads: false };
  const npx = await findProgram('npx', where);
  if (!npx) {
    return {
      kind: 'missing',
      message: `${label} needs "${binary}", or "npx" to download it. ${whereCadreLooked(where)}`,
      install: `npm install --global ${npm.name}@${npm.version}`,
      url,
    };
  }
  return {
    kind: 'program',
    command: npx,
    args: ['--yes', `${npm.name}@${npm.version}`],
    installed: vendorBinary !== undefined && (await findProgram(vendorBinary, where)) !== undefined,
    downloads: true,
  };
}

export function pathFolders({ env }: Where): string[] {
  const value = env[variableName(env, 'PATH')] ?? '';
  return [...new Set(value.split(path.delimiter).filter(Boolean))];
}

export function whereCadreLooked(where: Where): string {
  const folders = pathFolders(where);
  return folders.length > 0 ? `Cadre looked in ${folders.join(', ')}.` : 'PATH is empty.';
}
