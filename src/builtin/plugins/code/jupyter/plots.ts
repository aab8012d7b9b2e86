import type { ToolImage } from '../../../tool';

const MAX_IMAGES = 10;
/** What model APIs take. One that is refused would fail every later request of the conversation. */
const MAX_BASE64_LENGTH = 5_000_000;

/** The plots of one cell. */
export class Plots {
  readonly images: ToolImage[] = [];
  private dropped = 0;

  add({ mimeType, data }: ToolImage): void {
    if (this.images.length < MAX_IMAGES && data.length <= MAX_BASE64_LENGTH) this.images.push({ mimeType, data });
    else this.dropped++;
  }

  notes(): string[] {
    return [
      ...(this.images.length > 0 ? [`Images attached: ${this.images.length}.`] : []),
      ...(this.dropped > 0 ? [`Images left out, as too many or too large: ${this.dropped}.`] : []),
    ];
  }
}
