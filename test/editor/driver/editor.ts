import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errors, type FrameLocator, type Locator, type Page } from 'playwright-core';
import { latestClaim } from '../../../src/controller/ownership';
import { stateDirOf } from '../../../src/store/layout';
import { READING_MS } from '../../../src/vscode/reading-time';
import { until } from '../../support/until';
import { startApplication, type Application, type ApplicationOptions, type WindowOptions } from './application';
import type { EditorWindow } from './launch';

/** The Goals view repeats the names of agents, so its rows are left out. */
export const TREE_ROWS = '.sidebar [role=tree]:not([aria-label^=Goals]) [role=treeitem]:visible';

const THEMES = {
  light: { name: 'Light Modern', workbenchClass: 'vs' },
  dark: { name: 'Dark Modern', workbenchClass: 'vs-dark' },
  'high-contrast': { name: 'Dark High Contrast', workbenchClass: 'hc-black' },
};

const SCREENSHOTS = path.resolve(__dirname, '../../../test-results');
const START_TIMEOUT_MS = 90_000;
/** How often VS Code's frame around a page checks whether it has the keyboard. */
const FOCUS_POLL_MS = 250;

/** Starts a real VS Code with the packaged extension installed. Share one among the tests of a file. */
export async function startEditor({
  workspace,
  settings,
  ...options
}: ApplicationOptions & WindowOptions): Promise<Editor> {
  const application = await startApplication(options);
  try {
    return await openEditor(application, { workspace, settings });
  } catch (error) {
    await application.stop();
    throw error;
  }
}

/** Opens a window of an editor that is already running. */
export async function openEditor(application: Application, options: WindowOptions): Promise<Editor> {
  const window = await application.open(options);
  await workbenchShown(window.page);
  return new Editor(application, window);
}

/** Waits until a controller holds the folder, which is some time after its window shows. */
export async function folderHeld({ folder, home }: { folder: string; home: string }): Promise<void> {
  await until(
    'the folder to be held',
    async () => (await latestClaim(stateDirOf(home, folder))).address,
    START_TIMEOUT_MS,
  );
}

export class Editor {
  readonly page: Page;
  /** The inside of the chat panel. It is looked up at each use, so it outlasts a reload. */
  readonly chat: FrameLocator;

  constructor(
    private readonly application: Application,
    private readonly window: EditorWindow,
  ) {
    this.page = window.page;
    this.chat = this.page.frameLocator('iframe.webview[src*="extensionId=cadre.cadre"]').frameLocator('#active-frame');
  }

  /** Runs the palette entry with exactly this title, such as `Cadre: Open Chat`. */
  async runCommand(title: string): Promise<void> {
    const row = this.quickPickRow(title);
    const offered = async () => {
      const input = this.page.locator('.quick-input-box input');
      // A press that runs out of time leaves its key down. The next one would be a repeat, which pages ignore.
      if ((await input.isVisible()) && !(await succeeds(input.press('Escape', { timeout: 1000 }))))
        await this.page.keyboard.up('Escape');
      await this.page.keyboard.press('F1');
      // A click that waited for a slow reload would run out of time, and the command would be run again.
      const click = () => row.click({ timeout: 3000, noWaitAfter: true });
      return succeeds(input.fill(`>${title}`, { timeout: 3000 }).then(click));
    };
    // The palette lists what is registered when it opens, and extensions register after the workbench shows.
    await until(`the command "${title}"`, offered, START_TIMEOUT_MS);
  }

  /** Clicks a tree's row until `outcome` is there, since VS Code drops a click on a row that it is drawing again. */
  async openRow(row: Locator, outcome: () => Promise<unknown>): Promise<void> {
    await row.click();
    const done = outcome().then(() => true);
    while (!(await Promise.race([done, sleep(5000)]))) await row.click();
  }

  /** Runs an entry of a row's context menu. */
  async runFromMenu(row: Locator, title: string): Promise<void> {
    const entry = this.page.getByRole('menuitem', { name: title });
    // The menu closes when its list is drawn again, as the Explorer's is after a file changes.
    await until(`the menu entry "${title}"`, async () => {
      await this.page.keyboard.press('Escape');
      return succeeds(row.click({ button: 'right', timeout: 3000 }).then(() => entry.hover({ timeout: 3000 })));
    });
    await this.page.keyboard.press('Enter');
  }

