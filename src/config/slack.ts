import { z } from 'zod';
import type { Environment } from '../system/child';

export const SLACK_USER_ID = /^[UW][A-Z0-9]{2,30}$/;

export const slackSettings = z.strictObject({
  allowedUsers: z
    .array(z.string().regex(SLACK_USER_ID, 'give a member id such as U012AB3CD, not a name'))
    .describe(
      'The Slack member ids of the people who may give goals and answer permission requests from Slack. If there are none, nobody may.',
    ),
  ea: z
    .string()
    .describe(
      'The name of the executive assistant that gets messages from Slack. If it is empty or unknown, the first one gets them.',
    ),
  channel: z
    .string()
    .regex(/^(?:[CDGUW][A-Z0-9]{2,30})?$/, 'give a channel id such as C012AB3CD, not a name')
    .describe(
      "The id of the channel for messages that belong to no Slack thread, such as the watchdog's reports. If it is empty, they go to the first allowed user as direct messages.",
    ),
});
export type SlackSettings = z.infer<typeof slackSettings>;

export const DEFAULT_SLACK: SlackSettings = { allowedUsers: [], ea: '', channel: '' };

/** Where Cadre writes when nobody asked in Slack. Absent while Slack is not set up. */
export function homeChannel({ channel, allowedUsers }: SlackSettings): string | undefined {
  return channel || allowedUsers[0];
}

export const SLACK_VARIABLES = { bot: 'SLACK_BOT_TOKEN', app: 'SLACK_APP_TOKEN' };

/** Removes Slack's tokens, with which an agent could read the workspace and answer its own requests. */
export function withoutSlackTokens(env: Environment): Environment {
  const hidden = Object.values(SLACK_VARIABLES);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !hidden.includes(name.toUpperCase())));
}
