import path from 'node:path';
import type { FileDiff } from '../../../../permissions/action';
import { Admission } from '../../../../system/admission';
import { expandHome, isInside, realPath } from '../../../../system/paths';
import { imageTypeOf, MAX_IMAGE_BYTES } from '../../../images';
import type { ToolContext, ToolResult } from '../../../tool';
import type { Workplace } from '../../../workplace';
import { requirePermission } from '../../consent';
import type { CodeSettings } from '../settings';
import { editorTitle, type EditorInput, type Runner } from '../tools';
import { diffOf, snippetOf } from './change';
import { insertLines, replaceOnce } from './edits';
import { EditHistory } from './history';
import { openTextFile, readBytes, type TextFile } from './text-file';
import { viewDirectory, viewLines } from './view';

/** A call whose `path` has its symlinks resolved. */
interface Call extends EditorInput {
  signal: AbortSignal;
}

/** `str_replace_editor` on this machine. */
export class Editor implements Runner<EditorInput> {
  private readonly lock = new Admission();
  private readonly history = new EditHistory();

  constructor(
    private readonly workplace: Workplace,
    private readonly settings: CodeSettings,
    private readonly workdir: string,
  ) {}

  run(input: EditorInput, { signal }: ToolContext): Promise<ToolResult> {
    return this.lock.run(() => {
      const given = expandHome(input.path);
      const call = {
        ...input,
        path: realPath(path.isAbsolute(given) ? given : this.workdir + path.sep + given),
        signal,
      };
      const limit = this.settings.maxOutputCharacters;
      switch (call.command) {
        case 'view':
          return this.view(call);
        case 'create':
          return this.create(call, required(call, 'file_text'));
        case 'str_replace':
          return this.edit(call, (text) => replaceOnce(text, required(call, 'old_str'), call.new_str ?? '', limit));
        case 'insert':
          return this.edit(call, (text) => insertLines(text, required(call, 'insert_line'), required(call, 'new_str')));
        case 'undo_edit':
          return this.undo(call);
      }
    }, signal);
  }

  private async view(call: Call): Promise<ToolResult> {
    const limit = this.settings.maxOutputCharacters;
    await this.askToRead(call);
    const { disk } = this.workplace.files;
    if ((await disk.stat(call.path))?.kind === 'directory') {
      return { text: await viewDirectory(call.path, limit, disk) };
    }
    const mimeType = imageTypeOf(call.path);
    if (mimeType) {
      const bytes = await readBytes(call.path, disk);
      if (bytes.length > MAX_IMAGE_BYTES) throw new Error(`${call.path} is too large to show. Scale it down first.`);
      return { text: `The image ${call.path}.`, images: [{ mimeType, data: bytes.toString('base64') }] };
    }
    const { text, note } = await this.open(call.path);
    return { text: (note ? `[${note}]\n` : '') + viewLines(text, call.view_range, limit) };
  }

  private async create(call: Call, text: string): Promise<ToolResult> {
    const { files } = this.workplace;
    const refuseExisting = async (): Promise<void> => {
      if (!(await files.disk.stat(call.path)) && !files.isUnsaved(call.path)) return;
      throw new Error(`${call.path} already exists. Change it with str_replace or insert.`);
    };
    await refuseExisting();
    const diff = diffOf(call.path, undefined, text);
    await this.askToEdit(call, diff);
    await refuseExisting();
    await files.write(call.path, text);
    this.history.add({ path: call.path, before: undefined, after: text.replace(/^\uFEFF/, '') });
    return { text: `Created ${call.path}.`, diffs: [diff] };
  }

  private async edit(call: Call, change: (text: string) => string): Promise<ToolResult> {
    // A failed search shows the model parts of the file.
    if (!isInside(realPath(this.workplace.cwd), call.path)) await this.askToRead(call);
    const before = await this.open(call.path);
    const text = change(before.text);
    before.check?.(text);
    const diff = diffOf(call.path, before.text, text);
    await this.askToEdit(call, diff);
    await this.expect(call, before.text, 'changed while the edit waited for permission');
    await before.save(text);
    // Saving a buffer may format it.
    const { text: after } = await this.open(call.path);
    this.history.add({ path: call.path, before, after });
    return { text: `Edited ${call.path}. That part now reads:\n${snippetOf(before.text, after)}`, diffs: [diff] };
  }

  private async undo(call: Call): Promise<ToolResult> {
    const edit = this.history.last(call.path);
    if (!edit) throw new Error(`There is no edit of ${call.path} to undo.`);
    const { before, after } = edit;
    const stale = 'has changed since that edit, and undoing it would lose those changes';
    await this.expect(call, after, stale);
    const diff = diffOf(call.path, after, before?.text ?? '');
    await this.askToEdit(call, diff);
    await this.expect(call, after, stale);
    await (before ? before.save(before.text) : this.workplace.files.disk.remove(call.path));
    this.history.remove(edit);
    const text = before ? `Undid the last edit of ${call.path}.` : `Removed ${call.path}, which that edit had created.`;
    return { text, diffs: [diff] };
  }

  private open(file: string): Promise<TextFile> {
    return openTextFile(file, this.workplace.files, this.settings.legacyEncoding);
  }

  private async expect({ path: file }: Call, text: string, otherwise: string): Promise<void> {
    if ((await this.open(file)).text !== text) throw new Error(`${file} ${otherwise}. Nothing was written.`);
  }

  private askToRead({ path: file, signal }: Call): Promise<void> {
    return requirePermission(
      this.workplace,
      { title: `View ${file}`, action: { kind: 'read', paths: [file] } },
      signal,
    );
  }

  private async askToEdit(call: Call, diff: FileDiff): Promise<void> {
    await requirePermission(
      this.workplace,
      { title: editorTitle(call), action: { kind: 'edit', paths: [call.path] }, diffs: [diff] },
      call.signal,
    );
    if (realPath(call.path) !== call.path) throw new Error(`${call.path} now leads elsewhere. Nothing was written.`);
  }
}

function required<Key extends keyof EditorInput>(input: EditorInput, key: Key): NonNullable<EditorInput[Key]> {
  const value = input[key];
  if (value === undefined) throw new Error(`${input.command} needs ${key}.`);
  return value;
}
