import type { PermissionQuestion } from '../../../../permissions/action';
import type { Workplace } from '../../../workplace';
import type { Fit, Gesture, Operator, Screenshot } from '../operator';
import { Desktop } from './desktop';
import { chooseDisplay, Display } from './display';

/** Asked once for each hold and not for each click, since answering would move the pointer and take the keyboard. */
export const DESKTOP_QUESTION: PermissionQuestion = {
  title: 'See your screen, and use your mouse and keyboard',
  action: { kind: 'tool', name: 'desktop' },
};

/** The user's X11 desktop. It holds the lock from its first use in a prompt to the end of that prompt. */
export class DesktopOperator implements Operator {
  readonly description = "the user's Linux desktop";
  private desktop: Promise<Desktop> | undefined;

  constructor(private readonly workplace: Workplace) {}

  /** Throws while the desktop is off, so that the user is not asked about something that cannot be done. */
  get question(): PermissionQuestion {
    this.display();
    return DESKTOP_QUESTION;
  }

  async screenshot(fit: Fit, signal: AbortSignal): Promise<Screenshot> {
    return (await this.held(signal)).screenshot(fit, signal);
  }

  async perform(gesture: Gesture, signal: AbortSignal): Promise<void> {
    await (await this.held(signal)).perform([gesture], signal);
  }

  async rest(): Promise<void> {
    const [taken] = await Promise.allSettled([this.desktop]);
    this.desktop = undefined;
    if (taken.status === 'fulfilled') await taken.value?.release();
  }

  dispose(): Promise<void> {
    return this.rest();
  }

  private display(): Display {
    const { workplace } = this;
    const choice = chooseDisplay(workplace.workspace?.computer(), workplace.env);
    if ('reason' in choice) throw new Error(choice.reason);
    return new Display(choice.display, workplace);
  }

  private async held(signal: AbortSignal): Promise<Desktop> {
    // An action that was stopped must not take the lock again after its prompt has given it back.
    signal.throwIfAborted();
    try {
      return await (this.desktop ??= Desktop.take(this.display(), `a built-in agent in ${this.workplace.cwd}`));
    } catch (error) {
      this.desktop = undefined;
      throw error;
    }
  }
}
