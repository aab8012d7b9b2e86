import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { MailLimits } from '../../../src/agents/mail-limits';
import { load } from 'js-yaml';
import { locate, WrittenDocument } from '../../../src/config/document';
import { readDocument, readDocumentSync } from '../../../src/config/read-document';
import { checkTeam, parseTeam, teamText } from '../../../src/config/team-file';
import { flawsOf } from '../../../src/config/team-graph';
import { scratchDir } from '../../support/scratch';

const AGENTS = 'agents: [{ name: a }]\n';
const times = <T>(count: number, each: (n: number) => T) => Array.from({ length: count }, (_, n) => each(n));
const complaintsOf = (text: string) =>
  parseTeam(text)
    .complaints.map((complaint) => locate('t', complaint))
    .join('\n');

describe('the limits on a team file', () => {
  const refused: [string, string, RegExp][] = [
    ['17 MB', `${AGENTS}goal: ${'x'.repeat(17 << 20)}`, /^t: The file is larger than 16 MB/],
    ['a million open brackets', `${AGENTS}goal: ${'['.repeat(1_000_000)}`, /^t:2: .*more than 64 deep/],
    ['a million nested list items', `${'- '.repeat(1_000_000)}x`, /^t:1: .*more than 64 deep/],
    [
      'nesting through aliases',
      `a0: &a0 []\n${times(99, (n) => `a${n + 1}: &a${n + 1} [*a${n}]\n`).join('')}`,
      /more than 64 deep/,
    ],
    [
      'aliases that double fifty times',
      `a0: &a0 x\n${times(50, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}`,
      /^t:\d+: Aliases expand to more than 16 MB/,
    ],
    ['a million empty tasks', `${AGENTS}tasks: [${'{},'.repeat(1_000_000)}]`, /^t:2: .*1000000 lists and mappings/],
    ['a goal of over a million characters', `${AGENTS}goal: ${'x'.repeat(1_000_001)}`, /^t:2: "goal".*at most 1000000/],
    ['an alias in its own anchor', 'agents: &a [*a]', /^t:1: This alias is inside the value that it names/],
    ['a glob that reads as an alias', `${AGENTS}goal: *.ts`, /^t:2: .*put it in quotes: "\*.ts"/],
    ['a key given twice', `${AGENTS}${AGENTS}`, /^t:2: The key "agents" is given twice/],
    ['two teams', `${AGENTS}---\n${AGENTS}`, /^t:3: A second document begins here/],
    ['UTF-16 with no mark', Buffer.from(AGENTS, 'utf16le').toString(), /UTF-16 with no byte order mark/],
  ];
  for (const [what, text, message] of refused) it(`refuse ${what}`, () => assert.match(complaintsOf(text), message));

  it('let values be nested 64 deep, and no deeper', () => {
    const nested = (depth: number) => complaintsOf(`${AGENTS}goal: ${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}`);
    assert.match(nested(64), /"goal" must be text/);
    assert.match(nested(65), /more than 64 deep/);
  });

  it('let ten thousand tasks share an anchor', () => {
    const tasks = times(10_000, (n) => `  - { <<: *usual, id: ${n}.10 }\n`).join('');
    const { value } = parseTeam(`${AGENTS}tasks:\n  - &usual { id: first, description: d, maxRetries: 2 }\n${tasks}`);
    assert.deepEqual(value.tasks.at(-1), { id: '9999.10', description: 'd', maxRetries: 2 });
  });

  it('take 100,000 tasks, and refuse more than 200,000', () => {
    const team = (count: number) => ({
      agents: [{ name: 'a' }],
      tasks: times(count, (n) => ({ id: `t${n}`, description: 'd' })),
    });
    assert.equal(checkTeam(WrittenDocument.of(team(100_000))).value.tasks.length, 100_000);
    assert.match(flawsOf(team(200_001))[0].message, /200001 tasks, and the limit is 200000/);
  });

  it('give only the first complaints about a file that is no team at all', () => {
    assert.equal(parseTeam(AGENTS + times(5000, (n) => `key${n}: 1\n`).join('')).complaints.length, 200);
    assert.equal(parseTeam(`${AGENTS}tasks: [${'x,'.repeat(500_000)}]`).complaints.length, 200);
  });

  it("hold for a program's tasks too, and count an emoji as one character", () => {
    const team = (description: string) => ({ agents: [{ name: 'a' }], tasks: [{ id: 'a', description }] });
    assert.deepEqual(checkTeam(WrittenDocument.of(team('🙂'.repeat(1_000_000)))).complaints, []);
    assert.match(checkTeam(WrittenDocument.of(team('x'.repeat(1_000_001)))).complaints[0].message, /at most 1000000/);
  });

  it("refuse a program's team that is too large to be stored", () => {
    const description = 'x'.repeat(1_000_000);
    const team = (count: number) => ({
      agents: [{ name: 'a' }],
      tasks: times(count, (n) => ({ id: `t${n}`, description })),
    });
    assert.deepEqual(flawsOf(team(64)), []);
    assert.match(flawsOf(team(65))[0].message, /65000000 characters in all, and the limit is 64000000/);
  });

  it('refuse a value that holds itself', () => {
    const team = { agents: [] };
    team.agents.push(team);
    assert.match(checkTeam(WrittenDocument.of(team)).complaints[0].message, /more than 64 deep/);
  });

  it('stop reading a file at its limit, and read no folder as settings', async () => {
    const file = path.join(scratchDir(), 'team.yaml');
    fs.writeFileSync(file, '');
    fs.truncateSync(file, 2 ** 32);
    await assert.rejects(readDocument(file), /team.yaml: The file is larger than 16 MB/);
    assert.throws(() => readDocumentSync(file), /larger than 16 MB/);
    assert.throws(() => readDocumentSync(path.dirname(file)), /is not a file/);
  });
});

