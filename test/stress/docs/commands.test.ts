import assert from 'node:assert/strict';
import { cadre, call, endCommands, serve } from '../../support/cli';
import { createRepository, type Repository } from '../../support/repository';
import { until } from '../../support/until';
import { PAGES } from '../../integration/docs/pages';
import { callsIn } from '../../integration/docs/shell-lines';

const TEAM = JSON.stringify({
  agents: [{ name: 'reviewer', backend: 'scripted' }],
  tasks: [{ id: 'look', description: 'Look.' }],
});

/** The lines of these pages need Slack's servers, a forge or a runner, and have tests of their own. */
const ONLY_PARSED = [
  'docs/guides/slack-and-other-editors.md',
  'docs/guides/open-a-pull-request.md',
  'docs/guides/more-machines.md',
];

const LINES = PAGES.filter(({ file }) => !ONLY_PARSED.includes(file))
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
    if (word === 'GOAL') {
      const change = await changeBy(`worker-${++workers}`);
      return (await call(repository, 'get_change', { change })).change.goal;
    }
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
