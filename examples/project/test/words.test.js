import assert from 'node:assert/strict';
import test from 'node:test';
import { readingMinutes, slugify, words } from '../src/words.js';

test('an apostrophe does not split a word', () => {
  assert.deepEqual(words("it's fine"), ["it's", 'fine']);
});

test('a slug has only lower-case words and dashes', () => {
  assert.equal(slugify("  What's New in 2.0?  "), 'whats-new-in-2-0');
});

test('an empty text takes no time to read', () => {
  assert.equal(readingMinutes(''), 0);
});
