import type { Calls, RunAddress } from '../../src/vscode/team/protocol';
import { Caller } from '../shared/caller';
import { requiredContext } from '../shared/context';
import type { Store } from '../shared/store';
import type { RunState } from './state';

/** What the parts of a run view can do. */
export class RunActions extends Caller<Calls> {
  constructor(
    address: RunAddress,
    workdir: string,
    private readonly store: Store<RunState>,
  ) {
    super(address, workdir, (failure) => this.set({ failure }));
  }

  set(change: Partial<Pick<RunState, 'tab' | 'selected' | 'failure'>>): void {
    this.store.update((state) => ({ ...state, ...change }));
  }
}

export const [RunContext, useRun] = requiredContext<RunActions>('RunContext');
