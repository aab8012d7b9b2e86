import type { Finder } from './reader';

const [BACKSLASH, SINGLE_QUOTE, DOUBLE_QUOTE] = [0x5c, 0x27, 0x22];

/** Finds the bracket that closes the one that the text starts with. Brackets in quoted strings do not count. */
export function closingBracket(pair: '()' | '[]' | '{}'): Finder {
  const [open, close] = [pair.charCodeAt(0), pair.charCodeAt(1)];
  let depth = 0;
  let quote = 0;
  let escaped = false;
  return (chunk) => {
    for (let index = 0; index < chunk.length; index++) {
      const code = chunk.charCodeAt(index);
      if (escaped) escaped = false;
      else if (quote !== 0) {
        if (code === BACKSLASH) escaped = true;
        else if (code === quote) quote = 0;
      } else if (code === SINGLE_QUOTE || code === DOUBLE_QUOTE) quote = code;
      else if (code === open) depth++;
      else if (code === close && --depth === 0) return index + 1;
    }
    return -1;
  };
}
