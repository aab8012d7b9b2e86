import assert from 'node:assert/strict';
import { locate } from '../../../src/config/document';
import { parseTeam, teamText } from '../../../src/config/team-file';
import { readPlan } from '../../../src/teams/plan';

const AGENTS = 'agents:\n  - name: coder\n    backend: claude\n';
const withTasks = (...tasks: string[]) =>
  `${AGENTS}tasks:\n${tasks.map((task) => `  - { description: d, ${task} }\n`).join('')}`;

describe('a team file', () => {
  const refused: [string, string, RegExp][] = [
    [
      'an unknown dependency',
      withTasks('id: plan', 'id: code, dependsOn: [plna]'),
      /^t:6: Task "code" depends on "plna", which does not exist. Did you mean "plan"\?$/,
    ],
    [
      'an unknown assignee',
      withTasks('id: a, assignee: codr'),
      /^t:5: .*"codr", who is not in the team. Did you mean "coder"\?$/,
    ],
    ['a duplicate id', withTasks('id: a', 'id: a'), /^t:6: Two tasks have the id "a"/],
    [
      'a cycle',
      withTasks('id: x, dependsOn: a', 'id: a, dependsOn: b', 'id: b, dependsOn: a'),
      /^t:6: .*cycle: a → b → a\./,
    ],
    ['a task that needs itself', withTasks('id: a, dependsOn: a'), /^t:5: .*cycle: a → a\./],
    [
      'an unknown key',
      withTasks('id: a, dependson: []'),
      /^t:5: "tasks\[0\].dependson" is not a known key. Did you mean "dependsOn"\?$/,
    ],
    [
      'an unknown key of a backend',
      'agents:\n  - name: a\n    backend:\n      kind: process\n      command: x\n      arg: y\n',
      /^t:6: .*Did you mean "args"\?$/,
    ],
    [
      'an unknown kind of backend',
      'agents:\n  - name: a\n    backend: { kind: proces, command: x }\n',
      /^t:3: .*must be one of acp, process, terminal, builtin.*Did you mean "process"/,
    ],
    [
      'an unknown backend',
      AGENTS.replace('claude', 'claud'),
      /^t:3: There is no backend "claud". Did you mean "claude"\?$/,
    ],
    ['an unknown fallback', `${AGENTS}    fallback: claud\n`, /^t:4: There is no backend "claud"/],
    ['a duplicate agent', `${AGENTS}  - name: coder\n`, /^t:4: Two agents are named "coder"/],
    ['a wrong type', `${AGENTS}maxConcurrency: many\n`, /^t:4: "maxConcurrency" must be a number, not "many"\.$/],
    ['a wrong priority', withTasks('id: a, priority: hihg'), /^t:5: .*Did you mean "high"\?$/],
    ['a missing key', `${AGENTS}tasks:\n  - id: a\n`, /^t:5: "tasks\[0\].description" is required\.$/],
    ['a check that it would not make', `${AGENTS}verify: npm test\n`, /^t:4: "verify" needs "isolation: worktree"/],
    ['broken YAML', `${AGENTS}tasks: [\n`, /^t:\d: /],
    ['a quote that is left open', `goal: "Fix it\n${AGENTS}`, /^t:1: The quote that opens here is not closed\.$/],
    ['a colon in a bare text', `${AGENTS}goal: Fix: it\n`, /^t:4: .*put a text in quotes if it holds ": "/],
    ['a text that reads as a tag', `${AGENTS}goal: !important fix\n`, /^t:4: A text that starts with "!" needs quotes/],
    ['a Windows path in double quotes', `${AGENTS}goal: "C:\\Users"\n`, /^t:4: .*use single quotes\.$/],
    ['a tab', 'agents:\n\t- name: a\n', /^t:2: This line is indented with a tab/],
    ['a task after an empty one', `${AGENTS}tasks:\n  -\n  - id: a\n`, /\nt:6: "tasks\[1\].description" is required/],
    [
      'a mistake behind an alias',
      `${AGENTS}  - &b\n    name: b\n    maxTurns: x\n  - *b\n`,
      /^t:6: .*\nt:6: "agents\[2\]/,
    ],
    ['an empty file', '', /^t:1: "agents" is required\.$/],
  ];
  for (const [what, text, message] of refused) {
    it(`is refused for ${what}, with the line`, () => {
      const { value, complaints } = parseTeam(text, ['claude']);
      assert.equal(value, undefined);
      assert.match(complaints.map((complaint) => locate('t', complaint)).join('\n'), message);
    });
  }

  it('keeps the spelling of a number, and takes one value for a list', () => {
    const text =
      'agents: [{ name: 007, backend: { kind: process, command: py, args: [3.10, true], env: { N: 1.0 } } }]\ntasks: [{ id: 3.10, description: 1e3 }, { id: b, description: d, dependsOn: 3.10 }]';
    assert.deepEqual(parseTeam(text).value, {
      agents: [{ name: '007', backend: { kind: 'process', command: 'py', args: ['3.10', 'true'], env: { N: '1.0' } } }],
      tasks: [
        { id: '3.10', description: '1e3' },
        { id: 'b', description: 'd', dependsOn: ['3.10'] },
      ],
    });
    assert.deepEqual(parseTeam(teamText(parseTeam(text).value)), parseTeam(text));
  });

  it('keeps that spelling behind an alias too', () => {
    const text =
      'agents:\n  - { name: a, backend: &b { kind: process, command: py, args: [3.10] } }\n  - { name: b, backend: { <<: *b, cwd: x } }\n';
    assert.deepEqual(
      parseTeam(text).value.agents.map(({ backend }) => backend.args),
      [['3.10'], ['3.10']],
    );
  });

  it('reads JSON with comments, tabs, trailing commas and CRLF', () => {
    const text = '// A team\r\n{\r\n\t"agents": [{ "name": "a//b", }, /* more later */],\r\n}\r\n';
    assert.deepEqual(parseTeam(text).value, { agents: [{ name: 'a//b' }] });
  });
});

