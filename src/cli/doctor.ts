import type { Command } from 'commander';
import { STATE_WORDS, type SetupCheck, type SetupReport } from '../controller/setup/check';
import { finish } from './command';
import { print, printJson, showStatus } from './output';
import { reportInterrupted, EXIT, interruption, withController, type Flags } from './session';

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check which agents and optional parts are ready, and say how to fix the others')
    .option('--quick', 'start no agent or MCP server, so sign-ins are not checked')
    .action(({ quick }: { quick?: true }) => finish(program, (flags) => doctor(!quick, flags)));
}

function doctor(ask: boolean, flags: Flags): Promise<number> {
  const interrupted = interruption().then(() => undefined);
  return withController({ ...flags, quiet: true }, undefined, async (client) => {
    showStatus('Asking each installed agent and server…');
    // On an interruption, closing the controller ends the check.
    const result = await Promise.race([client.call('check_setup', { ask }), interrupted]).finally(() => showStatus(''));
    if (!result) return reportInterrupted(flags);
    if (flags.json) printJson(result);
    else print(report(result));
    return result.checks.some(({ id, state }) => id === 'settings' && state !== 'ready') ? EXIT.failed : EXIT.success;
  });
}

function report({ ready, checks }: SetupReport): string {
  const nameWidth = Math.max(...checks.map(({ name }) => name.length));
  const stateWidth = STATE_WORDS['sign-in'].length;
  const row = ({ name, state, detail, fix }: SetupCheck): string => {
    const head = `  ${name.padEnd(nameWidth)}  ${STATE_WORDS[state].padEnd(stateWidth)}  `;
    const lines = [
      ...detail.split('\n'),
      fix && `Fix: ${fix.text}`,
      fix?.command && `  $ ${fix.command}`,
      fix?.url && `  ${fix.url}`,
    ];
    return head + lines.filter(Boolean).join(`\n${' '.repeat(head.length)}`);
  };
  const rows = (group: SetupCheck['group']): string[] => checks.filter((check) => check.group === group).map(row);
  const hasAgent = checks.some(({ group, state }) => group === 'agents' && state === 'ready');
  const verdict = ready
    ? 'Cadre is ready. One agent is enough, and the other parts are optional.'
    : hasAgent
      ? 'Correct the settings first.'
      : 'No agent is ready yet. Set one up; a team of plain commands needs none.';
  return ['Agents', ...rows('agents'), '', 'Parts', ...rows('parts'), '', verdict].join('\n');
}
