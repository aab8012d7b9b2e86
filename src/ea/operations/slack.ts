import { z } from 'zod';
import { agentWithKey } from '../../agents/hierarchy';
import { openThread } from '../../agents/open-thread';
import type { Org } from '../../agents/org';
import type { Scope } from '../../agents/scope';
import type { AgentRecord } from '../../agents/state';
import { threadOf } from '../../agents/threads';
import { homeChannel } from '../../config/slack';
import { operationsOn, type CallContext } from '../../operations/operation';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import type { PullRequests } from '../pulls/pull-requests';
import type { SlackOutbox } from '../slack/outbox';
import { placeOf, posted, threadName } from '../slack/state';
import { prose } from './context';

const operation = operationsOn<CallContext & { org: Org; scope: Scope; slack: SlackOutbox; pulls: PullRequests }>();

const channelId = z.string().regex(/^[#@]?[\p{L}\p{N}_.-]{1,80}$/u, 'give a channel id such as C012AB3CD');
const timestamp = z.string().regex(/^\d+\.\d+$/, 'give a Slack timestamp such as "1712345678.000100"');

const slackReply = operation({
  name: 'slack_reply',
  description:
    "Post Markdown in Slack. An EA's answer to a message from Slack is posted without this, so use it only for something more.",
  for: 'anyone',
  offeredWith: 'slack',
  input: z.strictObject({
    channel: channelId.optional().describe("Default: the Slack thread that you work for, or else the user's channel."),
    text: prose,
    thread_ts: timestamp.optional().describe('The thread to reply in.'),
  }),
  async run({ channel, text, thread_ts }, { scope, slack }) {
    const own = channel === undefined ? placeOf(threadOf(scope.self)) : undefined;
    const to = channel ?? own?.channel ?? homeChannel(slack.settings);
    if (to === undefined) throw new Refusal('Slack is not set up, so there is no channel to post in.');
    const messages = await slack.say({ channel: to, threadTs: thread_ts ?? own?.threadTs }, text);
    const isOff = slack.status.state !== 'connected';
    return {
      status: 'queued',
      messages,
      ...(isOff && { note: 'Slack is not connected. The message will be sent once it is.' }),
    };
  },
});

/** The one that the settings name now, or else the first. */
function eaFor({ state }: Org, name: string): AgentRecord {
  const eaStates = [...state.eaStates.values()];
  return agentWithKey(state, (eaStates.find((eaState) => eaState.name === name) ?? eaStates[0])?.key ?? -1);
}

const receiveFromSlack = operation({
  name: 'receive_from_slack',
  description: 'For the Slack bridge: receive a message from an allowed sender. A repeated message is dropped.',
  for: 'people',
  input: z.strictObject({
    channel: channelId,
    ts: timestamp,
    thread_ts: timestamp.optional(),
    user: z.string(),
    user_name: z.string().optional(),
    text: prose,
    addressed: z.boolean().describe('It is a direct message or a mention. Any other counts only in a known thread.'),
  }),
  async run({ channel, ts, thread_ts = ts, user, user_name, text, addressed }, { org, slack, pulls, signal }) {
    const thread = threadName(channel, thread_ts);
    // The event's id would not do here, because Slack sends a mention twice: as a message and as a mention.
    const message = `${channel}/${ts}`;
    const result = (status: 'ignored' | 'forbidden' | 'repeated' | 'stop' | 'stop-all' | 'taken') => ({
      status,
      thread,
    });
    if (!addressed && !slack.knows(thread)) return result('ignored');
    if (!slack.settings.allowedUsers.includes(user)) return result('forbidden');
    if (slack.knows(message)) return result('repeated');

    // Recorded together with its mail, so that one flush stores both.
    const receive = (): Promise<void> => slack.record({ kind: 'received', message, thread });
    const order = /^stop( all)?[.!]?$/i.exec(text.trim());
    // Outside a thread, a bare "stop" can only mean everything.
    if (order) return receive().then(() => result(order[1] || thread_ts === ts ? 'stop-all' : 'stop'));
    const ea = eaFor(org, slack.settings.ea);
    const blocker = org.services.blocker(ea.ea);
    if (blocker) {
      const refusal = `⚠ Cadre cannot take this now. ${blocker.message}`;
      await Promise.all([receive(), slack.say({ channel, threadTs: thread_ts }, refusal)]);
      return result('taken');
    }
    const sender = oneLine(user_name ?? user, 80);
    const heading = `[From ${sender} in Slack, where your answer is posted]`;
    return pulls.issues.send(ea, thread, text, signal, async (words) => {
      // It may have come again while its issue was read.
      if (slack.knows(message)) return result('repeated');
      await Promise.all([
        receive(),
        openThread(org, ea, thread),
        org.mailroom.send(undefined, ea, `${heading}\n${words}`, undefined, thread),
      ]);
      return result('taken');
    });
  },
});

const markSlackSent = operation({
  name: 'mark_slack_sent',
  description: 'For the Slack bridge: take a message out of the outbox. Without `posted`, it was given up.',
  for: 'people',
  input: z.strictObject({ id: z.string(), posted: posted.optional() }),
  async run(sent, { slack }) {
    await slack.record({ kind: 'sent', ...sent });
    return { status: 'updated' };
  },
});

const setSlackStatus = operation({
  name: 'set_slack_status',
  description: 'For the Slack bridge: report the state of its connection.',
  for: 'people',
  input: z.strictObject({
    state: z.enum(['off', 'connecting', 'connected']),
    team: z.string().optional(),
    problem: z.string().optional(),
  }),
  run(status, { slack }) {
    slack.report(status);
    return { status: 'updated' };
  },
});

const getSlackStatus = operation({
  name: 'get_slack_status',
  description: 'Say whether Slack is connected, whom Cadre obeys there, and how many messages wait to be sent.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { org, slack }) => ({
    ...slack.status,
    allowed_users: slack.settings.allowedUsers,
    ea: org.eaStateOf(eaFor(org, slack.settings.ea)).name,
    waiting: slack.waiting,
  }),
});

export const slackOperations = [slackReply, receiveFromSlack, markSlackSent, setSlackStatus, getSlackStatus] as const;
