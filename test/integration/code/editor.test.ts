import iconv from 'iconv-lite';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { agentFiles } from '../../../src/system/agent-files';
import { scratchDir } from '../../support/scratch';
import { closeRigs, codeRig } from './rig';

async function withFile(content: string | Buffer, setup?: Parameters<typeof codeRig>[0]) {
  const rig = await codeRig(setup);
  const file = path.join(rig.cwd, 'file.txt');
  fs.writeFileSync(file, content);
  return {
    ...rig,
    file,
    text: () => fs.readFileSync(file, 'utf8'),
    replace: (old_str: string, new_str?: string) => rig.edit('str_replace', file, { old_str, new_str }),
  };
}

describe('str_replace_editor', () => {
  afterEach(closeRigs);

  it('views numbered lines, a range, and says how to go on from a clipped view', async () => {
    const lines = Array.from({ length: 100 }, (_, index) => `line ${index + 1}\r\n`).join('');
    const { edit, file } = await withFile(lines, { options: { maxOutputCharacters: 200 } });
    assert.equal((await edit('view', 'file.txt', { view_range: [99, -1] })).text, '    99\tline 99\n   100\tline 100');
    assert.match((await edit('view', file)).text, /line 13\n<response clipped>.*view_range \[14, -1\]/);
    await assert.rejects(edit('view', file, { view_range: [101, 102] }), /1 to 100/);
    await assert.rejects(edit('view', 'absent'), /absent does not exist/);
  });

  it('lists two levels of a directory without hidden entries, and shows an image', async () => {
    const { edit, cwd } = await codeRig();
    for (const name of ['a/b/deep', 'a/c.png', '.hidden/d', 'e']) await edit('create', name, { file_text: 'x' });
    assert.equal((await edit('view', cwd)).text, `${cwd}, without hidden entries:\na/\n  b/\n  c.png\ne`);
    assert.deepEqual((await edit('view', 'a/c.png')).images, [{ mimeType: 'image/png', data: 'eA==' }]);
  });

  it('asks with a diff, replaces literally, and undoes one edit at a time', async () => {
    const { edit, replace, file, text, questions } = await withFile('one\ntwo\n');
    const { diffs, text: told } = await replace('two', '$& $1');
    assert.deepEqual(diffs, [{ path: file, oldText: 'one\ntwo\n', newText: 'one\n$& $1\n' }]);
    assert.deepEqual(questions, [{ title: `Edit ${file}`, action: { kind: 'edit', paths: [file] }, diffs }]);
    assert.match(told, / 2\t\$& \$1$/);
    await replace('one\n');
    await edit('undo_edit', file);
    assert.equal(text(), 'one\n$& $1\n');
    await edit('undo_edit', file);
    assert.equal(text(), 'one\ntwo\n');
    await assert.rejects(edit('undo_edit', file), /no edit/);
  });

  it('creates only new files, and removes one on undo', async () => {
    const { edit, file, cwd } = await withFile('mine');
    await assert.rejects(edit('create', file, { file_text: '' }), /already exists/);
    await assert.rejects(edit('create', 'new'), /create needs file_text/);
    await edit('create', 'new', { file_text: '' });
    await edit('undo_edit', 'new');
    assert.deepEqual(fs.readdirSync(cwd), ['file.txt']);
  });

  it('inserts whole lines at the top, in the middle and after a last line with no line end', async () => {
    const { edit, file, text } = await withFile('b\r\nd');
    await edit('insert', file, { insert_line: 2, new_str: 'e\nf\n' });
    await edit('insert', file, { insert_line: 1, new_str: 'c' });
    await edit('insert', file, { insert_line: 0, new_str: 'a\n' });
    assert.equal(text(), 'a\r\nb\r\nc\r\nd\r\ne\r\nf');
    await assert.rejects(edit('insert', file, { insert_line: 7, new_str: 'x' }), /has 6 lines/);
  });

  it('shows where a search matches twice, or nearly', async () => {
    const { replace } = await withFile('function total() {\n\treturn price * count;\n}\nlog(a);\nlog(a);\n');
    await assert.rejects(replace('log(a);'), /more than once, at lines 4, 5/);
    await assert.rejects(
      replace('total() {\n  return price * count;'),
      /only in whitespace:\n +1\tfunction.*\n +2\t\treturn/,
    );
    await assert.rejects(replace('return prices * count'), /closest:\n +2\t\treturn price \* count;$/);
    await assert.rejects(replace('import zebra'), /Nothing in it is similar/);
  });

  const sample = (word: string) => `café\r\nfirst\r\n${word}\r\nmixed\nend`;
  const encodings: Record<string, (text: string) => Buffer> = {
    'UTF-8 with a BOM': (text) => iconv.encode(text, 'utf8', { addBOM: true }),
    'UTF-16LE': (text) => iconv.encode(text, 'utf16le', { addBOM: true }),
    'UTF-16BE': (text) => iconv.encode(text, 'utf16be', { addBOM: true }),
    'an unknown legacy encoding': (text) => Buffer.concat([Buffer.from([0x81, 0xff]), Buffer.from(text, 'latin1')]),
  };
  for (const [name, encode] of Object.entries(encodings)) {
    it(`changes only the target bytes of a CRLF file in ${name}, searched with LF`, async () => {
      const { edit, replace, file } = await withFile(encode(sample('second')));
      fs.chmodSync(file, 0o750);
      await replace('\nfirst\nsecond', '\nfirst\n2\n3');
      assert.deepEqual(fs.readFileSync(file), encode(sample('2\r\n3')));
      assert.equal(fs.statSync(file).mode & 0o777, 0o750);
      await edit('undo_edit', file);
      assert.deepEqual(fs.readFileSync(file), encode(sample('second')));
    });
  }

  it('writes other than ASCII to a legacy file only if its encoding is named and can hold it', async () => {
    const bytes = iconv.encode('名前 = 1\n', 'shift_jis');
    await assert.rejects((await withFile(bytes)).replace('1', 'é'), /unknown encoding.*legacyEncoding/);
    const { replace, file } = await withFile(bytes, { options: { legacyEncoding: 'shift_jis' } });
    await assert.rejects(replace('1', '🍵'), /shift_jis, which cannot hold "🍵"/);
    await replace('名前', '住所');
    assert.deepEqual(fs.readFileSync(file), iconv.encode('住所 = 1\n', 'shift_jis'));
  });

  it('refuses a binary file', async () => {
    await assert.rejects((await withFile('a\0b')).replace('a', 'c'), /is binary/);
  });

  it('edits through a symlink, but needs a person for one that leaves the folder', async () => {
    const { edit, cwd, file, text } = await withFile('old');
    const outside = path.join(scratchDir(), 'other');
    fs.writeFileSync(outside, 'old');
    fs.symlinkSync(file, path.join(cwd, 'near'));
    fs.symlinkSync(outside, path.join(cwd, 'far'));
    fs.symlinkSync(`${outside}-new`, path.join(cwd, 'dangling'));
    await edit('str_replace', 'near', { old_str: 'old', new_str: 'new' });
    assert.deepEqual([text(), fs.readlinkSync(path.join(cwd, 'near'))], ['new', file]);
    await assert.rejects(edit('str_replace', 'far', { old_str: 'old' }), /outside the agent's folder/);
    await assert.rejects(edit('create', 'dangling', { file_text: '' }), /outside the agent's folder/);
    assert.deepEqual([fs.readdirSync(path.dirname(outside)), fs.readFileSync(outside, 'utf8')], [['other'], 'old']);
  });

  it('shows no near miss from a file that it may not read', async () => {
    const { edit } = await codeRig({ policy: { default: 'ask' } });
    const outside = path.join(scratchDir(), 'other');
    fs.writeFileSync(outside, 'private words');
    await assert.rejects(edit('str_replace', outside, { old_str: 'private wordz' }), /Permission denied: It reads/);
  });

  it('builds on unsaved changes', async () => {
    let buffer: string | undefined = 'saved\nunsaved\n';
    const files = agentFiles({
      unsavedText: () => buffer,
      async replace(target, content) {
        fs.writeFileSync(target, content);
        buffer = undefined;
      },
    });
    const { replace, text } = await withFile('saved\n', { workplace: { files } });
    await replace('saved\nun', 'edited\nun');
    assert.equal(text(), 'edited\nunsaved\n');
  });

  it('loses nothing that the user changed while it asked, or since the edit to undo', async () => {
    let meddle = true;
    const person = () => {
      if (meddle) fs.appendFileSync(file, '+user');
      return true;
    };
    const { edit, replace, file, text } = await withFile('a', { policy: { default: 'ask' }, person });
    await assert.rejects(replace('a', 'b'), /changed while the edit waited/);
    meddle = false;
    await replace('a', 'b');
    fs.appendFileSync(file, '+more');
    await assert.rejects(edit('undo_edit', file), /would lose those changes/);
    assert.equal(text(), 'b+user+more');
  });

  it('applies edits that arrive together one after the other', async () => {
    const { replace, text } = await withFile('a b');
    await Promise.all([replace('a', '1'), replace('b', '2')]);
    assert.equal(text(), '1 2');
  });
});
