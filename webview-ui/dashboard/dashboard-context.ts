import type { Calls, CommandName, DashboardAddress } from '../../src/vscode/dashboard/protocol';
import { Caller } from '../shared/caller';
import { requiredContext } from '../shared/context';
import type { Store } from '../shared/store';
import type { PageState } from './state';

/** The dashboard, as its parts see it. */
export class Dashboard extends Caller<Calls> {
  constructor(
    address: DashboardAddress,
    workdir: string,
    private readonly store: Store<PageState>,
  ) {
    super(address, workdir, (failure) => store.update((state) => ({ ...state, failure })));
  }

  set(fields: Partial<PageState>): void {
    this.store.update((state) => ({ ...state, ...fields }));
  }

  run(name: CommandName, pointer: Omit<Calls['command']['params'], 'name'> = {}): void {
    this.act('command', { name, ...pointer });
  }
}

export const [DashboardContext, useDashboard] = requiredContext<Dashboard>('DashboardContext');
