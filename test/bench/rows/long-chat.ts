import { startProbedEditor } from '../editor';
import { medians, ratio } from '../measure';

const ENTRIES = { short: 100, long: 100_000 };

export async function measure(rounds: number) {
  const { editor, probe, spawn } = await startProbedEditor();

  /** From a click on its row, with no chat open, until its last entry shows. */
  async function open(name: keyof typeof ENTRIES) {
    await probe('command', 'workbench.action.closeAllEditors');
    await editor.page.locator('iframe.webview').waitFor({ state: 'detached' });
    const began = performance.now();
    await editor.treeRow(name).click();
    await editor.chat.getByText(`Entry ${ENTRIES[name]}.`, { exact: true }).waitFor();
    return { wall: performance.now() - began, elements: await editor.chat.locator('*').count() };
  }

  try {
    const cadre = await spawn({ short: `Stream ${ENTRIES.short} entries`, long: `Stream ${ENTRIES.long} entries` });
    await cadre.settle();
    await cadre.close();
    await probe('command', 'workbench.view.extension.cadre');
    const { short, long } = await medians(2 * rounds, { short: () => open('short'), long: () => open('long') });
    return [
      ratio('Opening a chat of 100,000 entries; of 100', long.wall, short.wall, 1.5),
      ratio('The same, elements in the page', long.elements, short.elements, 1.1, (count) => count.toFixed(0)),
    ];
  } finally {
    await editor.stop();
  }
}
