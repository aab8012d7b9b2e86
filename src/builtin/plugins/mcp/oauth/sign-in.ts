import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { McpServerDefinition } from '../../../../config/mcp';
import { Refusal } from '../../../../operations/refusal';
import { Deferred } from '../../../../system/deferred';
import { messageOf } from '../../../../system/errors';
import { oneLine } from '../../../../system/excerpt';
import { networkFailureOf } from '../../../../system/network-failure';
import { redact } from '../../../../system/redact';
import type { Account } from './account';

const PATIENCE_MS = 10 * 60_000;
const CALLBACK = '/callback';

/** One sign-in, from the page that the user opens to the browser's return to a port on loopback. */
export class BrowserSignIn {
  /** Where the user signs in. */
  page = '';
  private readonly state = randomBytes(24).toString('base64url');
  private readonly returned = new Deferred<URLSearchParams | Error>();
  private readonly listener = http.createServer((request, response) => void this.answer(request, response));
  private outcome: Promise<Error | undefined> = Promise.resolve(undefined);

  private constructor(private readonly name: string) {}

  static async begin(
    { name, url, oauth = {} }: { name: string; url: string; oauth?: McpServerDefinition['oauth'] },
    account: Account,
  ): Promise<BrowserSignIn> {
    const signIn = new BrowserSignIn(name);
    const { listener, state } = signIn;
    try {
      await once(listener.listen(oauth.callbackPort ?? 0, '127.0.0.1').unref(), 'listening');
      const address = listener.address();
      const redirectUrl = `http://127.0.0.1:${typeof address === 'object' && address?.port}${CALLBACK}`;
      const flow = await (await import('./oauth-flow.lazy')).authorize(url, { ...oauth, redirectUrl, state });
      signIn.page = flow.page.href;
      signIn.outcome = signIn.complete(async (code) => account.save(await flow.exchange(code)));
      return signIn;
    } catch (error) {
      listener.close();
      throw signIn.failure(error);
    }
  }

  /** Resolves when the tokens are stored. */
  async finished(): Promise<void> {
    const failure = await this.outcome;
    if (failure) throw failure;
  }

  /** Takes the address at which a browser on another machine has ended up. */
  paste(address: string): void {
    if (!this.receive(address.trim()))
      throw new Refusal('That is not the address at which this sign-in ended. Copy all of it from the address bar.');
  }

  cancel(): void {
    this.returned.resolve(new Error('It was cancelled.'));
  }

  private async complete(use: (code: string) => Promise<void>): Promise<Error | undefined> {
    const timer = setTimeout(() => this.returned.resolve(new Error('It was not finished in 10 minutes.')), PATIENCE_MS);
    timer.unref();
    try {
      const answer = await this.returned.promise;
      if (answer instanceof Error) throw answer;
      const code = answer.get('code');
      if (!code) throw new Error(`The server answered: ${answer.get('error_description') ?? answer.get('error')}`);
      await use(code);
      return undefined;
    } catch (error) {
      return this.failure(error);
    } finally {
      clearTimeout(timer);
      this.listener.close();
    }
  }

  /** Any page can send a browser to this port, so only the state that this sign-in made up counts. */
  private receive(address: string): boolean {
    const url = URL.parse(address, 'http://127.0.0.1');
    if (url?.pathname !== CALLBACK || url.searchParams.get('state') !== this.state) return false;
    this.returned.resolve(url.searchParams);
    return true;
  }

  private async answer(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const failure = this.receive(request.url ?? '')
      ? await this.outcome
      : new Error('Cadre did not start this sign-in.');
    response.writeHead(failure ? 400 : 200, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
    response.end(failure?.message ?? `Cadre is signed in to "${this.name}". You can close this tab.`);
  }

  private failure(cause: unknown): Error {
    const said = messageOf(cause);
    const unreachable = networkFailureOf(cause);
    const why = /dynamic client registration/i.test(said)
      ? 'It does not let clients register by themselves. Register an app with it, and set "oauth.clientId" and "oauth.callbackPort".'
      : unreachable
        ? `It could not be reached, because ${unreachable}.`
        : redact(oneLine(said, 300));
    return new Error(`The sign-in to the MCP server "${this.name}" failed. ${why}`, { cause });
  }
}
