import { z } from 'zod';
import type { SecretStore } from '../../../../store/secrets';
import { parseJson } from '../../../../system/json';

/** A token is renewed this long before it runs out, or halfway if it is short-lived. */
const MARGIN_MS = 5 * 60_000;

const signIn = z.object({
  client: z.looseObject({ client_id: z.string() }),
  tokens: z.looseObject({ access_token: z.string(), token_type: z.string(), expires_in: z.number().optional() }),
  redirectUrl: z.string(),
  resourceMetadataUrl: z.string().optional(),
  /** Epoch milliseconds at which the tokens were issued. */
  at: z.number(),
});
export type SignIn = z.infer<typeof signIn>;

/** By secret's name. A refresh token may be good only once, so the agents of one process share each renewal. */
const renewals = new Map<string, Promise<SignIn | undefined>>();

/** The user's sign-in to the MCP server at one address. Its tokens go to no other. */
export class Account {
  private readonly name: string;

  constructor(
    private readonly url: string,
    private readonly secrets: SecretStore,
  ) {
    this.name = `mcp:${new URL(url).href}`;
  }

  async stored(): Promise<SignIn | undefined> {
    return signIn.safeParse(parseJson((await this.secrets.get(this.name)) ?? '')).data;
  }

  save(signedIn: SignIn): Promise<void> {
    return this.secrets.set(this.name, JSON.stringify(signedIn));
  }

  signOut(): Promise<void> {
    return this.secrets.delete(this.name);
  }

  /** As stored, and renewed first if it is about to run out. */
  async current(): Promise<SignIn | undefined> {
    const stored = await this.stored();
    return stored && renewalTimeOf(stored) <= Date.now() ? ((await this.renewed(stored)) ?? stored) : stored;
  }

  /** Sends the token with each request. One that the server refuses is renewed, and the request is sent once more. */
  readonly fetch = async (input: string | URL, init?: RequestInit): Promise<Response> => {
    const send = (signedIn: SignIn): Promise<Response> => {
      const headers = new Headers(init?.headers);
      headers.set('authorization', `Bearer ${signedIn.tokens.access_token}`);
      return fetch(input, { ...init, headers });
    };
    const first = new URL(input).origin === new URL(this.url).origin ? await this.current() : undefined;
    if (!first) return fetch(input, init);
    const response = await send(first);
    const second = response.status === 401 ? await this.renewed(first) : undefined;
    if (!second) return response;
    await response.body?.cancel();
    return send(second);
  };

  private renewed(stale: SignIn): Promise<SignIn | undefined> {
    const renewal = renewals.get(this.name) ?? this.renew(stale).finally(() => renewals.delete(this.name));
    renewals.set(this.name, renewal);
    return renewal;
  }

  private async renew(stale: SignIn): Promise<SignIn | undefined> {
    // Another agent or process may have been quicker, before this attempt or during it.
    const newer = async (): Promise<SignIn | undefined> => {
      const stored = await this.stored();
      return stored?.tokens.access_token === stale.tokens.access_token ? undefined : stored;
    };
    const already = await newer();
    if (already || !stale.tokens.refresh_token) return already;
    const fresh = await (await import('./oauth-flow.lazy')).refresh(this.url, stale);
    if (!fresh) return newer();
    await this.secrets.set(this.name, JSON.stringify(fresh), { isRenewal: true });
    return fresh;
  }
}

export function renewalTimeOf({ at, tokens: { expires_in = Infinity } }: SignIn): number {
  return at + Math.max(expires_in * 500, expires_in * 1000 - MARGIN_MS);
}

/** Absent where the user's own header says who they are, or there is nowhere to keep a sign-in. */
export function accountFor(
  { url, headers }: { url: string; headers: Record<string, string> },
  secrets: SecretStore | undefined,
): Account | undefined {
  const hasOwn = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  return hasOwn || !secrets ? undefined : new Account(url, secrets);
}
