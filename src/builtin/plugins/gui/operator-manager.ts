import type { GuiOptions } from '../../../config/gui';
import type { Workplace } from '../../workplace';
import { BrowserOperator } from './browser/operator';
import { DesktopOperator } from './desktop/operator';
import type { Operator } from './operator';
import { SandboxOperator } from './sandbox-operator';

export type OperatorOptions = Pick<
  GuiOptions,
  'mode' | 'operator' | 'sandboxUrl' | 'browser' | 'headless' | 'screenSize' | 'scaleFactor'
>;

/** Chooses one agent's operator, and owns it. */
export class OperatorManager {
  private instance: Operator | undefined;

  static create(mode?: GuiOptions['mode'], sandboxUrl?: string): OperatorManager {
    return new OperatorManager({ mode, sandboxUrl });
  }

  /** `custom` makes an operator of your own, in place of the three. */
  constructor(
    private readonly options: OperatorOptions = {},
    private readonly custom?: (workplace: Workplace) => Operator,
  ) {}

  getMode(): NonNullable<GuiOptions['mode']> {
    return this.options.mode ?? 'omni';
  }

  getInstance(workplace: Workplace): Operator {
    return (this.instance ??= this.custom?.(workplace) ?? this.choose(workplace));
  }

  async dispose(): Promise<void> {
    const { instance } = this;
    this.instance = undefined;
    await instance?.dispose();
  }

  private choose(workplace: Workplace): Operator {
    const { options } = this;
    const url = options.sandboxUrl || workplace.env.AIO_SANDBOX_URL;
    switch (options.operator ?? (url ? 'sandbox' : 'browser')) {
      case 'browser':
        return new BrowserOperator(workplace, options);
      case 'desktop':
        return new DesktopOperator(workplace);
      case 'sandbox':
        if (!url) throw new Error('The operator "sandbox" needs a "sandboxUrl", or the variable AIO_SANDBOX_URL.');
        return new SandboxOperator(url, options.scaleFactor);
    }
  }
}
