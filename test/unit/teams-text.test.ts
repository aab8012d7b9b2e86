import assert from 'node:assert/strict';
import { z } from 'zod';
import { publishedSchema } from '../../scripts/team-schema';
import { WrittenDocument } from '../../src/config/document';
import { parseTeam } from '../../src/config/team-file';
import { starterTeam } from '../../src/vscode/team/starter';
import { layOut } from '../../webview-ui/run/tasks/layout';

describe('a team file in the editor', () => {
  it('is offered to be planned while it has no tasks, also with a mistake in a value', () => {
    const lacksTasks = (text: string) => WrittenDocument.parse(text).lacks('tasks');
    for (const text of ['', 'agents: 7', 'tasks:\n', '// c\n{"goal": "x"}']) assert.ok(lacksTasks(text), text);
    for (const text of ['tasks: [{}]', '{"tasks": []}', 'tasks: [{']) assert.ok(!lacksTasks(text), text);
  });
});

describe('the published schema', () => {
  const schema = z.fromJSONSchema(publishedSchema());
  const backend = { kind: 'process', command: 'sleep', args: [1], env: { PORT: 80 }, input: null };

  it('accepts what the loader mends', () => {
    const tasks = [
      { id: 1, description: true, priority: null },
      { id: 2, description: 'x', dependsOn: 1 },
    ];
    const team = { goal: null, coordinator: { backend: null }, agents: [{ name: 7, backend }], tasks };
    assert.deepEqual(parseTeam(JSON.stringify(team)).complaints, []);
    assert.equal(schema.safeParse(team).error, undefined);
  });

  it('flags what the loader refuses', () => {
    for (const fault of [{ agents: null }, { maxConcurrency: 'two' }, { task: [] }]) {
      assert.equal(schema.safeParse({ agents: [{ name: 'a' }], ...fault }).success, false, JSON.stringify(fault));
    }
  });
});

describe('a new team', () => {
  it('loads, whichever backends there are, also with its example tasks', () => {
    for (const backends of [[], ['claude'], ['true', 'a: b']]) {
      const text = starterTeam('1.0', backends);
      assert.deepEqual(parseTeam(text, backends).complaints, []);
      assert.equal(parseTeam(text.replace(/^# (?=tasks:| {2})/gm, ''), backends).value?.tasks?.length, 2);
    }
  });
});

describe('the task graph', () => {
  it('puts a task after its dependencies, whatever its id', () => {
    const tasks = [
      { id: '__proto__', dependsOn: ['constructor'] },
      { id: 'constructor', dependsOn: [] },
    ];
    const [second, first] = layOut(tasks).nodes;
    assert.ok(second.y > first.y);
  });

  it('keeps siblings in the order of the file', () => {
    const tasks = ['root', 'a', 'b', 'c'].map((id) => ({ id, dependsOn: id === 'root' ? [] : ['root'] }));
    const [, a, b, c] = layOut(tasks).nodes;
    assert.ok(a.x < b.x && b.x < c.x);
  });

  it('gives way to a list when it would be a thicket', () => {
    const ids = Array.from({ length: 30 }, (_, index) => `t${index}`);
    assert.equal(layOut(ids.map((id, index) => ({ id, dependsOn: ids.slice(0, index) }))), undefined);
  });
});
