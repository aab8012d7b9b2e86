import { oneLine } from '../../system/excerpt';
import { networkFailureIn } from '../../system/network-failure';
import type { Fault } from '../contract';

const NPM_ERROR = /^npm (?:error|ERR!) (.+)/gm;
const CAUSES: Record<string, string> = {
  E401: 'the registry wants you to sign in',
  E403: 'the registry refuses access to it',
  E404: 'the registry does not have it',
  ETARGET: 'the registry does not have that version',
  EACCES: 'npm may not write to its own folder',
  ENOSPC: 'the disk is full',
};

/** What to say in place of `log`, if that shows that npx could not install an agent. `install` is a shell line. */
export function downloadFailure(label: string, log: string, install: string | undefined): Fault | undefined {
  const lines = [...log.matchAll(NPM_ERROR)].map(([, line = '']) => line.trim());
  if (lines.length === 0) return undefined;
  const code = lines.find((line) => line.startsWith('code '))?.slice('code '.length);
  const network = networkFailureIn(lines.join('\n'));
  const cause = network
    ? `npm's registry could not be reached: ${network}. Check your network and npm's proxy settings`
    : (CAUSES[code ?? ''] ?? `npm failed with "${oneLine(code ?? lines[0] ?? '', 200)}"`);
  const advice = install === undefined ? '' : ` To see all that npm says, run "${install}".`;
  return { kind: 'missing', message: `${label} could not be downloaded, because ${cause}.${advice}`, install };
}