describe('a value in a team file', () => {
  const taskWith = (keys: string) => parseTeam(withTasks(keys)).value?.tasks[0];

  it('is text as it was spelled, where text belongs', () => {
    for (const id of ['3.10', '0x1F', 'no', '2026-01-01', '1_000', '0b11', '1:30', '.inf', 'True'])
      assert.equal(taskWith(`id: ${id}`).id, id);
  });

  it('is a number in any spelling of YAML, where a number belongs', () => {
    const delayOf = (spelling: string) => taskWith(`id: a, retryDelayMs: ${spelling}`)?.retryDelayMs;
    assert.deepEqual(
      ['0o17', '010', '1e3', '0x1F', '+.5', '1_000', '"7"', '!!int 7'].map(delayOf),
      [15, 10, 1000, 31, 0.5, 1000, 7, 7],
    );
    for (const spelling of ['0b11', '1_0', '""', '1 000', '.inf']) assert.equal(delayOf(spelling), undefined);
  });

  it('is unset when it is empty, null or a tilde, but not in quotes', () => {
    for (const nothing of ['', 'null', '~'])
      assert.deepEqual(taskWith(`id: a, assignee: ${nothing}`), { id: 'a', description: 'd' });
    assert.equal(taskWith('id: "null"').id, 'null');
  });

  it('keeps the line breaks that its kind of block asks for', () => {
    const text = `${AGENTS}tasks:\n  - id: a\n    description: >-\n      one\n      two\n\n       three\n  - id: b\n    description: |+\n      x\n\n`;
    assert.deepEqual(
      parseTeam(text).value.tasks.map(({ description }) => description),
      ['one two\n\n three', 'x\n\n'],
    );
  });
});

describe("a coordinator's plan", () => {
  const team = { agents: [{ name: 'coder' }] };
  const tasks = [{ id: 'a', description: 'Use [brackets].' }];
  const json = JSON.stringify(tasks);

  for (const [what, answer] of Object.entries({
    'by itself': json,
    'in a fence, after a draft': `First:\n\`\`\`json\n[]\n\`\`\`\nBetter:\n\`\`\`json\n${json}\n\`\`\`\nDone [1].`,
    'in prose': `See [the notes]. Here: ${json} Good luck!`,
    'under "tasks"': `{"tasks": ${json}}`,
    'with titles for ids': json.replace('"id"', '"title"'),
  })) {
    it(`is found ${what}`, () => assert.deepEqual(readPlan(answer, team), { team: { ...team, tasks } }));
  }

  it('cannot bring agents or commands of its own', () => {
    const answer = JSON.stringify({ tasks, agents: [{ name: 'x', backend: { kind: 'process', command: 'rm' } }] });
    assert.deepEqual(readPlan(answer, team).team.agents, team.agents);
    assert.match(readPlan(JSON.stringify([{ ...tasks[0], assignee: 'x' }]), team).flaws[0], /not in the team/);
  });
});
