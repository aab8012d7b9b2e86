import type { Found } from '../state';

const HIGHLIGHT = 'found';
/** The list measures its rows, and corrects its position, over its first frames. */
const SETTLING_FRAMES = 20;

/** A row is drawn again whenever it returns to view, and only the first time may it scroll. */
const shown = new WeakSet<Found>();

/** Where `query` is in an element's text. A match may span elements, as in highlighted code. */
function rangesOf(element: Element, query: string): Range[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pieces: { node: Node; start: number }[] = [];
  let text = '';
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    pieces.push({ node, start: text.length });
    text += node.nodeValue ?? '';
  }
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  return [...text.matchAll(pattern)].slice(0, 200).flatMap(({ index, 0: { length } }) => {
    const first = pieces.findLast(({ start }) => start <= index);
    const last = pieces.findLast(({ start }) => start < index + length);
    if (!first || !last) return [];
    const range = new Range();
    range.setStart(first.node, index - first.start);
    range.setEnd(last.node, index + length - last.start);
    return range;
  });
}

/** Centres a range in each box around it that hides it. Long output scrolls within its card. */
function bringIntoView(range: Range): void {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    if (getComputedStyle(box).overflowY !== 'auto') continue;
    const [inner, outer] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}

/** Marks a text within an element, without changing the DOM. Returns what takes the marks away. */
export function highlight(element: Element, found: Found): () => void {
  const ranges = rangesOf(element, found.query);
  CSS.highlights.set(HIGHLIGHT, new Highlight(...ranges));
  let [framesLeft, frame] = [shown.has(found) ? 0 : SETTLING_FRAMES, 0];
  shown.add(found);
  const settle = () => {
    if (!ranges[0] || framesLeft-- === 0) return;
    bringIntoView(ranges[0]);
    frame = requestAnimationFrame(settle);
  };
  settle();
  return () => {
    cancelAnimationFrame(frame);
    CSS.highlights.delete(HIGHLIGHT);
  };
}
