import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../src/store/layout';
import { refuses, says, startModel } from '../support/builtin-model';
import { MINUTE, TestClock } from '../support/clock';
import { closeHosts, host } from '../support/host';
import { PNG, pngOf } from '../support/images';
import { task, writeTeam } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

type Cadre = Awaited<ReturnType<typeof host>>;

const stateFile = ({ home, folder }: Workspace, file: string) => path.join(stateDirOf(home, folder), file);
const notices = async (cadre: Cadre) =>
  (await cadre.chat('ea')).filter(({ kind }) => kind === 'notice').map(({ text }) => text);
const store = (cadre: Cadre, data: string) => cadre.call('store_image', { name: 'ea', data });

async function askWithImage(cadre: Cadre, text: string) {
  await cadre.call('send_input', { name: 'ea', text, attachments: [await store(cadre, PNG)] });
  return cadre.settle();
}

describe('what a person can do in a chat', () => {
  afterEach(closeHosts);

  describe('pasted images', () => {
    it('reach the agent, while the journal and the transcript hold only a path', async () => {
      const workspace = createWorkspace();
      const cadre = await host(workspace);
      await askWithImage(cadre, 'Look');
      const { prompt, image } = workspace.log('ea').at(-1);
      assert.deepEqual([prompt, image], ['Look<image/png>', PNG]);
      for (const file of ['journal.jsonl', 'transcripts/0.jsonl']) {
        const text = fs.readFileSync(stateFile(workspace, file), 'utf8');
        assert.ok(text.includes('pasted-') && !text.includes(PNG), file);
      }
      const stored = await store(cadre, PNG);
      assert.equal((await cadre.call('read_image', { name: 'ea', ...stored })).data, PNG);
      workspace.write('other.png', Buffer.from(PNG, 'base64'));
      const other = path.join(workspace.folder, 'other.png');
      await assert.rejects(cadre.call('read_image', { name: 'ea', path: other }), /There is no image/);
    });

    it('are refused if they are no images, too large or too many', async () => {
      const cadre = await host(createWorkspace());
      await assert.rejects(store(cadre, btoa('<svg/>')), /not a PNG, JPEG, GIF or WebP/);
      await assert.rejects(store(cadre, pngOf(4_000_000)), /has 4\.0 MB, and models take 3\.7 MB/);
      const send = async (sizes: number[]) => {
        const attachments = await Promise.all(sizes.map((size) => store(cadre, pngOf(size))));
        return cadre.call('send_input', { name: 'ea', text: 'Look', attachments });
      };
      await assert.rejects(send(Array.from({ length: 11 }, (_, n) => 100 + n)), /may have 10 images/);
      await assert.rejects(send([3.1e6, 3.2e6, 3.3e6, 3.4e6]), /have 13\.0 MB, and a message may have 12\.0 MB/);
    });

    it('are named to an agent that takes none, and refused once that is known', async () => {
      const workspace = createWorkspace();
      fs.writeFileSync(path.join(workspace.stage, 'blind'), '');
      const cadre = await host(workspace);
      await askWithImage(cadre, 'Look');
      assert.match(workspace.prompts('ea')[0], /^Look\n\nAttached image, not shown: .*pasted-\w+\.png$/);
      assert.match((await notices(cadre)).join(), /scripted does not take images/);
      await assert.rejects(store(cadre, PNG), /scripted does not take images/);
    });

    it("reach the built-in agent's model, and do not fail the next turn if the model refuses them", async () => {
      const model = await startModel();
      try {
        const builtin = { model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` } };
        const cadre = await host(createWorkspace({ agent: { default: 'builtin' }, builtin }));
        model.script(refuses(400, 'This model cannot see.'), says('In words, then.'));
        assert.match((await askWithImage(cadre, 'Look')).error, /cannot see/);
        assert.ok(model.last().includes(`data:image/png;base64,${PNG}`));
        assert.equal((await cadre.ask('Never mind')).output, 'In words, then.');
        assert.ok(!model.last().includes(PNG));
      } finally {
        await model.stop();
      }
    });
  });

  describe('slash commands', () => {
    it('are listed before the first message', async () => {
      const cadre = await host(createWorkspace());
      const { commands, modes, model } = await cadre.call('list_choices', { name: 'ea' });
      assert.deepEqual(commands[1], { name: 'review', description: 'Review the changes', hint: 'what to look for' });
      assert.deepEqual(
        [modes.map(({ id, mayNotAsk }) => `${id} ${mayNotAsk}`), model],
        [['work true', 'plan undefined'], 'quick'],
      );
      assert.deepEqual(await cadre.chat('ea'), []);
      await cadre.ask('Hello');
      assert.deepEqual((await cadre.call('list_choices', { name: 'ea' })).commands, commands);
    });

    it('go as whole prompts, in their place among queued mail, and the briefing waits', async () => {
      const workspace = createWorkspace();
      workspace.script({ '/review': [{ waitFor: 'go' }] });
      const cadre = await host(workspace);
      await cadre.call('add_project', { name: 'Parser' });
      await cadre.say('/review tests');
      await workspace.waiting('ea', 'go');
      for (const text of ['one', '/compact', '/etc/hosts is wrong', 'two']) await cadre.say(text);
      workspace.signal('go');
      await cadre.settle();
      const turns = workspace.log('ea').filter(({ prompt }) => prompt);
      assert.deepEqual(
        turns.slice(0, 3).map(({ prompt, preface }) => [prompt, preface?.includes('Parser')]),
        [
          ['/review tests', undefined],
          ['one', true],
          ['/compact', undefined],
        ],
      );
      assert.match(turns[3].prompt, /^\[Message from the user\]\n\/etc\/hosts is wrong\n+\[Message.*\ntwo$/);
    });

    it("put off a worker's recap until its next prompt", async () => {
      const workspace = createWorkspace();
      const cadre = await host(workspace);
      await cadre.call('spawn_agent', { name: 'w', task: 'Count the sheep' });
      await cadre.settle();
      await cadre.call('new_conversation', { name: 'w' });
      await cadre.ask('/compact', 'w');
      await cadre.ask('Go on', 'w');
      const [command, next] = workspace
        .log('w')
        .filter(({ prompt }) => prompt)
        .slice(1);
      assert.deepEqual([command.prompt, command.preface], ['/compact', undefined]);
      assert.match(next.preface, /^\[From Cadre\] This conversation is new.*Count the sheep/s);
    });
  });

  describe('the mode and the model', () => {
    const story = (workspace: Workspace) =>
      workspace.log('ea').map((event) => event.opened ?? event.prompt ?? event.mode ?? event.model);

    it('can be chosen while the agent is parked, and hold after a restart', async () => {
      const [workspace, clock] = [createWorkspace(), new TestClock()];
      const first = await host(workspace, { clock });
      await first.ask('one');
      await clock.advance(6 * MINUTE);
      assert.equal((await first.becomes('ea', 'parked')).modelName, 'The quick one');
      await assert.rejects(first.call('set_model', { name: 'ea', model: 'vast' }), /It has: quick, thorough/);
      await first.call('set_model', { name: 'ea', model: 'thorough' });
      await first.call('set_mode', { name: 'ea', mode: 'plan' });
      await until(
        'the view',
        () => first.agent('ea').modelName === 'The thorough one' && first.agent('ea').mode === 'plan',
      );
      await first.close();
      await (await host(workspace)).ask('two');
      assert.deepEqual(story(workspace), ['new', 'one', 'loaded', 'thorough', 'plan', 'two']);
    });

    it('does not go back to a mode that the agent has left, nor carry a model to another backend', async () => {
      const spare = createWorkspace();
      const workspace = createWorkspace({ backends: { spare: spare.backend } });
      workspace.script({ Build: [{ update: { sessionUpdate: 'current_mode_update', currentModeId: 'work' } }] });
      const first = await host(workspace);
      await first.ask('one');
      await first.call('set_mode', { name: 'ea', mode: 'plan' });
      await first.call('set_model', { name: 'ea', model: 'thorough' });
      await first.ask('Build');
      await first.close();
      const second = await host(workspace);
      await second.ask('two');
      assert.deepEqual(story(workspace).slice(2), ['plan', 'thorough', 'Build', 'loaded', 'thorough', 'two']);
      await second.call('set_backend', { backend: 'spare' });
      await second.ask('three');
      assert.deepEqual(story(spare), ['new', 'three']);
    });
  });

  describe('interrupting', () => {
    it("loses no message, even while the agent starts, and a worker's parent hears only the end", async () => {
      const workspace = createWorkspace();
      workspace.script({ Instead: [{ say: 'Changed course.' }, { end: 'end_turn' }], Dig: [{ waitFor: 'never' }] });
      const cadre = await host(workspace);
      await cadre.call('spawn_agent', { name: 'w', task: 'Dig' });
      await cadre.becomes('w', 'starting');
      const { id } = await cadre.say('Instead, fill it in', 'w');
      assert.deepEqual(await cadre.call('deliver_now', { name: 'w', id }), { interrupted: true });
      assert.deepEqual(await cadre.call('deliver_now', { name: 'w', id }), { interrupted: false });
      await cadre.settle();
      assert.match(workspace.prompts('w').at(-1), /^\[Task from the user\].*\nDig\n.*Instead, fill it in$/s);
      assert.deepEqual(workspace.prompts('ea'), ['[Report from w]\nChanged course.']);
    });

    it("leaves a team's task alone", async () => {
      const workspace = createWorkspace();
      workspace.script({ Dig: [{ waitFor: 'go' }] });
      const cadre = await host(workspace);
      const team = { agents: [{ name: 'digger', backend: 'scripted' }], tasks: [task('Dig', 'digger')] };
      await cadre.call('run_team', { file: writeTeam(workspace, team) });
      await cadre.becomes('digger', 'running');
      const { id } = await cadre.say('Instead', 'digger');
      await assert.rejects(cadre.call('deliver_now', { name: 'digger', id }), /on a task of its team/);
    });
  });

  describe('a whole transcript', () => {
    it('is searched in any case, across chunks and late updates, through 100,000 entries', async () => {
      const workspace = createWorkspace();
      const records = Array.from({ length: 100_000 }, (_, n) => ({
        n,
        add: { kind: 'message', at: 0, text: `Line ${n}. Nee` },
      }));
      const file = stateFile(workspace, 'transcripts/0.jsonl');
      fs.mkdirSync(path.dirname(file), { recursive: true });
      const late = [
        { n: 3, append: 'dle' },
        { n: 70_000, set: { text: 'A NEEDLE' } },
      ];
      fs.writeFileSync(file, [...records, ...late].map((record) => JSON.stringify(record)).join('\n'));
      const cadre = await host(workspace);
      const search = (query: string, limit?: number) => cadre.call('search_transcript', { name: 'ea', query, limit });
      assert.deepEqual(await search('needle'), { matches: [70_000, 3], more: false });
      assert.deepEqual(await search('line', 2), { matches: [99_999, 99_998], more: true });
    });

    it('is exported as Markdown', async () => {
      const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
      workspace.write('a.txt', 'same\nold\n');
      workspace.script({
        Work: [
          { think: 'First\n\nthink.' },
          { say: 'Cut off in:\n```js\nlet a' },
          { run: "printf '\\033[32m```\\033[0m'" },
          { write: 'a.txt', text: 'same\nnew\n' },
        ],
      });
      const cadre = await host(workspace);
      await askWithImage(cadre, 'Work');
      const file = path.join(workspace.folder, 'chat.md');
      await cadre.call('export_transcript', { name: 'ea', file });
      const markdown = workspace.read('chat.md');
      assert.match(markdown, /^# Chat: Executive assistant\n\n## Message from the user\n\n_\S+_\n\nWork\n\n!\[pasted-/);
      assert.ok(markdown.includes('> _Thought_\n>\n> First\n>\n> think.\n\n**Executive assistant:**'), markdown);
      assert.ok(markdown.includes('```js\nlet a\n```\n\n**Tool call** (completed): ```` printf'), markdown);
      assert.ok(
        markdown.includes('\n````\n```\n````\n') && markdown.endsWith('@@\n same\n-old\n+new\n```\n'),
        markdown,
      );
      await assert.rejects(cadre.call('export_transcript', { name: 'ea', file: 'chat.md' }), /absolute path/);
      await assert.rejects(cadre.call('export_transcript', { name: 'ea', file: `${file}/x` }), /Cannot write/);
    });
  });
});
