import { tabVisible } from './channel';

/** Longer than a person needs to notice a change and hold back a click. */
const WAIT_MS = 600;
/** No event reports that an element has moved. */
const CHECK_MS = 100;

/** Stops each click and key that was on its way before a row of buttons appeared, moved or came to the front. */
export class ConsentGuard {
  private readonly ended = new AbortController();
  private readonly timer = window.setInterval(() => this.check(), CHECK_MS);
  private place: Place | undefined;
  private hasShownStart = false;
  /** A press counts if it begins at this moment or later. */
  private readyAt = Infinity;
  /** When the press that is under way began. A screen reader clicks without one. */
  private pressedAt: number | undefined;

  constructor(
    private readonly row: HTMLElement,
    private readonly showReady: (ready: boolean) => void,
  ) {
    const options = { capture: true, signal: this.ended.signal };
    row.addEventListener('pointerdown', ({ timeStamp }) => (this.pressedAt = timeStamp), options);
    row.addEventListener('keydown', (event) => this.onKeyDown(event), options);
    row.addEventListener('click', (event) => this.onClick(event), options);
    this.ended.signal.addEventListener(
      'abort',
      tabVisible.subscribe(() => this.check()),
    );
  }

  check(): void {
    const place = tabVisible.get() ? placeOf(this.row) : undefined;
    this.hasShownStart ||= place !== undefined && isInView(this.start);
    if (!place) this.readyAt = Infinity;
    else if (this.readyAt === Infinity || hasMoved(this.place, place)) this.readyAt = performance.now() + WAIT_MS;
    this.place = place;
    this.showReady(performance.now() >= this.readyAt);
  }

  dispose(): void {
    window.clearInterval(this.timer);
    this.ended.abort();
  }

  /** The start of what the buttons agree to. */
  private get start(): Element {
    return this.row.parentElement?.firstElementChild ?? this.row;
  }

  private onKeyDown({ key, repeat, timeStamp }: KeyboardEvent): void {
    // A key that repeats went down at some earlier time, perhaps on something else.
    if (key === 'Enter' || key === ' ') this.pressedAt = repeat ? -Infinity : timeStamp;
  }

  private onClick(event: MouseEvent): void {
    this.check();
    const pressedAt = this.pressedAt ?? event.timeStamp;
    this.pressedAt = undefined;
    // The first half of a double click may have been aimed at something else.
    if (pressedAt < this.readyAt || event.detail > 1) event.stopPropagation();
    else if (!this.hasShownStart) {
      event.stopPropagation();
      this.start.scrollIntoView({ block: 'nearest' });
    }
  }
}

interface Place {
  onScreen: string;
  /** What scrolling leaves the same. */
  inLayout: string;
}

function placeOf(element: Element): Place {
  const { x, y, width, height } = element.getBoundingClientRect();
  // The page's own position in the editor is unknown, but its size changes when the parts around it do.
  const sizes = [width, height, window.innerWidth, window.innerHeight];
  const heights = [];
  let scrolled = 0;
  for (let outer = element.parentElement; outer; outer = outer.parentElement) {
    scrolled += outer.scrollTop;
    heights.push(outer.scrollHeight);
  }
  const describe = (...numbers: number[]) => [x, ...sizes, ...numbers].map(Math.round).join();
  return { onScreen: describe(y), inLayout: describe(y + scrolled, ...heights) };
}

/** A person who scrolls has moved the buttons on purpose, so that does not count. */
function hasMoved(before: Place | undefined, now: Place): boolean {
  return before?.onScreen !== now.onScreen && before?.inLayout !== now.inLayout;
}

function isInView(element: Element): boolean {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}
