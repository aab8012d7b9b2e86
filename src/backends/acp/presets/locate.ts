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

export const NODE_DOWNLOAD = 'https://nodejs.org/en/download';

/** The installed program, or else its pinned package through `npx`. */
export async function locate(distribution: Distribution, where: Where): Promise<Program | MissingFault> {
  const { label, binary, vendorBinary, npm, url } = distribution;
  const install = `npm install --global ${npm.name}@${npm.version}`;
  const installed = await findProgram(binary, where);
  if (installed) return { kind: 'program', command: installed, args: [], installed: true, downloads: false, install };
  const npx = await findProgram('npx', where);
  if (!npx) {
    return {
      kind: 'missing',
      message: `${label} needs "${binary}", or a current Node.js with "npx" to download it. ${whereCadreLooked(where)}`,
      // npx comes with npm, so the line that installs it is seldom of use.
      ...((await findProgram('npm', where)) ? { install, url } : { url: NODE_DOWNLOAD }),
    };
  }
  return {
    kind: 'program',
    command: npx,
    args: ['--yes', `${npm.name}@${npm.version}`],
    installed: vendorBinary !== undefined && (await findProgram(vendorBinary, where)) !== undefined,
    downloads: true,
    install,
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
