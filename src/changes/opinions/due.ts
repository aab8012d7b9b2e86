import type { LandingSettings } from '../../config/landing';
import { isNamed, type Change } from '../state';
import type { Verdict } from '../verdict';
import type { ChangeWorkspace } from '../workspace';
import { awaitsChoice, awaitsReview } from './state';

/** While this holds, the queue only verifies the change. A person who names it has overruled its reviewer. */
export function lacksOpinion(change: Change, settings: LandingSettings): boolean {
  return awaitsChoice(change) || (!isNamed(change) && awaitsReview(change, settings));
}

export function awaitsOpinion({ change, shared }: Pick<ChangeWorkspace, 'change' | 'shared'>): boolean {
  return lacksOpinion(change, shared.services.settings.current.landing);
}

/** Whether the change has passed, so that all it lacks is a choice or a review. */
export function isDueForOpinion(
  workspace: ChangeWorkspace,
  verdict: Verdict,
): verdict is Verdict & { kind: 'pending' } {
  if (verdict.kind !== 'pending' || verdict.joined) return false;
  return (verdict.verified || workspace.rules.verify.length === 0) && awaitsOpinion(workspace);
}
