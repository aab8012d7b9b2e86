import assert from 'node:assert/strict';
import { cadre, call, endCommands, serve } from '../../support/cli';
import { createRepository, type Repository } from '../../support/repository';
import { until } from '../../support/until';
import { PAGES } from './pages';
import { callsIn } from './shell-lines';

const TEAM = JSON.stringify({
  agents: [{ name: 'reviewer', backend: 'scripted' }],
  tasks: [{ id: 'look', description: 'Look.' }],
});

/** These lines need Slack's servers or a forge, and have tests of their own. */
const LINES = PAGES.filter(({ file }) => file !== 'docs/slack.md' && file !== 'docs/pull-requests.md')
  .flatMap(({ examples }) => examples)
  .filter(({ language }) => language === 'sh')
  .flatMap(({ place, code }) => callsIn(code).map(([program, ...args]) => ({ place, program, args })))
  .filter(({ program }) => program === 'cadre');

describe("the docs' cadre commands", () => {
  let repository: Repository;
  let workers = 0;

  /** Gives the id of a new change of that worker, once it waits for review. */
  async function changeBy(name: string): Promise<string> {
    repository.script({ [`Write ${name}.txt`]: [{ write: `${name}.txt`, text: name }, { say: 'Written.' }] });
    await call(repository, 'spawn_agent', { name, task: `Write ${name}.txt` });
    return until(`the change of ${name}`, async () => {
      const { changes } = await call(repository, 'list_changes');
      return changes.find(({ agent, status }) => agent === name && status === 'pending')?.id;
    });
  }

  /** Makes what a word of an example refers to, and gives the word to use for it. */
  async function provide(word: string): Promise<string> {
    if (word === 'ID') return changeBy('spare');
    if (word === 'GOAL') {
      const change = await changeBy(`worker-${++workers}`);
      return (await call(repository, 'get_change', { change })).change.goal;
    }
    if (word === 'RUN') return JSON.parse((await cadre(repository, 'run', 'feature.yaml', '--json')).stdout).runId;
    if (word === 'coder' || word === 'docs') await changeBy(word);
    if (word === '--all') await changeBy(`worker-${++workers}`);
    return word;
  }

  before(async () => {
    const teams = LINES.flatMap(({ args }) => args.filter((arg) => arg.endsWith('.yaml')));
    repository = createRepository({
      ...Object.fromEntries(teams.map((file) => [file, TEAM])),
      Makefile: 'test:\n\ttrue\n',
    });
    await serve(repository);
  });
  after(endCommands);

  for (const { place, args } of LINES) {
    it(`${place} runs: cadre ${args.join(' ')}`, async () => {
      const words = [];
      for (const word of args) words.push(await provide(word));
      const { code, stderr } = await cadre(repository, ...words);
      assert.equal(code, 0, stderr);
    });
  }
});