  /** Presses a button that a tree's row shows under the pointer, again if Cadre asks for that, until `outcome` is there. */
  async runFromRow(row: Locator, title: string, outcome: () => Promise<unknown>): Promise<void> {
    const button = row.getByRole('button', { name: title });
    const press = async () => {
      // A row that moves away from the pointer hides its buttons again.
      await until(`the button "${title}"`, () =>
        // One event: a row that is drawn again between press and release, as after a change of theme, gets no click.
        succeeds(row.hover({ timeout: 3000 }).then(() => button.dispatchEvent('click', {}, { timeout: 3000 }))),
      );
    };
    await press();
    const done = outcome().then(() => true);
    while (!(await Promise.race([done, sleep(100)]))) {
      if (!(await this.lostClickNotice().isVisible())) continue;
      await this.runCommand('Notifications: Clear All Notifications');
      await this.lostClickNotice().waitFor({ state: 'detached' });
      await press();
    }
  }

  /** What Cadre says when a tree was being refreshed as one of its rows was clicked. */
  lostClickNotice(): Locator {
    return this.page.locator('.notification-toast').getByText('The list changed, so nothing was done');
  }

  /** Chooses the item with exactly this label in the open quick pick. */
  async pick(label: string): Promise<void> {
    await this.quickPickRow(label).click();
  }

  /** Clicks a choice that Cadre would ask for again if it came before a person could have read the question. */
  async consent(choice: Locator): Promise<void> {
    await choice.waitFor();
    // A pointer that rests on a list brings up a tooltip, which would cover the choice.
    await this.page.mouse.move(0, 0);
    await this.pagesBlurred();
    // Cadre's clock started before the choice showed, so this is enough on a machine of any speed.
    await sleep(READING_MS);
    await choice.click();
  }

  /** Consents with this button of the open dialog. */
  confirm(label: string): Promise<void> {
    return this.consent(this.page.getByRole('dialog').getByRole('button', { name: label, exact: true }));
  }

