import type { KnownBlock } from '@slack/web-api';
import type { Letter, Posted } from '../../ea/slack/state';

export interface SlackAccess {
  bot: string;
  app: string;
  /** Absent: Slack's own. */
  apiUrl?: string;
}

export interface Failure {
  ok: false;
  /** Slack's code, such as `channel_not_found`, or else what went wrong on the way. */
  error: string;
  /** Slack answered with `ok: false`. */
  refused: boolean;
  retryAfterMs?: number;
}

export type Result<T = object> = ({ ok: true } & T) | Failure;

export interface Envelope {
  type: string;
  payload: unknown;
  acknowledge(): void;
}

export interface Content {
  text: string;
  blocks: KnownBlock[];
}

type Place = Pick<Letter, 'channel' | 'threadTs'>;

/** What Cadre uses of Slack. Nothing here throws or tries again. */
export interface SlackApi {
  identify(): Promise<Result<{ botUser: string; team: string }>>;
  /** Whether the app token may open a connection. */
  checkAppToken(): Promise<Result>;
  /** One Socket Mode connection. Resolves when it has ended, which `signal` brings about. `env` names its proxy. */
  listen(
    on: { connected(): void; envelope(envelope: Envelope): void },
    env: NodeJS.ProcessEnv,
    signal: AbortSignal,
  ): Promise<Result>;
  post(place: Place, content: Content): Promise<Result<{ posted: Posted }>>;
  update(posted: Posted, content: Content): Promise<Result<{ posted: Posted }>>;
  /** Looks among the messages since `since` (epoch milliseconds) for one with this block. */
  find(place: Place, blockId: string, since: number): Promise<Result<{ posted?: Posted }>>;
  /** Only `user` sees it. */
  whisper(place: Place, user: string, text: string): Promise<Result>;
  markSeen(message: Posted): Promise<Result>;
  nameOf(user: string): Promise<Result<{ name?: string }>>;
}

const BAD_TOKEN = new Set([
  'account_inactive',
  'invalid_auth',
  'missing_scope',
  'not_allowed_token_type',
  'not_authed',
  'team_disabled',
  'token_expired',
  'token_revoked',
]);

export function isBadToken({ error }: Failure): boolean {
  return BAD_TOKEN.has(error);
}

/** `which` is the token that the failed call used. */
export function explain(failure: Failure, which: 'bot' | 'app'): string {
  return isBadToken(failure)
    ? `The ${which} token was refused (${failure.error}). Set Slack up again.`
    : `There is no connection (${failure.error}).`;
}

/** How long to wait after this many failures in a row. */
export function backoffMs(failures: number, { retryAfterMs }: Partial<Failure> = {}): number {
  return retryAfterMs ?? Math.min(60_000, 250 * 2 ** failures);
}

/** Slack's libraries are loaded only here. */
export async function openSlack(access: SlackAccess): Promise<SlackApi> {
  return (await import('./slack.lazy')).slackApi(access);
}
