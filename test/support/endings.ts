// What the tests of an attempt's endings have in common.

export const AUTO = { landing: { land: 'auto', verify: 'true' } };
export const coder = { name: 'coder', backend: 'scripted' };
export const half = { write: 'half.txt', text: 'half\n' };
export const blocked = { call: 'finish_task', args: { status: 'blocked' } };
export const isolated = (tasks, agents = [coder]) => ({ isolation: 'worktree', agents, tasks });
export const reports = async (cadre) =>
  (await cadre.chat('ea')).filter(({ purpose }) => purpose === 'report').map(({ text }) => text);
