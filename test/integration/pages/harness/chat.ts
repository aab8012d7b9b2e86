import { until } from '../../../support/until';
import type { Tab } from './tab';

export type Chat = ReturnType<typeof chatIn>;

/** The parts of the chat page, as a user finds them. */
export function chatIn(tab: Tab) {
  const { page } = tab;
  const prompt = page.getByRole('textbox', { name: /^Message/ });
  return {
    tab,
    page,
    prompt,
    transcript: page.getByRole('region', { name: 'Transcript' }),
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    card: (asker: string) => page.getByRole('group', { name: `Permission request from ${asker}` }),
    async say(text: string) {
      await prompt.fill(text);
      await prompt.press('Enter');
    },
    /** Waits until the header gives this state, such as `Idle`. */
    state: (state: string) => page.getByRole('banner').getByText(state, { exact: true }).waitFor(),
    /** Waits until the chat is this agent's. */
    shows: (title: string) => page.getByRole('heading', { level: 1, name: title, exact: true }).waitFor(),
    promptFocused: () =>
      until('the prompt box to have the keyboard', () => prompt.evaluate((box) => document.activeElement === box)),
  };
}
