import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { listed } from '../changes/wording';
import { isInside } from '../system/paths';

const WRITING = new Set(['edit', 'delete', 'move']);

/**
 * Watches the tool calls of an agent in a worktree for writes to the user's checkout that Cadre was not asked about. If
 * a program writes there without naming the checkout, Cadre cannot tell its edits from the user's.
 */
export class CheckoutWatcher {
  private readonly calls = new Map<string, Pick<ToolCallUpdate, 'kind' | 'locations' | 'rawInput'>>();

  constructor(
    private readonly checkout: string,
    private readonly worktree: string,
  ) {}

  /** A warning, once a call that reached into the checkout has completed. */
  see({ toolCallId, status, kind, locations, rawInput }: ToolCallUpdate): string | undefined {
    const known = this.calls.get(toolCallId);
    const call = {
      kind: kind ?? known?.kind,
      locations: locations ?? known?.locations,
      rawInput: rawInput ?? known?.rawInput,
    };
    if (status === 'completed' || status === 'failed') this.calls.delete(toolCallId);
    else this.calls.set(toolCallId, call);
    if (status !== 'completed') return undefined;

    const { checkout, worktree } = this;
    if (call.kind === 'execute') {
      const input = JSON.stringify(call.rawInput ?? '').replaceAll(JSON.stringify(worktree).slice(1, -1), '');
      const names = input
        .split(JSON.stringify(checkout).slice(1, -1))
        .slice(1)
        .some((rest) => !/^[\w.-]/.test(rest));
      return names
        ? `It ran a command that names your own checkout, ${checkout}, and may have changed files there.`
        : undefined;
    }
    const files = (WRITING.has(call.kind ?? '') ? (call.locations ?? []) : [])
      .map((location) => path.resolve(worktree, location.path))
      .filter((file) => isInside(checkout, file) && !isInside(worktree, file));
    return files.length > 0 ? `It changed ${listed(files)}, in your own checkout and outside its worktree.` : undefined;
  }
}
