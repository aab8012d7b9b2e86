import path from 'node:path';
import type { Command } from 'commander';
import { checkAccess, MANIFEST, NEW_APP_URL, WHERE_TO_FIND } from '../bridges/slack/setup';
import { accessFrom } from '../bridges/slack/tokens';
import { SLACK_VARIABLES } from '../config/slack';
import type { OutputOf } from '../controller/catalogue';
import { Refusal } from '../operations/refusal';
import { cadreHome } from '../store/layout';
import { finish } from './command';
import { callAndShow } from './operations';
import { print, printJson } from './output';
import { EXIT, withController, type Flags } from './session';

export function addSlackCommands(program: Command): void {
  const slack = program.command('slack').description('connect this folder to Slack');
  slack
    .command('setup')
    .description('check the tokens and the settings, and print the steps that are left')
    .action(() => finish(slack, setUp));
  slack
    .command('manifest')
    .description("print the Slack app's manifest")
    .action(() => print(MANIFEST));
  slack
    .command('status')
    .description('say whether Slack is connected')
    .action(() => finish(slack, (flags) => callAndShow(flags, 'get_slack_status', {}, statusText)));
}

async function setUp(flags: Flags): Promise<number> {
  const access = accessFrom(undefined, process.env);
  if (typeof access === 'string') throw new Refusal(access);
  const checked = access && (await checkAccess(access));
  if (checked && 'problem' in checked) throw new Error(checked.problem);
  const { allowed_users } = await withController(flags, undefined, (client) => client.call('get_slack_status', {}));
  const tokenSteps = [
    `Create the app from Cadre's manifest:\n   ${NEW_APP_URL}`,
    `${WHERE_TO_FIND.bot} Set ${SLACK_VARIABLES.bot} to it.`,
    `${WHERE_TO_FIND.app} Set ${SLACK_VARIABLES.app} to it.`,
  ];
  const config = path.join(cadreHome(process.env), 'config.yaml');
  const userStep = `${WHERE_TO_FIND.users} List who may command Cadre in ${config}:\n   slack: { allowedUsers: [U012AB3CD] }`;
  const steps = [...(checked ? [] : tokenSteps), ...(allowed_users.length > 0 ? [] : [userStep])];
  const lines = [
    ...(checked ? [`The tokens work, in the workspace "${checked.team}".`] : []),
    ...steps.map((step, index) => `${index + 1}. ${step}`),
    steps.length > 0 ? 'Then run "cadre slack setup" again.' : 'Start "cadre serve" here, and write to Cadre in Slack.',
  ];
  if (flags.json) printJson({ ready: steps.length === 0, team: checked?.team, steps });
  else print(lines.join('\n'));
  return EXIT.success;
}

function statusText({ state, team, problem, allowed_users, ea, waiting }: OutputOf<'get_slack_status'>): string {
  const states = {
    off: 'Not connected. A window or "cadre serve" connects once "cadre slack setup" has no step left.',
    connecting: 'Connecting.',
    connected: `Connected to "${team ?? ''}".`,
  };
  return [
    problem ?? states[state],
    `Obeys: ${allowed_users.join(', ') || 'nobody'}`,
    `Messages go to the EA "${ea}".`,
    `Waiting to be sent: ${waiting}`,
  ].join('\n');
}
