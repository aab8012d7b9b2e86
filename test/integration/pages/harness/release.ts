import { shellAgent } from '../../../support/teams';
import type { Step } from '../../../support/workspace';

export const shell = (name: string, line: string) => shellAgent(name, line, { input: 'none' });

export const RELEASE = {
  name: 'release',
  maxTokenBudget: 10_000,
  maxCostBudget: 5,
  agents: [
    { name: 'writer', backend: 'scripted' },
    shell('builder', 'echo "built <b>3</b> bundles"'),
    shell('tester', 'test -f fixed || { echo "2 tests failed" >&2; exit 1; }; echo "all tests pass"'),
  ],
  tasks: [
    { id: 'build', assignee: 'builder', description: 'Build the bundles.' },
    { id: 'notes', assignee: 'writer', description: 'Draft the release notes.', dependsOn: ['build'] },
    { id: 'test', assignee: 'tester', description: 'Run the tests.', dependsOn: ['build'] },
    { id: 'publish', assignee: 'builder', description: 'Publish it.', dependsOn: ['build', 'notes', 'test'] },
  ],
};
export const FINISH: Step[] = [{ say: 'The notes are **ready**.' }, { tokens: [8000, 500] }];
export const SET_VERSION: Step = { call: 'memory_set', args: { key: 'version', value: '2.1.0' } };
