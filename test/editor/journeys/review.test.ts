import assert from 'node:assert/strict';
import { call } from '../../support/cli';
import { createGreeter, SOURCE } from '../driver/greeter';
import { journeys, openFolder } from '../driver/journey';
import { newSide, row, showChanges } from '../driver/review';

journeys('reviewing a change', () => {
  it('lands only the accepted hunk beside the unsaved work of the user, once that is saved, and undoes it', async () => {
    const repository = createGreeter();
    const greeting = SOURCE.replace('return name', "return 'hello ' + name");
    repository.script({
      'Make greet say hello': [
        { write: 'greet.js', text: greeting },
        { write: 'NOTES.md', text: 'Greets.\n' },
      ],
    });
    const editor = await openFolder(repository);
    await call(repository, 'spawn_agent', { name: 'coder', task: 'Make greet say hello.' });
    await showChanges(editor);
    await row(editor, /^Change of coder, Needs review, verified, 2 files/).waitFor();
    const hunk = newSide(editor).getByText("'hello '");
    await editor.openRow(editor.treeRow('greet.js'), () => hunk.waitFor());
    await editor.runFromMenu(hunk, 'Accept Hunk');
    await row(editor, /^greet\.js.*accepted/).waitFor();
    await editor.openFile('greet.js');
    await editor.page.keyboard.press('Control+End');
    await editor.page.keyboard.insertText('// Mine.\n');
    await editor.runFromRow(row(editor, /^Change of coder/), 'Land Change', () => editor.confirm('Land Only Accepted'));
    await row(editor, /You have unsaved changes in greet\.js/).waitFor();
    await editor.screenshot('review-blocked');
    await editor.runCommand('File: Save');
    await row(editor, /You have uncommitted work in greet\.js/).waitFor();
    repository.git('commit', '-qam', 'Mine');
    await row(editor, /^Change of coder, Landed, verified/).waitFor();
    assert.equal(repository.read('greet.js'), `${greeting}// Mine.\n`);
    assert.deepEqual([repository.has('NOTES.md'), repository.history()[0]], [false, 'Make greet say hello']);

    await editor.runCommand('Cadre: Undo Last Landing…');
    await editor.confirm('Undo');
    await row(editor, /^Change of coder, Undone/).waitFor();
    assert.equal(repository.read('greet.js'), `${SOURCE}// Mine.\n`);
  });
});
