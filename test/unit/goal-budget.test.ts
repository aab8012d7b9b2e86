import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import { limitsOf, overrunOf } from '../../src/agents/goal-budget';
import { TokenMeter } from '../../src/backends/acp/tokens';
import { BuiltinConversation } from '../../src/backends/builtin/conversation';
import { addUsage } from '../../src/builtin/memory';
import { LiveSettings } from '../../src/config/live-settings';
import { scratchDir } from '../support/scratch';

function settingsWith(user = {}, own = {}, trusted = false) {
  const [home, folder] = [scratchDir(), scratchDir()];
  fs.mkdirSync(path.join(folder, '.cadre'));
  fs.writeFileSync(path.join(home, 'config.yaml'), dump({ limits: user }));
  fs.writeFileSync(path.join(folder, '.cadre', 'config.yaml'), dump({ limits: own }));
  const settings = new LiveSettings({ home, folder, overrides: () => [], trusted: () => trusted });
  settings.dispose();
  return settings;
}

const goal = { id: 'g', spend: {} };
const limits = (settings, more = {}) => Object.values(limitsOf({ ...goal, ...more }, settings));
const NONE = [undefined, undefined];

describe('the limits of a goal', () => {
  it("are the defaults, except for a person's team and under a budget of the user's", () => {
    assert.deepEqual(limits(settingsWith()), [25, 20_000_000]);
    assert.deepEqual(limits(settingsWith(), { run: 'r' }), NONE);
    assert.deepEqual(limits(settingsWith({ maxTokenBudget: 5 })), NONE);
    assert.deepEqual(limits(settingsWith({ goalCost: 0, goalTokens: 0 })), NONE);
  });

  it('apply there too if the user has set them', () => {
    assert.deepEqual(limits(settingsWith({ goalCost: 25, maxCostBudget: 99 }), { run: 'r' }), [25, undefined]);
    assert.deepEqual(limits(settingsWith({ maxCostBudget: 99 }), { budget: 3 }), [3, undefined]);
  });

  it('can be lowered by any folder, and switched off only by a trusted one', () => {
    assert.deepEqual(limits(settingsWith({}, { maxCostBudget: 1e9, goalTokens: 7 })), [25, 7]);
    assert.deepEqual(limits(settingsWith({}, { maxCostBudget: 1e9 }, true)), NONE);
  });

  it('are passed only above the limit, also by tokens that are not reported yet', () => {
    const settings = settingsWith({ goalCost: 0.3, goalTokens: 1000 });
    const spent = { ...goal, spend: { costUsd: 0.1 + 0.2, inputTokens: 900, outputTokens: 100 } };
    assert.equal(overrunOf(spent, settings), undefined);
    assert.deepEqual(overrunOf(spent, settings, 1), { used: '1,001 of 1,000 tokens', more: '1,000 tokens' });
  });
});

describe('the tokens that count', () => {
  it('are without cache reads, whether an ACP agent lists those inside its input or beside it', () => {
    const input = (usage) => new TokenMeter(0).endTurn({ usage: { outputTokens: 5, ...usage } }).input;
    assert.equal(input({ inputTokens: 10, cachedReadTokens: 900, cachedWriteTokens: 90, totalTokens: 1005 }), 100);
    assert.equal(input({ inputTokens: 1000, cachedReadTokens: 900, totalTokens: 1005 }), 100);
    assert.equal(input({ inputTokens: 100, cachedReadTokens: null }), 100);
  });

  it('are without cache reads for the built-in agent', () => {
    const agent = { memory: { usage: { input: 0, output: 0 } } };
    const conversation = new BuiltinConversation(agent, false);
    agent.memory.usage = addUsage(agent.memory.usage, { input: 1000, output: 5, cacheRead: 900, cacheWrite: 90 });
    assert.deepEqual(conversation.unreported().tokens, { input: 100, output: 5 });
  });
});