  /** Opens a file of the workspace by its name. */
  async openFile(name: string): Promise<void> {
    await this.runCommand('Go to File...');
    await this.page.locator('.quick-input-box input').fill(name);
    await this.pick(path.basename(name));
    await this.activeTab(path.basename(name)).waitFor();
    // The tab shows before its text does, and keys pressed in between go elsewhere.
    await this.page.locator(`.editor-group-container.active .monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  /** Fills the open input box and accepts it, wherever the keyboard is by then. */
  async answer(text: string): Promise<void> {
    const input = this.page.locator('.quick-input-box input');
    await input.fill(text);
    await input.press('Enter');
  }

  /** Answers the input box that says `prompt`, once it shows. */
  async answerTo(prompt: string, text: string): Promise<void> {
    await this.page.locator('.quick-input-widget').getByText(prompt).first().waitFor();
    await this.answer(text);
  }

  /**
   * Waits until VS Code knows that its pages have lost the keyboard. If a box or dialog closes sooner, that news can
   * arrive after the keyboard was given back, and the page then never gets it.
   */
  async pagesBlurred(): Promise<void> {
    for (const frame of await this.page.locator('iframe.webview').filter({ visible: true }).all()) {
      const body = frame.contentFrame().locator('body');
      // The frame's timers fire in order, so its poll comes first on a machine of any speed.
      await body.evaluate((_body, ms) => new Promise((resolve) => setTimeout(resolve, ms)), FOCUS_POLL_MS);
    }
  }

  /** The selected tab of the editor group that has the focus, if its label holds `label`. */
  activeTab(label: string | RegExp): Locator {
    return this.page.locator('.editor-group-container.active .tab.active').filter({ hasText: label });
  }

  /** Types a message into the open chat and sends it. */
  async say(text: string): Promise<void> {
    const prompt = this.chat.getByRole('textbox', { name: /^Message/ });
    await prompt.fill(text);
    await prompt.press('Enter');
  }

  /** The notifications that hold this text. */
  toast(text: string): Locator {
    return this.page.locator('.notification-list-item').filter({ hasText: text });
  }

  /** Waits until the tree's row with exactly this label also says `text`. */
  rowSays(label: string, text: string): Promise<void> {
    return this.treeRow(label).getByText(text).waitFor();
  }

  /** Each row of the side bar's tree as its level and label, such as `2 EA`. */
  async outline(): Promise<string[]> {
    return (await this.treeRows()).map(({ level, label }) => `${level} ${label}`);
  }

  /** The row of the side bar's tree with exactly this label. */
  treeRow(label: string): Locator {
    return this.page.locator(TREE_ROWS).filter(this.labelled(label));
  }

  /** The rows that the side bar's tree shows, from the top. A root has level 1. */
  async treeRows(): Promise<{ label: string; description: string; level: number }[]> {
    const rows = await this.page.locator(TREE_ROWS).evaluateAll((elements) =>
      elements.map((row) => ({
        index: Number(row.getAttribute('data-index')),
        label: row.querySelector('.label-name')?.textContent ?? '',
        description: row.querySelector('.label-description')?.textContent ?? '',
        level: Number(row.getAttribute('aria-level')),
      })),
    );
    // The list reuses its elements, so their order in the DOM is not the order on screen.
    return rows
      .sort((a, b) => a.index - b.index)
      .map(({ label, description, level }) => ({ label, description, level }));
  }

  /** The visible lines of the active terminal; empty when none is shown. */
  async terminalText(): Promise<string> {
    const lines = await this.page.locator('.terminal-wrapper.active .xterm-rows > div').allTextContents();
    return lines.join('\n').replaceAll('\u00a0', ' ').trimEnd();
  }

  async setTheme(theme: keyof typeof THEMES): Promise<void> {
    const { name, workbenchClass } = THEMES[theme];
    // A list that opens before the themes have been registered stays empty.
    await until(`the theme ${name} to be listed`, async () => {
      await this.runCommand('Preferences: Color Theme');
      await this.page.getByPlaceholder(/Select Color Theme/).fill(name);
      return this.quickPickRow(name)
        .waitFor({ timeout: 5000 })
        .then(
          () => true,
          () => this.page.keyboard.press('Escape'),
        );
    });
    await this.pick(name);
    await this.page.locator(`.monaco-workbench.${workbenchClass}`).waitFor();
  }

  /** `cause` is whatever makes the window load again, such as opening another folder in it. */
  async reload(cause = () => this.runCommand('Developer: Reload Window')): Promise<void> {
    await this.window.beforeReload?.();
    await Promise.all([this.page.waitForEvent('load', { timeout: START_TIMEOUT_MS }), cause()]);
    await workbenchShown(this.page);
  }

  /** The further window that `cause` opens. It closes with this one. */
  async newWindow(cause: () => Promise<void>): Promise<Page> {
    const [page] = await Promise.all([this.page.context().waitForEvent('page'), cause()]);
    await workbenchShown(page);
    return page;
  }

  /** Writes `test-results/<name>.png`. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`) });
  }

  /** Closes the window as a person would. Extensions are deactivated, and nothing is killed. */
  closeWindow(): Promise<void> {
    return this.window.close();
  }

  /** Ends the editor, whether or not its window is still open. */
  stop(): Promise<void> {
    return this.application.stop();
  }

  quickPickRow(label: string): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row').filter(this.labelled(label)).first();
  }

  private labelled(label: string): { has: Locator } {
    return { has: this.page.locator('.label-name').getByText(label, { exact: true }) };
  }
}

function workbenchShown(page: Page): Promise<void> {
  return page.locator('.monaco-workbench .part.statusbar').waitFor({ timeout: START_TIMEOUT_MS });
}

/** False if it runs out of time. */
export async function succeeds(action: Promise<void>): Promise<boolean> {
  try {
    await action;
    return true;
  } catch (error) {
    if (error instanceof errors.TimeoutError) return false;
    throw error;
  }
}
