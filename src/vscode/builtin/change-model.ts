import type { AgentView } from '../../agents/view';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import { modelLabel } from '../../builtin/models/connect';
import type { Views } from '../commands/command';
import { tick } from '../first-run/walkthrough';
import { needsOf } from '../needs';
import { reportDone } from '../progress';
import { saveSetting } from '../settings';
import { pickModel } from './pick-model';

/** Sets the built-in agent's model, and then lets the agents that lacked one go on. */
export async function changeModel(views: Views, onceSaved?: () => Promise<void>): Promise<void> {
  const model = await pickModel(views.secrets);
  await saveSetting('builtin.model', model, views.folders.all.length === 1 ? views.folders.all[0]?.uri : undefined);
  await onceSaved?.();
  reportDone(`The built-in agent's model is ${modelLabel(model)}.`);
  tick('agent');
  await resumeWhere(
    views,
    ({ hold, backend, backendLabel }) =>
      (hold?.kind === 'missing' && backend === undefined) ||
      (backendLabel === BUILTIN_LABEL && ['missing', 'sign-in', 'failed'].includes(hold?.kind ?? '')),
  );
}

export async function resumeWhere({ folders }: Views, fits: (agent: AgentView) => boolean): Promise<void> {
  const held = needsOf(folders).filter(({ agent }) => fits(agent));
  await Promise.all(held.map(({ folder, agent }) => folder.client.call('resume_agent', { name: `#${agent.key}` })));
}
