import { RequestError, type ReadTextFileRequest, type WriteTextFileRequest } from '@agentclientprotocol/sdk';
import path from 'node:path';
import { codeOf, messageOf } from '../../system/errors';
import { isInside } from '../../system/paths';
import type { Consent } from './consent';
import type { Setup } from './launch';

/** `fs/*`: the files as the user sees them. */
export class ClientFiles {
  constructor(
    private readonly setup: Setup,
    private readonly consent: Consent,
    private readonly cwd: string,
  ) {}

  async read({ path: given, line, limit }: ReadTextFileRequest, signal: AbortSignal): Promise<string> {
    const file = path.resolve(this.cwd, given);
    await this.consent.require({ title: `Read ${this.nameOf(file)}`, action: { kind: 'read', paths: [file] } }, signal);
    const text =
      (await unlessMissing(this.setup.context.files.read(file))) ??
      (this.setup.preset.readsMissingFileAsEmpty ? '' : undefined);
    if (text === undefined) throw RequestError.resourceNotFound(file);
    const first = Math.max(0, (line ?? 1) - 1);
    if (first === 0 && typeof limit !== 'number') return text;
    return text
      .split(/(?<=\n)/)
      .slice(first, first + (limit ?? Infinity))
      .join('');
  }

  async write({ path: given, content: newText }: WriteTextFileRequest, signal: AbortSignal): Promise<void> {
    const file = path.resolve(this.cwd, given);
    const oldText = await unlessMissing(this.setup.context.files.peek(file));
    await this.consent.require(
      {
        title: `Write ${this.nameOf(file)}`,
        action: { kind: 'edit', paths: [file] },
        diffs: [{ path: file, ...(oldText !== undefined && { oldText }), newText }],
      },
      signal,
    );
    await this.setup.context.files.write(file, newText).catch(explain);
  }

  private nameOf(file: string): string {
    return isInside(this.cwd, file) ? path.relative(this.cwd, file) : file;
  }
}

function unlessMissing(reading: Promise<string>): Promise<string | undefined> {
  return reading.catch((error: unknown) => (codeOf(error) === 'ENOENT' ? undefined : explain(error)));
}

/** The SDK would put the cause in the error's data, which agents do not show to their model. */
function explain(error: unknown): never {
  throw RequestError.internalError(undefined, messageOf(error));
}
