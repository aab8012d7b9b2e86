import { createContext, use } from 'react';
import type { Calls, CommandName, DashboardAddress } from '../../src/vscode/dashboard/protocol';
import { Caller } from '../shared/caller';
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

export const DashboardContext = createContext<Dashboard | undefined>(undefined);

export function useDashboard(): Dashboard {
  const dashboard = use(DashboardContext);
  if (!dashboard) throw new Error('This part of the page is outside the dashboard.');
  return dashboard;
}
