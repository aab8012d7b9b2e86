import type { Environment, Processes } from '../system/child';
import { findProgram } from '../system/find-program';
import { outputOf } from '../system/output-of';
import { readText } from '../system/text';

const TIMEOUT_MS = 10_000;
const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat', bash: 'bash' };
const INSTALLERS = { 'apt-get': 'install', dnf: 'install', pacman: '-S', zypper: 'install', apk: 'add' };
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
/** The namespaces and mounts that a real sandbox needs. */
const TRIAL = '--unshare-user --unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc true'.split(' ');

/** Why this machine has no sandbox, as a sentence, and the shell line that would give it one. */
export interface NoSandbox {
  reason: string;
  command?: string;
}

export async function whyNoSandbox(
  env: Environment,
  processes: Pick<Processes, 'spawn'>,
): Promise<NoSandbox | undefined> {
  if (process.platform !== 'linux')
    return { reason: "Cadre's sandbox needs Linux, which may be WSL 2 or a container." };
  const place = { cwd: '/', env };
  const missing: string[] = [];
  for (const [program, name] of Object.entries(PACKAGES)) if (!(await findProgram(program, place))) missing.push(name);
  const bwrap = await findProgram('bwrap', place);
  if (missing.length > 0 || bwrap === undefined) {
    const reason = `The sandbox needs ${missing.join(' and ')}, which ${missing.length > 1 ? 'are' : 'is'} not installed.`;
    for (const [installer, verb] of Object.entries(INSTALLERS))
      if (await findProgram(installer, place))
        return { reason, command: `sudo ${installer} ${verb} ${missing.join(' ')}` };
    return { reason };
  }
  const { code, stderr } = await outputOf(processes, { ...place, command: bwrap, args: TRIAL }, TIMEOUT_MS);
  if (code === 0) return undefined;
  if ((await readText(APPARMOR_SWITCH).catch(() => '')).trim() !== '1')
    return {
      reason: `This system does not let bubblewrap make its namespaces (${stderr.trim().split('\n')[0] ?? ''}).`,
    };
  const profile = `profile bwrap ${bwrap} flags=(unconfined) { userns, }`;
  return {
    reason: 'AppArmor does not let bubblewrap make a user namespace.',
    command: `printf 'abi <abi/4.0>,\\n${profile}\\n' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`,
  };
}
