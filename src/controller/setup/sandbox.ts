import type { Readiness } from '../../backends/readiness';
import { permissionOf } from '../../config/backends';
import { whyNoSandbox } from '../../sandbox/availability';
import type { Surroundings } from './survey';

/** Whether there is a sandbox, and which backends' workers would run in it. */
export async function sandbox({ env, processes, backends, settings }: Surroundings): Promise<Readiness> {
  const missing = await whyNoSandbox(env, processes);
  if (missing) {
    const text = missing.command
      ? 'Run this command to set up the sandbox.'
      : 'Use a Linux machine that allows user namespaces, or add rules to permissions.allow.';
    return {
      state: 'missing',
      detail: `${missing.reason} So every agent asks before it runs a command.`,
      fix: { text, command: missing.command },
    };
  }
  const { current } = settings;
  const agents = [...backends].filter(([, backend]) => !backend.runsCommand && !backend.typesInto);
  const inMode = agents.filter(
    ([name]) => (permissionOf(current.backends[name]) ?? (settings.confines && 'sandbox')) === 'sandbox',
  );
  if (inMode.length === 0)
    return {
      state: 'ready',
      detail: `It works, and is not used, because permissions.default is "${current.permissions.default}".`,
    };
  const names = (canBe: boolean): string[] =>
    inMode.flatMap(([name, backend]) => ((backend.needsInSandbox !== undefined) === canBe ? name : []));
  const [confined, others] = [names(true), names(false)];
  const sentences = [
    confined.length > 0 && `Workers in a worktree are sandboxed on ${confined.join(', ')}.`,
    others.length > 0 && `Those on ${others.join(', ')} are not, and ask before they run a command.`,
  ];
  return { state: 'ready', detail: sentences.filter(Boolean).join(' ') };
}
