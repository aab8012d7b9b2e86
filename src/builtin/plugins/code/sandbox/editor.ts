import { z } from 'zod';
import type { FileDiff } from '../../../../permissions/action';
import { headAndTail } from '../../../../system/excerpt';
import type { ToolContext, ToolResult } from '../../../tool';
import { requirePermission } from '../../consent';
import { editorTitle, type EditorInput, type Runner } from '../tools';
import type { Sandbox } from './sandbox';

const outcome = z.union([
  z.string().transform((output) => ({ output, error: undefined })),
  z.looseObject({ output: z.string().nullish(), error: z.string().nullish() }),
]);

/** `str_replace_editor` in a sandbox. Its paths are not this machine's, so the gate is asked about it as a tool. */
export class SandboxEditor implements Runner<EditorInput> {
  constructor(private readonly sandbox: Sandbox) {}

  async run(input: EditorInput, { signal }: ToolContext): Promise<ToolResult> {
    const { client, workplace, settings } = this.sandbox;
    const name = input.command === 'view' ? 'sandbox_view' : 'sandbox_edit';
    const title = `${editorTitle(input)} in the sandbox`;
    await requirePermission(workplace, { title, action: { kind: 'tool', name }, diffs: diffsOf(input) }, signal);
    const { success, data } = await client.post('/v1/file/str_replace_editor', input, outcome, { signal });
    const text = data.error || data.output || JSON.stringify(data);
    return { text: headAndTail(text, settings.maxOutputCharacters), isError: !success || Boolean(data.error) };
  }
}

function diffsOf({ command, path, file_text = '', old_str = '', new_str = '' }: EditorInput): FileDiff[] {
  if (command === 'create') return [{ path, newText: file_text }];
  return command === 'str_replace' || command === 'insert' ? [{ path, oldText: old_str, newText: new_str }] : [];
}
