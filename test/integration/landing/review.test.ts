import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, numbered } from '../../support/repository';

describe('reviewing a change', () => {
  afterEach(closeHosts);

  it('reverts single hunks byte for byte, keeps marks on the others, and verifies what is left', async () => {
    const repository = createRepository({ gone: 'kept\n' }, { landing: { verify: 'true' } });
    const latin = (text: string) => Buffer.from(text.replaceAll('\n', '\r\n'), 'latin1');
    repository.write('list', latin(`é\n${numbered(12)}end`));
    repository.git('add', 'list');
    repository.git('commit', '-qm', 'Add a list');
    const edited = path.join(repository.stage, 'edited');
    fs.writeFileSync(edited, latin(`top\nnew\né\n${numbered(12, { 9: 'nine' }).replace('4\n5\n', '')}end\n`));
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: `cp ${edited} list; rm gone; printf "a\\0b" > binary` }]);
    await cadre.reaches('w', 'pending');
    await cadre.settle();

    const look = async () =>
      Object.fromEntries((await cadre.call('get_change', { change: 'w' })).files.map((file) => [file.path, file]));
    const { list, gone, binary } = await look();
    assert.deepEqual(
      list.hunks.map(({ preview }) => preview),
      ['top', '4', 'nine', 'end'],
    );
    assert.deepEqual(
      Buffer.from((await cadre.call('read_blob', { blob: binary.new })).base64, 'base64'),
      Buffer.from('a\0b'),
    );
    await cadre.call('accept_hunks', { change: 'w', hunks: [list.hunks[2].id] });
    const unwanted = [list.hunks[1], list.hunks[3], gone.hunks[0], binary.hunks[0]].map(({ id }) => id);
    await cadre.call('revert_hunks', { change: 'w', hunks: unwanted });
    await assert.rejects(cadre.call('revert_hunks', { change: 'w', hunks: unwanted }), /has changed since you looked/);
    assert.deepEqual(
      (await look()).list.hunks.map(({ preview, accepted }) => [preview, accepted]),
      [
        ['top', false],
        ['nine', true],
      ],
    );
    assert.equal((await cadre.changeOf('w')).verified, false);

    await cadre.call('land_change', { change: 'w' });
    assert.deepEqual(
      fs.readFileSync(path.join(repository.folder, 'list')),
      latin(`top\nnew\né\n${numbered(12, { 9: 'nine' })}end`),
    );
    assert.deepEqual(
      [repository.has('gone'), repository.has('binary'), (await cadre.changeOf('w')).verified],
      [true, false, true],
    );
    await cadre.ask('Anything else?', 'w');
    assert.match(repository.log('w').at(-1).preface, /reverted parts of your change, in .*list/);
  });

  it('brings a killed worker back, after a restart, for all comments in one message and in its own conversation', async () => {
    const repository = createRepository();
    repository.script({ 'Say hello': [{ run: 'echo hello > greeting' }] });
    const first = await hostRepository(repository);
    await first.hire('w', [{ run: 'echo hi > greeting' }]);
    await first.settle();
    await assert.rejects(first.call('send_review', { change: 'w' }), /no comment to send/);
    const comment = (text: string) =>
      first.call('add_comment', { change: 'w', path: 'greeting', start_line: 1, quote: 'hi', text });
    await comment('Say hello');
    await first.call('remove_comment', { change: 'w', id: (await comment('Never mind')).id });
    await comment('And be kind');
    await first.call('kill_agent', { name: 'w' });
    await first.call('dismiss_agents', {});
    await first.close();

    const cadre = await hostRepository(repository);
    assert.equal((await cadre.call('send_review', { change: 'w' })).comments, 2);
    await cadre.settle();
    assert.deepEqual(
      repository.log('w').flatMap(({ opened }) => opened ?? []),
      ['new', 'loaded'],
    );
    assert.match(
      repository.prompts('w')[1],
      /greeting, line 1:\n> hi\nSay hello\n\ngreeting, line 1:\n> hi\nAnd be kind$/,
    );
    assert.deepEqual([(await cadre.reaches('w', 'pending')).comments, repository.has('greeting')], [[], false]);
    await cadre.call('land_change', { change: 'w' });
    assert.equal(repository.read('greeting'), 'hello\n');
  });
});
