import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';

const KEPT = ['PATH', 'TMPDIR', 'TERM', 'CI', 'NO_COLOR', 'FORCE_COLOR', 'CADRE_TEST_RUNS', 'CADRE_TEST_SEED'];
const KEPT_ON_WINDOWS = ['SystemRoot', 'SystemDrive', 'ComSpec', 'PATHEXT', 'TEMP', 'TMP'];
const DISPLAY = ['DISPLAY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR'];

const RAISE_LOOPBACK = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';

/** No key, proxy or setting of the developer's reaches a test, or an agent that a test starts. */
export function emptiedEnvironment(home, { display }) {
  const windows = process.platform === 'win32';
  const names = [...KEPT, ...(windows ? KEPT_ON_WINDOWS : []), ...(display ? DISPLAY : [])];
  return {
    ...Object.fromEntries(names.map((name) => [name, process.env[name]])),
    ...(display && { XAUTHORITY: process.env.XAUTHORITY ?? path.join(os.homedir(), '.Xauthority') }),
    ...(windows ? { USERPROFILE: home } : { SHELL: '/bin/bash' }),
    HOME: home,
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
  };
}

/** The words that start a command with no network but loopback. Says so, and gives none, where that cannot be had. */
export function loopbackOnly({ display }) {
  const flags = process.getuid?.() === 0 ? ['--net'] : ['--user', '--map-root-user', '--net'];
  const prefix = ['unshare', ...flags, 'sh', '-c', RAISE_LOOPBACK, 'sh'];
  const obstacle = obstacleTo(prefix, display);
  if (!obstacle) return prefix;
  console.log(`Note: this suite can reach the network, because ${obstacle}.`);
  return [];
}

function obstacleTo([command, ...args], display) {
  if (process.platform !== 'linux') return 'only Linux has network namespaces';
  if (display && /^[^:]/.test(process.env.DISPLAY ?? '')) return 'the display is reached over it';
  const { status, error, stderr } = spawnSync(command, [...args, 'true'], { encoding: 'utf8' });
  if (status === 0) return undefined;
  return `no network namespace could be made with unshare and ip (${error?.message ?? stderr.trim()})`;
}
