/** Within this many pixels of the end counts as the end; zoom makes scroll positions fractional. */
const AT_END = 6;
/** After a change of height, Virtuoso draws, measures and corrects the scroll position over several frames. */
const SETTLING_FRAMES = 6;
const UPWARD_KEYS = ['ArrowUp', 'PageUp', 'Home'];

/**
 * Keeps a list scrolled to its end until the user leaves it. Virtuoso's `followOutput` follows new rows, but not a row
 * that grows. Its corrections look like scrolling, so while it settles only the user's own input counts as leaving.
 */
export class Follower {
  private scroller: HTMLElement | undefined;
  private detach: AbortController | undefined;
  /** The pointer is down, on the scroll bar or to select text. */
  private held = false;
  private framesLeft = 0;
  private lastTop = 0;

  /** `showsEnd`: the list's last row is the transcript's. */
  constructor(
    private following: boolean,
    private readonly showsEnd: () => boolean,
    private readonly onChange: (following: boolean) => void,
  ) {}

  readonly attach = (scroller: HTMLElement | Window | null): void => {
    this.detach?.abort();
    this.scroller = undefined;
    if (!(scroller instanceof HTMLElement)) return;
    this.scroller = scroller;
    const { signal } = (this.detach = new AbortController());
    const options = { signal, passive: true };
    scroller.addEventListener('scroll', () => this.scrolled(scroller.scrollTop), options);
    scroller.addEventListener('wheel', ({ deltaY }) => this.leaveIf(deltaY < 0), options);
    scroller.addEventListener('keydown', ({ key }) => this.leaveIf(UPWARD_KEYS.includes(key)), options);
    scroller.addEventListener('touchmove', () => this.leaveIf(!this.atEnd()), options);
    scroller.addEventListener('click', ({ target }) => this.clicked(target), options);
    scroller.addEventListener('pointerdown', ({ button }) => (this.held = button === 0), options);
    for (const type of ['pointerup', 'pointercancel', 'blur']) window.addEventListener(type, this.released, options);
    const observer = new ResizeObserver(this.resized);
    observer.observe(scroller);
    signal.addEventListener('abort', () => observer.disconnect());
  };

  /** The content or the view has another height. */
  readonly resized = (): void => {
    if (this.framesLeft === 0) requestAnimationFrame(this.settle);
    this.framesLeft = SETTLING_FRAMES;
  };

  readonly jumpToEnd = (): void => {
    this.follow(true);
    this.resized();
  };

  private readonly settle = (): void => {
    if (this.following && !this.held && this.scroller) {
      this.scroller.scrollTop = this.scroller.scrollHeight;
      this.lastTop = this.scroller.scrollTop;
    }
    if (--this.framesLeft > 0) requestAnimationFrame(this.settle);
    else if (!this.following) this.follow(this.atEnd());
  };

  private readonly released = (): void => {
    if (this.held) this.resized();
    this.held = false;
  };

  private atEnd(): boolean {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = this.scroller ?? {};
    return this.showsEnd() && scrollHeight - scrollTop - clientHeight <= AT_END;
  }

  private scrolled(top: number): void {
    if (top > this.lastTop && this.atEnd()) this.follow(true);
    else if (top < this.lastTop && !this.atEnd() && (this.held || this.framesLeft === 0)) this.follow(false);
    this.lastTop = top;
  }

  private leaveIf(upward: boolean): void {
    if (upward && this.scroller?.scrollTop) this.follow(false);
  }

  /** What the user unfolds stays under the pointer. */
  private clicked(target: EventTarget | null): void {
    if (!(target instanceof Element && target.closest('[aria-expanded]'))) return;
    this.following = false;
    this.resized();
  }

  private follow(following: boolean): void {
    this.following = following;
    this.onChange(following);
  }
}
