import type { Page } from 'playwright-core';
import { writeTeam } from '../../../support/teams';
import { createWorkspace, type Step, type Workspace } from '../../../support/workspace';
import { RELEASE } from './release';
import type { Tab } from './tab';
import { closeWindows, openWindow, type TestWindow } from './window';

/** Gives each test of a suite a window of its own. `view` has that window, and the run that the test has started in it. */
export function withRunView() {
  const view = {} as { workspace: Workspace; cadre: TestWindow; run: string; tab: Tab; page: Page };
  beforeEach(async () => {
    view.workspace = createWorkspace();
    view.cadre = await openWindow(view.workspace);
  });
  afterEach(closeWindows);

  async function start(team: object) {
    ({ run_id: view.run } = await view.cadre.call('run_team', { file: writeTeam(view.workspace, team) }));
    view.tab = await view.cadre.openRun(view.run);
    view.page = view.tab.page;
  }
  /** Starts the release, in which the writer takes these steps and the tests fail until the file `fixed` exists. */
  function release(...steps: Step[]) {
    view.workspace.script({ 'Draft the release notes': steps });
    return start(RELEASE);
  }
  const task = (name: string) => view.page.getByRole('option', { name: new RegExp(`^${name},`) });
  const button = (name: string) => view.page.getByRole('button', { name, exact: true });
  const sheet = (name: string) => view.page.getByRole('tab', { name }).click();
  const phase = (text: string) => view.page.getByRole('banner').getByText(text, { exact: true }).waitFor();
  return { view, start, release, task, button, sheet, phase };
}