describe('a team file as people write it', () => {
  const clean = {
    sharedMemory: false,
    maxTokenBudget: 500_000,
    agents: [{ name: 'a', backend: { kind: 'process', command: 'ls', args: ['~'], cwd: '~' } }],
  };
  const yaml =
    'sharedMemory: no\nmaxTokenBudget: 500_000\nagents:\n  - name: a\n    backend: { kind: process, command: ls, args: [~], cwd: ~ }\n';
  const written = {
    'with no, a grouped number and a bare ~': yaml,
    'in a Markdown fence': `\`\`\`yaml\n${yaml}\`\`\`\n`,
    'with no-break spaces from a web page': yaml.replaceAll('  ', '\u00a0 ').replace('name: ', 'name:\u00a0'),
    'with a bracket that closes below its key': yaml.replace('args: [~]', 'args: [\n      ~,\n    ]'),
    'between document markers': `---\n${yaml}---\n# The end.\n`,
    'with a byte order mark and bare carriage returns': `\uFEFF${yaml.replaceAll('\n', '\r')}`,
    'as JSON with a byte order mark and a comment': `\uFEFF// Ours.\r\n${JSON.stringify(clean)}`,
    'as JSON with its number and truth value in quotes': JSON.stringify({
      ...clean,
      sharedMemory: 'False',
      maxTokenBudget: '500000',
    }),
  };
  for (const [how, text] of Object.entries(written))
    it(`reads the same ${how}`, () => assert.deepEqual(parseTeam(text), { value: clean, complaints: [] }));

  it('is not guessed at where a comma may be a decimal point', () => {
    assert.match(complaintsOf(`${AGENTS}maxCostBudget: 1,500`), /^t:2: "maxCostBudget" must be a number, not "1,500"/);
  });

  it('has no secret repeated in a complaint', () => {
    assert.match(complaintsOf(`${AGENTS}goal: { apiKey: hunter2 }`), /not {"apiKey":"\[redacted\]"}/);
  });

  it('is printed with no control character, and reads back the same', () => {
    const team = { agents: [{ name: 'a\x1b[2J', systemPrompt: 'one\n\x9b2J\r\ntwo' }] };
    assert.doesNotMatch(teamText(team), /(?!\n)\p{Cc}/u);
    assert.deepEqual(load(teamText(team)), team);
  });
});

describe('the limits on mail', () => {
  const agent = (unread = 0, text = 'hi') => ({ name: 'w', mailbox: times(unread, () => ({ mail: { text } })) });

  it('let each agent send 600 in any minute, and the user any number', () => {
    let now = 0;
    const limits = new MailLimits(() => now);
    const sender = agent();
    for (; now < 600; now++) limits.admit(sender, agent());
    assert.throws(() => limits.admit(sender, agent()), /600 mails a minute/);
    limits.admit(agent(), agent());
    times(700, () => limits.admit(undefined, agent(1000)));
    now = 60_000;
    limits.admit(sender, agent());
    assert.throws(() => limits.admit(sender, agent()), /600 mails a minute/);
  });

  it('keep a mailbox and attachments from growing without end', () => {
    const limits = new MailLimits();
    assert.throws(() => limits.admit(agent(), agent(1000)), /"w" has 1000 unread mails/);
    limits.admit(agent(), agent(4, 'x'.repeat(999_999)));
    assert.throws(() => limits.admit(agent(), agent(4, 'x'.repeat(1_000_000))), /4000000 characters of unread mail/);
    assert.throws(
      () => limits.admit(undefined, agent(), [{ path: 'a', text: 'x'.repeat(4_000_000) }]),
      /4000000 characters/,
    );
  });
});
