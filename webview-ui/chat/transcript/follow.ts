/** Within this many pixels of the end counts as the end; zoom makes scroll positions fractional. */
const AT_END = 6;

/**
 * Keeps a list scrolled to its end until the user leaves it. Virtuoso's `followOutput` follows new rows, but not a row
 * that grows, and it cannot tell the user's scrolling from its own corrections.
 */
export class Follower {
  private scroller: HTMLElement | undefined;
  private detach: AbortController | undefined;
  private following = true;
  private last = { top: 0, height: 0 };

  constructor(private readonly onChange: (following: boolean) => void) {}

  readonly attach = (scroller: HTMLElement | Window | null): void => {
    this.detach?.abort();
    this.scroller = scroller instanceof HTMLElement ? scroller : undefined;
    if (!this.scroller) return;
    const { signal } = (this.detach = new AbortController());
    const options = { signal, passive: true };
    this.scroller.addEventListener('scroll', () => this.scrolled(), options);
    this.scroller.addEventListener('wheel', (event) => this.wheeled(event), options);
    this.scroller.addEventListener('click', (event) => this.clicked(event), options);
    const observer = new ResizeObserver(this.resized);
    observer.observe(this.scroller);
    signal.addEventListener('abort', () => observer.disconnect());
  };

  /** The content or the view has another height. */
  readonly resized = (): void => {
    // Virtuoso reports a height before React has drawn it.
    requestAnimationFrame(() => {
      if (this.following || this.atEnd()) this.jumpToEnd();
      else this.follow(false);
    });
  };

  readonly jumpToEnd = (): void => {
    this.follow(true);
    if (!this.scroller) return;
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.last = { top: this.scroller.scrollTop, height: this.scroller.scrollHeight };
  };

  private atEnd(): boolean {
    return (
      !this.scroller || this.scroller.scrollHeight - this.scroller.scrollTop - this.scroller.clientHeight <= AT_END
    );
  }

  private scrolled(): void {
    if (!this.scroller) return;
    const { scrollTop: top, scrollHeight: height } = this.scroller;
    if (this.atEnd()) this.follow(true);
    else if (top < this.last.top && height === this.last.height) this.follow(false);
    this.last = { top, height };
  }

  /** A fast stream changes the height in every frame, and would win against the wheel. */
  private wheeled({ deltaY }: WheelEvent): void {
    if (deltaY < 0 && this.scroller?.scrollTop) this.follow(false);
  }

  /** What the user unfolds stays under the pointer. */
  private clicked({ target }: MouseEvent): void {
    if (target instanceof Element && target.closest('[aria-expanded]')) this.following = false;
  }

  private follow(following: boolean): void {
    this.following = following;
    this.onChange(following);
  }
}
