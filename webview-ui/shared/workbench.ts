import { createContext, use } from 'react';
import type { WorkbenchCalls } from '../../src/vscode/pages/protocol';
import type { Caller } from './caller';

/** What links and Markdown need of the page that they are in. */
type Workbench = Pick<Caller<WorkbenchCalls>, 'files' | 'folds' | 'workdir' | 'ask' | 'attempt' | 'act'>;

export const WorkbenchContext = createContext<Workbench | undefined>(undefined);

export function useWorkbench(): Workbench {
  const workbench = use(WorkbenchContext);
  if (!workbench) throw new Error('This part of the page has no WorkbenchContext around it.');
  return workbench;
}
