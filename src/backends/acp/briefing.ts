import type { ContentBlock } from '@agentclientprotocol/sdk';
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { BackendContext } from '../contract';
import { stateFile } from '../state-file';

/**
 * For an agent that takes no system prompt, Cadre puts it at the start of the first prompt. A file records that this is
 * still to be done, because a conversation can be loaded again before any prompt got through.
 */
export class Briefing {
  private constructor(
    private readonly marker: string,
    private owed: string,
  ) {}

  static async of(
    context: BackendContext,
    session: { resumed: boolean; takesSystemPrompt: boolean },
  ): Promise<Briefing> {
    const marker = path.join(context.stateDir, 'system-prompt-owed');
    const text = session.takesSystemPrompt ? '' : context.systemPrompt;
    if (session.resumed) return new Briefing(marker, existsSync(marker) ? text : '');
    if (text) await stateFile(context, path.basename(marker), '');
    return new Briefing(marker, text);
  }

  lead(content: ContentBlock[]): ContentBlock[] {
    return this.owed ? [{ type: 'text', text: `${this.owed}\n\n` }, ...content] : content;
  }

  async delivered(): Promise<void> {
    if (!this.owed) return;
    this.owed = '';
    await fs.rm(this.marker, { force: true });
  }
}
