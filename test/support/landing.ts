import assert from 'node:assert/strict';
import { host } from './host';
import { teamOf, type Repository } from './repository';
import { until } from './until';
import type { Step } from './workspace';

/** Hosts a repository, with the words that tests of landing need. */
export async function hostRepository(repository: Repository, overrides = {}) {
  const cadre = await host(repository, overrides);
  const changeOf = async (name: string) =>
    (await cadre.call('list_changes', { all: true })).changes.findLast(
      ({ agent, task }) => agent === name || task === name,
    );
  return {
    ...cadre,
    changeOf,
    /** Spawns a worker that follows these steps. */
    hire(name: string, steps: Step[], more = {}) {
      repository.script({ [`Job of ${name}.`]: steps });
      return cadre.call('spawn_agent', { name, task: `Job of ${name}.`, ...more });
    },
    /** Waits for the change of a worker or task to have this status, and returns it. */
    reaches: (name: string, status: string) =>
      until(`the change of ${name} to be ${status}`, async () => {
        const change = await changeOf(name);
        return change?.status === status && change;
      }),
    blockedBy: (name: string, reason: RegExp) =>
      until(`the change of ${name} to be blocked by ${reason}`, async () =>
        reason.test((await changeOf(name))?.reason ?? ''),
      ),
    async run(team: object) {
      const { run_id } = await cadre.call('run_team', { team });
      return { run_id, ended: () => cadre.call('await_run', { run_id }) };
    },
  };
}

/** Has a shell line done as the one task of a team that lands by itself. Gives the task's result, and the run's warnings. */
export async function attempt(repository: Repository, line: string, rules = {}, env = {}) {
  const environment = async () => ({ ...repository.env, ...env });
  const cadre = await hostRepository(repository, { attended: false, environment });
  const { tasks, warnings } = await (await cadre.run(teamOf({ t: line }, rules))).ended();
  await cadre.close();
  return { ...tasks[0], warnings };
}

/** Has `line` done in a worktree, and gives the change once it waits for review. */
export async function pending(repository: Repository, line: string, overrides = {}) {
  const cadre = await hostRepository(repository, overrides);
  const { tasks } = await (await cadre.run(teamOf({ t: line }, { land: 'review', verify: '! [ -e bad ]' }))).ended();
  assert.equal(tasks[0].landing, 'pending', tasks[0].error);
  return { ...cadre, land: () => cadre.call('land_change', { change: 't' }) };
}
