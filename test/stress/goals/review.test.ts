import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, numbered } from '../../support/repository';
import { until } from '../../support/until';

const VERIFY = '! grep -rq broken --exclude-dir=.git .';

/** A goal that is ready, with one worker for each shell line. */
async function ready(lines: Record<string, string>, files: Record<string, string> = {}) {
  const repository = createRepository(files, { landing: { verify: VERIFY } });
  plan(repository, 'Do it', Object.fromEntries(Object.entries(lines).map(([name, run]) => [name, [{ run }]])));
  const cadre = await hostRepository(repository);
  const { id: goal, status } = await pursue(cadre, 'Do it');
  assert.equal(status, 'ready');
  const look = () => cadre.call('get_goal_files', { goal });
  const text = async (blob: string) =>
    Buffer.from((await cadre.call('read_blob', { blob })).base64, 'base64').toString();
  async function edit(name: string, content: string, seen?: Awaited<ReturnType<typeof look>>) {
    const file = (seen ?? (await look())).files.find((each) => each.path === name);
    const base64 = Buffer.from(content).toString('base64');
    return cadre.call('edit_file', { changes: file.changes, path: name, blob: file.new, base64 });
  }
  return { repository, cadre, goal, look, text, edit, rested: () => cadre.call('await_goal', { goal }) };
}

