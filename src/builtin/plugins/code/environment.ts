import type { Environment } from '../../../system/child';

/** A terminal makes programs start a pager or an editor, which would wait for keys that nobody presses. */
export function unattended(env: Environment): Environment {
  const pagers = [
    'PAGER',
    'GIT_PAGER',
    'GH_PAGER',
    'MANPAGER',
    'SYSTEMD_PAGER',
    'AWS_PAGER',
    'PSQL_PAGER',
    'BAT_PAGER',
  ];
  return { ...env, ...Object.fromEntries(pagers.map((name) => [name, 'cat'])), GIT_EDITOR: 'true' };
}
