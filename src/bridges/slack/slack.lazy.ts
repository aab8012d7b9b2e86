import { SocketModeClient } from '@slack/socket-mode';
import {
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type Logger,
  type WebClientOptions,
} from '@slack/web-api';
import { onAbort, settlesWithin } from '../../system/abort';
import { messageOf } from '../../system/errors';
import { dispatcherFor } from '../../system/network';
import { networkFailureOf } from '../../system/network-failure';
import { redact } from '../../system/redact';
import type { Failure, Result, SlackAccess, SlackApi } from './api';

const TIMEOUT_MS = 20_000;
/** This machine's clock may be ahead of Slack's. */
const CLOCK_SLACK_MS = 300_000;
const PAGE = 200;

/** Failures come back as results, and what the libraries would print can hold tokens and tickets. */
const nothing = (): void => undefined;
const silent: Logger = {
  ...{ debug: nothing, info: nothing, warn: nothing, error: nothing, setLevel: nothing, setName: nothing },
  getLevel: () => LogLevel.ERROR,
};

function failureOf(error: unknown): Failure {
  if (error instanceof WebAPIRateLimitedError)
    return { ok: false, error: 'ratelimited', refused: true, retryAfterMs: error.retryAfter * 1000 };
  // For a body that is not JSON, as from a proxy, the library gives that body as the code.
  if (error instanceof WebAPIPlatformError && /^\w{1,80}$/.test(error.data.error))
    return { ok: false, error: error.data.error, refused: true };
  const message = error === undefined ? 'the connection was closed' : redact(messageOf(error)).slice(0, 200);
  return { ok: false, error: networkFailureOf(error) ?? message, refused: false };
}

async function attempt<T extends object>(call: () => Promise<T>): Promise<Result<T>> {
  try {
    return { ...(await call()), ok: true };
  } catch (error) {
    return failureOf(error);
  }
}

/** The libraries' own retries are off: they would repeat a post whose answer was lost, and cannot be called off. */
export function slackApi({ bot, app, apiUrl }: SlackAccess): SlackApi {
  const clientOptions: WebClientOptions = {
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: TIMEOUT_MS,
    ...(apiUrl !== undefined && { slackApiUrl: apiUrl }),
  };
  const web = new WebClient(bot, { ...clientOptions, logger: silent });

  /** A post may name a member, but the history needs that member's channel. */
  async function channelOf(id: string): Promise<string> {
    return /^[UW]/.test(id) ? ((await web.conversations.open({ users: id })).channel?.id ?? id) : id;
  }

  return {
    identify: () =>
      attempt(async () => {
        const { user_id = '', team = '' } = await web.auth.test();
        return { botUser: user_id, team };
      }),
    checkAppToken: () =>
      attempt(() => new WebClient(app, { ...clientOptions, logger: silent }).apps.connections.open()),
    async listen(on, env, signal) {
      // A peer that has stalled never closes its end.
      const hangUp = new AbortController();
      const route = await attempt(async () => ({ dispatcher: await dispatcherFor(env, { signal: hangUp.signal }) }));
      if (!route.ok) return route;
      // Its own reconnection ends in an unhandled rejection when the network is down (3.2).
      const socket = new SocketModeClient({
        appToken: app,
        clientOptions: { ...clientOptions, fetch },
        dispatcher: route.dispatcher,
        logger: silent,
        autoReconnectEnabled: false,
      });
      socket.on('slack_event', ({ type, body, ack }: { type: string; body: unknown; ack: () => Promise<void> }) =>
        // Slack delivers an event again if the acknowledgement did not reach it.
        on.envelope({ type, payload: body, acknowledge: () => void Promise.allSettled([ack()]) }),
      );
      const ended = new Promise((resolve) => socket.once('disconnected', resolve));
      const started = attempt(() => socket.start());
      const stopListening = onAbort(signal, () => void socket.disconnect());
      try {
        if (!(await settlesWithin(started, 2 * TIMEOUT_MS, signal))) {
          void socket.disconnect();
          return failureOf(new Error('Slack did not say hello'));
        }
        const result = await started;
        if (!result.ok) return result;
        on.connected();
        await ended;
        return { ok: true };
      } finally {
        stopListening();
        hangUp.abort();
      }
    },
    post: ({ channel, threadTs }, content) =>
      attempt(async () => {
        // To unfurl a link, Slack would fetch whatever address an agent wrote.
        const options = { channel, thread_ts: threadTs, unfurl_links: false, unfurl_media: false };
        const sent = await web.chat.postMessage({ ...content, ...options });
        return { posted: { channel: sent.channel ?? channel, ts: sent.ts ?? '' } };
      }),
    update: (posted, content) => attempt(() => web.chat.update({ ...posted, ...content }).then(() => ({ posted }))),
    find: (place, blockId, since) =>
      attempt(async () => {
        const channel = await channelOf(place.channel);
        const query = { channel, oldest: String(Math.floor((since - CLOCK_SLACK_MS) / 1000)), limit: PAGE };
        let cursor: string | undefined;
        do {
          const page = await (place.threadTs === undefined
            ? web.conversations.history({ ...query, cursor })
            : web.conversations.replies({ ...query, cursor, ts: place.threadTs }));
          const ts = page.messages?.find(({ blocks }) => blocks?.some(({ block_id }) => block_id === blockId))?.ts;
          if (ts !== undefined) return { posted: { channel, ts } };
          cursor = page.response_metadata?.next_cursor;
        } while (cursor);
        return {};
      }),
    whisper: ({ channel, threadTs }, user, text) =>
      attempt(() => web.chat.postEphemeral({ channel, thread_ts: threadTs, user, text })),
    markSeen: ({ channel, ts }) => attempt(() => web.reactions.add({ channel, timestamp: ts, name: 'eyes' })),
    nameOf: (user) =>
      attempt(async () => {
        const found = (await web.users.info({ user })).user;
        return { name: found?.real_name || found?.name };
      }),
  };
}
