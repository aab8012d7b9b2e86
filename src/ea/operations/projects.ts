import { z } from 'zod';
import { isLive } from '../../agents/hierarchy';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import { id, operation, projectName, prose } from './context';

export const addProject = operation({
  name: 'add_project',
  description: 'Open a project, to group the workers that serve one goal.',
  for: 'anyone',
  offeredWith: 'ea',
  input: z.strictObject({ name: prose }),
  async run(input, { org, scope: { eaState } }) {
    const [project_id, name] = [eaState.nextProject, oneLine(input.name, 200)];
    await org.record({ kind: 'project_added', key: eaState.key, id: project_id, name });
    return { project_id, name };
  },
});

export const listProjects = operation({
  name: 'list_projects',
  description: 'List the open projects.',
  for: 'anyone',
  offeredWith: 'ea',
  readOnly: true,
  input: z.strictObject({}),
  run: (_input, { scope }) => ({ projects: [...scope.eaState.projects].map(([id, name]) => ({ id, name })) }),
});

export const completeProject = operation({
  name: 'complete_project',
  description: 'Close a project whose workers have all been killed. Its task records stay.',
  for: 'anyone',
  offeredWith: 'ea',
  input: z.strictObject({ project_id: id }),
  async run({ project_id }, { org, scope }) {
    const name = projectName(scope.eaState, project_id);
    const left = scope.agents
      .filter((agent) => agent.project === project_id && isLive(agent))
      .map((agent) => agent.name);
    if (left.length > 0) throw new Refusal(`Project "${name}" still has workers: ${left.join(', ')}. Kill them first.`);
    await org.record({ kind: 'project_completed', key: scope.eaState.key, id: project_id });
    return { project_id, name, status: 'completed' };
  },
});

export const listTasks = operation({
  name: 'list_tasks',
  description: 'List the tasks that workers were given, oldest first, with how each ended.',
  for: 'people',
  readOnly: true,
  input: z.strictObject({ project_id: id.optional() }),
  run: ({ project_id }, { scope }) => ({
    tasks: [...scope.eaState.work.values()]
      .filter(({ project }) => project_id === undefined || project === project_id)
      .map((work) => ({ ...work })),
  }),
});
