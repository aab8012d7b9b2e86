import type { WorkbenchCalls } from '../../src/vscode/pages/protocol';
import type { Caller } from './caller';
import { requiredContext } from './context';

/** What links and Markdown need of the page that they are in. */
type Workbench = Pick<Caller<WorkbenchCalls>, 'files' | 'folds' | 'workdir' | 'ask' | 'attempt' | 'act'>;

export const [WorkbenchContext, useWorkbench] = requiredContext<Workbench>('WorkbenchContext');
