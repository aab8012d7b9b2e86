import { z } from 'zod';
import type { McpOptions } from '../../../config/mcp';
import { proxiesIn } from '../../../system/network';
import { canBeSeen } from '../../images';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../tool';
import type { Workplace } from '../../workplace';
import { requirePermission } from '../consent';
import { addressesOf, isListed, reachOf, reachOfHost, webUrl } from '../web/addresses';
import { convert } from '../web/convert';
import { download } from '../web/download';
import { partOf } from '../web/part';
import type { Server } from './server';

const LIMITS = { maxBytes: 20_000_000, timeoutSeconds: 30, maxCharacters: 30_000 };

const input = z.object({
  url: z.string().describe('An http or https address.'),
  description: z.string().optional().describe('What you are looking for in it.'),
  offset: z.int().min(0).optional().describe('To read on in a long text: the character to start at.'),
});

/** Reads pages, PDFs and images: by itself, or through a service. */
export class LinkReader {
  /** Kept so that reading on needs no second download. */
  private last: { link: string; text: string } | undefined;

  constructor(
    private readonly workplace: Workplace,
    private readonly options: McpOptions,
    private readonly service: Server | undefined,
  ) {}

  readonly tool: Tool = defineTool({
    name: 'LinkReader',
    description: 'Read a web page as Markdown, or a PDF as text. It runs no scripts.',
    parameters: input,
    card: ({ url }) => ({ title: `Read ${url}`, kind: 'fetch' }),
    execute: (call, context) => this.read(call, context),
  });

  private async read(
    { url: written, description = '', offset = 0 }: z.infer<typeof input>,
    context: ToolContext,
  ): Promise<ToolResult> {
    const { signal } = context;
    const url = webUrl(written);
    // A service cannot reach this machine's network, or must not be a way around the question.
    if (this.service && reachOfHost(url.hostname) === 'public' && !this.isListed(url)) {
      await this.askSite(url, signal);
      return this.service.call('text_browser_view', { url: url.href, description }, context);
    }
    const { maxBytes, timeoutSeconds: seconds, maxCharacters } = { ...LIMITS, ...this.options.linkReader };
    if (offset === 0 || this.last?.link !== url.href) {
      const { env } = this.workplace;
      const file = await download(url, { maxBytes, seconds, env, signal, clear: (next) => this.clear(next, signal) });
      if (canBeSeen(file.type, file.bytes.length)) {
        return {
          text: `The image at ${file.url}.`,
          images: [{ mimeType: file.type, data: Buffer.from(file.bytes).toString('base64') }],
        };
      }
      const moved = file.url === url.href ? '' : `(Redirected to ${file.url})\n\n`;
      this.last = { link: url.href, text: moved + (await convert(file, seconds, signal)) };
    }
    return { text: partOf(this.last.text, offset, maxCharacters, 'LinkReader') };
  }

  /** Resolves to the addresses that may be connected to. A name is looked up only once its site is allowed. */
  private async clear(url: URL, signal: AbortSignal): Promise<string[]> {
    const listed = this.isListed(url);
    if (listed || reachOfHost(url.hostname) === 'public') await this.askSite(url, signal);
    const addresses = await addressesOf(url.hostname, signal).catch((error: unknown) => {
      // On many networks only the proxy can look up a name.
      if (signal.aborted || proxiesIn(this.workplace.env).https === '') throw error;
      return [];
    });
    const reaches = addresses.length > 0 ? addresses.map(reachOf) : [reachOfHost(url.hostname)];
    const reach = reaches.find((each) => each !== 'public');
    if (reach && !listed) {
      const needsConsent = `${url.host} has a ${reach} address.`;
      const action = { kind: 'tool', name: `LinkReader on the private host ${url.host}`, needsConsent } as const;
      await requirePermission(this.workplace, { title: `Read ${url.href}`, action, toolKind: 'fetch' }, signal);
    }
    return addresses;
  }

  private isListed(url: URL): boolean {
    return isListed(url, this.options.privateHosts ?? []);
  }

  private askSite(url: URL, signal: AbortSignal): Promise<void> {
    const action = { kind: 'tool', name: `LinkReader on ${url.host}` } as const;
    return requirePermission(this.workplace, { title: `Read ${url.href}`, action, toolKind: 'fetch' }, signal);
  }
}
