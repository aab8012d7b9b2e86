import type { Inquiry, Readiness } from '../../backends/readiness';
import type { LiveSettings } from '../../config/live-settings';
import { homeChannel, SLACK_VARIABLES } from '../../config/slack';
import type { SlackStatus } from '../../ea/slack/outbox';
import { didYouMean } from '../../system/suggest';

export function settingsFiles({ problems, current }: LiveSettings, backends: string[]): Readiness {
  const [first] = problems;
  const detail = problems.map(({ message }) => message).join('\n');
  const error = problems.find(({ severity }) => severity === 'error');
  if (error)
    return { state: 'missing', detail, fix: { text: 'Correct that. Until then no agent starts.', file: error.file } };

  const named = [
    ['agent.default', current.agent.default],
    ['watchdog.backend', current.watchdog.backend],
    ...current.recovery.fallback.map((name) => ['recovery.fallback', name]),
  ];
  const [setting, name] = named.find(([, each]) => each && !backends.includes(each)) ?? [];
  if (name) {
    return {
      state: 'missing',
      detail: `${setting} names "${name}", which is not a backend.${didYouMean(name, backends)}`,
      fix: { text: `Name one of ${backends.join(', ')}.`, setting },
    };
  }
  return first
    ? { state: 'ready', detail, fix: { text: 'The rest of the settings applies.', file: first.file } }
    : { state: 'ready', detail: 'They are valid.' };
}

/** It is not run: a test suite may take long, and change files. */
export function verifyCommand({ current: { landing }, unapprovedVerify }: LiveSettings): Readiness {
  if (landing.verify.trim()) return { state: 'ready', detail: `Work lands only if \`${landing.verify}\` passes.` };
  if (unapprovedVerify)
    return {
      state: 'missing',
      detail: `You have not approved this folder's test command, \`${unapprovedVerify}\`, so work is unverified.`,
      fix: { text: 'Try it and approve it.', command: 'cadre init' },
    };
  return {
    state: 'missing',
    detail: 'No test command is set, so work lands unverified.',
    fix: { text: 'Set landing.verify to your test command, such as "npm test".', setting: 'landing.verify' },
  };
}

export function slackLink({ settings }: Inquiry, status: SlackStatus, env: NodeJS.ProcessEnv): Readiness {
  const fix = {
    text: 'Run "Cadre: Set Up Slack" in VS Code, or follow the steps that the command prints.',
    command: 'cadre slack setup',
    setting: 'slack.allowedUsers',
  };
  if (!homeChannel(settings.slack)) return { state: 'missing', detail: 'It is not set up.', fix };
  if (status.state === 'connected') return { state: 'ready', detail: `Connected to "${status.team ?? ''}".` };
  if (status.problem) return { state: 'sign-in', detail: status.problem, fix };
  if (status.state === 'connecting') return { state: 'ready', detail: 'It is connecting.' };
  const unset = Object.values(SLACK_VARIABLES).filter((name) => !env[name]);
  return unset.length > 0
    ? { state: 'sign-in', detail: `It lacks ${unset.join(' and ')}.`, fix }
    : { state: 'ready', detail: 'It has tokens, which "cadre slack setup" tests. "cadre serve" or a window connects.' };
}