describe('reviewing a goal', () => {
  afterEach(closeHosts);

  it("shows its changes as one diff, and verifies the user's edits as part of the change that they fit", async () => {
    const { repository, cadre, goal, look, text, edit, rested } = await ready(
      { top: 'sed -i s/^1$/one/ list', end: 'sed -i s/^9$/nine/ list' },
      { list: numbered(9) },
    );
    const first = await look();
    assert.equal(await text(first.files[0].new), numbered(9, { 1: 'one', 9: 'nine' }));

    assert.match((await edit('list', numbered(9, { 1: 'broken', 9: 'nine' }))).change, /^top/);
    assert.equal((await rested()).status, 'failed');
    assert.equal(await text((await look()).files[0].new), numbered(9, { 1: 'broken', 9: 'nine' }));
    assert.match(
      (await cadre.call('land_goal', { goal, tree: (await look()).tree })).message,
      /not ready also edits list/,
    );
    await edit('list', numbered(9, { 1: 'First', 9: 'nine' }));
    await edit('list', numbered(9, { 1: 'One', 9: 'nine' }));
    const { status, verified, commits } = await rested();
    assert.deepEqual([status, verified, commits.length, repository.prompts('top').length], ['ready', true, 2, 1]);
    assert.equal((await cadre.call('compare_files', { tree: commits[0].commit })).files[0].path, 'list');

    assert.match((await cadre.call('land_goal', { goal, tree: first.tree })).message, /changed since you looked/);
    assert.equal((await cadre.call('land_goal', { goal, tree: (await look()).tree })).landed, true);
    assert.equal(repository.read('list'), numbered(9, { 1: 'One', 9: 'nine' }));
    assert.equal(await text((await look()).files[0].new), repository.read('list'));
  });

  it('takes an edit of a large file', async () => {
    const { text, look, edit } = await ready({ a: 'seq 200000 > lock' });
    await edit('lock', numbered(200_000, { 1: 'one' }));
    assert.ok((await text((await look()).files[0].new)).startsWith('one\n2\n'));
  });

  it('shows work that was written in a worktree, tells it from what was seen, and lands it only once it was shown', async () => {
    const { repository, cadre, goal, look } = await ready({ w: 'echo a > a' });
    const { base, tree } = await look();
    repository.commit({ mine: 'Mine.\n' });
    fs.writeFileSync(path.join((await cadre.changeOf('w')).worktree, 'late'), 'Late.\n');
    assert.equal((await cadre.call('land_goal', { goal, tree })).landed, false);
    await cadre.call('land_goal', { goal });

    const now = await look();
    const news = await cadre.call('compare_files', { base: now.base, tree: now.tree, since: { base, tree } });
    assert.deepEqual(
      news.files.map((file) => file.path),
      ['late'],
    );
    fs.writeFileSync(path.join((await cadre.changeOf('w')).worktree, 'later'), 'Later.\n');
    assert.equal((await cadre.call('land_goal', { goal, tree: (await look()).tree })).landed, true);
    assert.deepEqual(['a', 'late', 'later'].map(repository.has), [true, true, true]);
  });

  it('writes no edit through a link that leads out of the worktree', async () => {
    const { repository, cadre, look, edit } = await ready({ w: 'mkdir dir; echo a > dir/file; echo a > file' });
    const seen = await look();
    const { worktree } = await cadre.changeOf('w');
    const outside = path.join(repository.stage, 'outside');
    fs.renameSync(path.join(worktree, 'dir'), outside);
    fs.symlinkSync(outside, path.join(worktree, 'dir'));
    fs.rmSync(path.join(worktree, 'file'));
    fs.symlinkSync(path.join(outside, 'file'), path.join(worktree, 'file'));
    for (const name of ['dir/file', 'file']) await assert.rejects(edit(name, 'b\n', seen), /no ordinary file/);
    assert.equal(fs.readFileSync(path.join(outside, 'file'), 'utf8'), 'a\n');
    assert.deepEqual(
      (await look()).files.map((file) => file.isEditable),
      [false, false],
    );
  });

  it('shows a rename as one file, undoes a revert, and keeps a comment on its line', async () => {
    const { repository, cadre, look, text, edit } = await ready(
      { w: 'mv old new; sed -i "s/^2$/two/; s/^19$/nineteen/" new' },
      { old: numbered(20) },
    );
    const files = async () => (await cadre.call('get_change', { change: 'w' })).files;
    const [file, ...others] = await files();
    assert.deepEqual([file.from, file.path, others, (await look()).files[0].from], ['old', 'new', [], 'old']);
    assert.equal((await cadre.changeOf('w')).files, 1);
    await cadre.call('revert_hunks', { change: 'w', hunks: [file.hunks[0].id] });
    const { commit } = await cadre.call('revert_hunks', { change: 'w', hunks: [file.hunks[1].id] });
    assert.deepEqual(await files(), []);
    await cadre.call('undo_revert', { change: 'w', commit });
    assert.equal(await text((await files())[0].new), numbered(20, { 19: 'nineteen' }));

    await cadre.call('add_comment', { change: 'w', path: 'new', start_line: 19, quote: 'nineteen', text: 'Why?' });
    await edit('new', `a\nb\n${numbered(20, { 19: 'nineteen' })}`);
    assert.equal((await look()).comments[0].startLine, 21);
    await cadre.call('send_review', { change: 'w' });
    await until('the comment', () => repository.prompts('w')[1]?.includes('new, line 21:\n> nineteen'));
  });

  it('lands a goal again after its landing was undone, and sends an undone change back', async () => {
    const { repository, cadre, goal, look, rested } = await ready({ a: 'echo a > a', b: 'echo b > b' });
    await cadre.call('land_goal', { goal });
    const subjects = repository.history().slice(0, 2).sort();
    await cadre.call('undo_landing', {});
    const { tree, files } = await look();
    assert.deepEqual([files.map((file) => file.path), repository.has('a')], [['a', 'b'], false]);
    const again = await cadre.call('land_goal', { goal, tree });
    assert.equal(again.landed, true, again.message);
    assert.deepEqual(
      [repository.has('a'), repository.has('b'), repository.history().slice(0, 2).sort()],
      [true, true, subjects],
    );

    await cadre.call('undo_landing', { change: 'a' });
    repository.script({ 'Add more': [{ run: 'echo more >> a' }] });
    await cadre.call('send_review', { change: 'a', text: 'Add more' });
    await cadre.reaches('a', 'pending');
    await rested();
    await cadre.call('land_change', { change: 'a' });
    await cadre.call('undo_landing', {});
    await cadre.call('land_change', { change: 'a' });
    assert.equal(repository.read('a'), 'a\nmore\n');
  });

  it('leaves no branch behind when a goal lands again after its worktrees have gone', async () => {
    const { repository, cadre, goal } = await ready({ a: 'echo a > a' });
    const isTidy = () => repository.branches().length + repository.worktrees().length === 0;
    await cadre.call('kill_agent', { name: 'a' });
    await cadre.call('land_goal', { goal });
    await until('the first landing to be cleared', isTidy);
    await cadre.call('undo_landing', {});
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    await until('the second landing to be cleared', isTidy);
  });

  it('checks its branch out to try, keeps that up to date, and removes it with the branch', async () => {
    const { repository, cadre, goal, edit, rested } = await ready({ w: 'echo a > a' });
    const { folder } = await cadre.call('try_goal', { goal });
    assert.equal(fs.readFileSync(path.join(folder, 'a'), 'utf8'), 'a\n');
    await edit('a', 'mine\n');
    await rested();
    assert.equal(fs.readFileSync(path.join(folder, 'a'), 'utf8'), 'mine\n');
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    assert.deepEqual([fs.existsSync(folder), repository.lines('branch', '--list', 'cadre/goal/*')], [false, []]);
  });
});
