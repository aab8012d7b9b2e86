import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as bodyOf } from 'node:stream/consumers';
import { WebSocketServer, type WebSocket } from 'ws';
import { until } from './until';

export const BOT = 'UBOT00001';
export const TOKENS = { bot: 'xoxb-1111-dummy-bot-token', app: 'xapp-1-A111-dummy-app-token' };

/** What happens to a call instead of the usual. `lost`: Slack carries it out, and its answer never arrives. */
export type Mishap = { retryAfter: number } | { error: string } | 'lost' | undefined;

export type SlackServer = Awaited<ReturnType<typeof startSlack>>;

/** A stand-in for Slack on loopback: the Web API methods that Cadre calls, and Socket Mode. */
export async function startSlack() {
  let counter = 0;
  const nextTs = () => `${Math.floor(Date.now() / 1000)}.${String(++counter).padStart(6, '0')}`;
  const tickets = new Set<string>();
  const sockets: WebSocket[] = [];
  const acknowledged = new Set<string>();
  /** Every Web API call, with its arguments. */
  const calls = [];
  /** What the bot has posted, as it now stands. */
  const messages = [];
  const imOf = (id: string) => (/^[UW]/.test(id) ? `D${id.slice(1)}` : id);

  /** Slack's limits on the blocks that Cadre uses. */
  function blocksOf(json: string) {
    const blocks = JSON.parse(json);
    const isSound = ({ type, text }) => type !== 'section' || (text.text.length > 0 && text.text.length <= 3000);
    if (blocks.length > 50 || !blocks.every(isSound)) throw new Error('invalid_blocks');
    return blocks;
  }

  const methods = {
    'auth.test': () => ({ user_id: BOT, bot_id: 'B1', team: 'Example', team_id: 'T1' }),
    'apps.connections.open'() {
      tickets.add(`/link/?ticket=${++counter}`);
      return { url: `${slack.linkAt}/link/?ticket=${counter}` };
    },
    'chat.postMessage'({ channel, thread_ts, text, blocks }) {
      const message = { channel: imOf(channel), ts: nextTs(), thread_ts, text, blocks: blocksOf(blocks) };
      messages.push(message);
      return { channel: message.channel, ts: message.ts, message };
    },
    'chat.update'({ channel, ts, text, blocks }) {
      const message = messages.find((each) => each.channel === channel && each.ts === ts);
      if (!message) throw new Error('message_not_found');
      return Object.assign(message, { text, blocks: blocksOf(blocks) });
    },
    'chat.postEphemeral': () => ({ message_ts: nextTs() }),
    'reactions.add': () => ({}),
    'users.info': ({ user }) => ({ user: { id: user, name: user.toLowerCase(), real_name: `Name of ${user}` } }),
    'conversations.open': ({ users }) => ({ channel: { id: imOf(users) } }),
    'conversations.history': ({ channel }) => ({
      messages: messages.filter((each) => each.channel === channel && !each.thread_ts).reverse(),
    }),
    'conversations.replies': ({ channel, ts }) => ({
      messages: messages.filter((each) => each.channel === channel && each.thread_ts === ts),
    }),
  };

  function carryOut(method: string, args: object, authorization: string | undefined) {
    const token = method === 'apps.connections.open' ? TOKENS.app : TOKENS.bot;
    try {
      if (authorization !== `Bearer ${token}`) throw new Error('invalid_auth');
      if (!(method in methods)) throw new Error('unknown_method');
      return { ok: true, ...methods[method](args) };
    } catch (error) {
      return { ok: false, error: error.message };
    }
  }

  const server = http.createServer(async (request, response) => {
    const method = request.url.replace('/api/', '');
    const args = Object.fromEntries(new URLSearchParams(await bodyOf(request)));
    const call = { ...args, method };
    calls.push(call);
    const mishap = slack.mishap(call);
    const answer = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    if (typeof mishap === 'object' && 'retryAfter' in mishap)
      return answer(429, { ok: false, error: 'ratelimited' }, { 'retry-after': mishap.retryAfter });
    if (typeof mishap === 'object') return answer(200, { ok: false, ...mishap });
    const result = carryOut(method, args, request.headers.authorization);
    return mishap === 'lost' ? request.socket.destroy() : answer(200, result);
  });
  // A ticket is good for one connection.
  const socketServer = new WebSocketServer({ server, verifyClient: ({ req }) => tickets.delete(req.url) });
  socketServer.on('connection', (socket) => {
    sockets.push(socket);
    socket.on('message', (data) => acknowledged.add(JSON.parse(data.toString()).envelope_id));
    socket.send(JSON.stringify({ type: 'hello', num_connections: 1, connection_info: { app_id: 'A111' } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const open = () => sockets.filter((socket) => socket.readyState === socket.OPEN);
  const connected = () => until('a Socket Mode connection', () => open().at(-1));

  /** Resolves once it is acknowledged. */
  async function deliver(type: string, payload: object, more = {}) {
    const envelope_id = `envelope-${++counter}`;
    (await connected()).send(JSON.stringify({ envelope_id, type, payload, accepts_response_payload: false, ...more }));
    await until('an acknowledgement', () => acknowledged.has(envelope_id));
  }

  const slack = {
    calls,
    messages,
    sockets,
    open,
    connected,
    /** Tokens never go anywhere without this address. */
    address: { CADRE_SLACK_API_URL: `${origin}/api/` },
    env: { CADRE_SLACK_API_URL: `${origin}/api/`, SLACK_BOT_TOKEN: TOKENS.bot, SLACK_APP_TOKEN: TOKENS.app },
    /** Where it sends a client for Socket Mode. */
    linkAt: origin.replace('http', 'ws'),
    mishap: (() => undefined) as (call) => Mishap,
    /** A message event; by default a direct one. Resolves to its payload, for `redeliver`, with its `ts`. */
    async write(user: string, text: string, fields = {}) {
      const event = { type: 'message', channel: imOf(user), channel_type: 'im', user, text, ts: nextTs(), ...fields };
      const payload = { type: 'event_callback', team_id: 'T1', event_id: `Ev${++counter}`, event };
      await deliver('events_api', payload, { retry_attempt: 0, retry_reason: '' });
      return { payload, ts: event.ts };
    },
    redeliver: ({ payload }) => deliver('events_api', payload, { retry_attempt: 1, retry_reason: 'timeout' }),
    /** Presses a button as `message` showed it. */
    click(user: string, message, label: string) {
      const { action_id, value } = slack.buttons(message).find(({ text }) => text.text === label);
      const actions = [{ type: 'button', block_id: 'b', action_id, value, action_ts: nextTs() }];
      const place = { channel: { id: message.channel }, message };
      return deliver('interactive', { type: 'block_actions', user: { id: user }, ...place, actions });
    },
    buttons: ({ blocks }) => blocks.find(({ type }) => type === 'actions')?.elements ?? [],
    /** A copy of the card with buttons that shows this text. */
    card: async (text: string) =>
      structuredClone(
        await until(`a card for ${text}`, () =>
          messages.find((each) => slack.buttons(each).length > 0 && JSON.stringify(each.blocks).includes(text)),
        ),
      ),
    /** The last line of a card, once its buttons are gone. */
    verdict: ({ ts }) =>
      until('a verdict', () => {
        const card = messages.find((each) => each.ts === ts);
        return slack.buttons(card).length === 0 && card.blocks.at(-1).elements[0].text;
      }),
    /** The texts in a thread, once it has `count`. */
    thread: (ts: string, count: number) =>
      until(`${count} replies`, () => {
        const texts = messages.filter(({ thread_ts }) => thread_ts === ts).map(({ blocks }) => blocks[0].text.text);
        return texts.length >= count && texts;
      }),
    async close() {
      for (const socket of sockets) socket.terminate();
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
  return slack;
}
