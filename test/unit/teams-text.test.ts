import assert from 'node:assert/strict';
import { z } from 'zod';
import { parseTeam } from '../../src/config/team-file';
import { publishedSchema } from '../../src/vscode/team/language/schema';
import { meaningAt, suggestionsAt } from '../../src/vscode/team/language/suggestions';
import { starterTeam } from '../../src/vscode/team/starter';
import { layOut } from '../../webview-ui/run/tasks/layout';

/** What is offered at the `|`. */
function offered(text: string): string[] {
  const caret = text.indexOf('|');
  const start = text.slice(0, caret).search(/\w*$/);
  const backends = [{ name: 'claude', about: '' }];
  return suggestionsAt(text.replace('|', ''), start, caret, backends).map(({ insert }) => insert);
}

const TEAM = 'agents:\n  - name: coder\n  - name: "a: b"\ntasks:\n  - { id: 3.10, description: x }\n';

describe('completion in a team file', () => {
  it('is left out in a file so long that it would hold up the editor', () => {
    assert.match(meaningAt('goal: x\n', 1), /What the team is for/);
    assert.equal(meaningAt(`goal: x\n# ${'x'.repeat(500_000)}\n`, 1), undefined);
  });

  it('offers the keys that are not written yet, wherever the line is', () => {
    assert.ok(offered('|').includes('agents: '));
    assert.deepEqual(
      offered(`${TEAM}|`).filter((key) => /^(agents|goal)/.test(key)),
      ['goal: '],
    );
    for (const item of [
      '- id: b\n    as|',
      '- as|\n    id: b',
      '- id: b\n    |\n    priority: low',
      '- { id: b, | }',
    ]) {
      const keys = offered(`${TEAM}  ${item}\n`);
      assert.deepEqual([keys.includes('assignee: '), keys.includes('id: ')], [true, false], item);
    }
  });

  it("keeps to the keys of a backend's kind", () => {
    const backend = 'agents:\n  - name: a\n    backend:\n      kind: ';
    assert.ok(offered(`${backend}process\n      |`).includes('input: '));
    assert.ok(!offered(`${backend}acp\n      |`).includes('input: '));
    assert.ok(offered(`${backend}|`).includes('process'));
  });

  it('offers agents, backends and the other tasks, spelled so that they load', () => {
    assert.deepEqual(offered(`${TEAM}  - assignee: |`), ['coder', '"a: b"']);
    assert.deepEqual(offered('coordinator:\n  backend: |'), ['claude']);
    for (const list of [' [|]', ' |', '\n      - |']) {
      assert.deepEqual(offered(`${TEAM}  - id: b\n    dependsOn:${list}\n`), ['3.10'], list);
    }
    assert.deepEqual(offered('// c\n{"agents": [{"name": "a b"}], "tasks": [{"assignee": "|"}]}'), ['a b']);
  });

  it('offers nothing in prose or in a comment', () => {
    for (const text of ['goal: >\n  fix it\n  |', 'goal: fix |', '# |']) assert.deepEqual(offered(text), [], text);
  });

  it('explains a key and lists its values', () => {
    assert.match(meaningAt('tasks:\n  - priority: low', 13), /starts first[^]*`critical`/);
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
