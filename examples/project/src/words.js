/**
 * Splits text into its words.
 * @example words('One, two; three!') // ['One', 'two', 'three']
 */
export function words(text) {
  return text.match(/[\p{L}\p{N}']+/gu) ?? [];
}

/**
 * Turns a title into the last part of a URL.
 * @example slugify('Hello, World') // 'hello-world'
 * @example slugify('Crème brûlée') // 'creme-brulee'
 */
export function slugify(title) {
  const plain = title.normalize('NFD').replace(/\p{M}|'/gu, '');
  return words(plain).join('-').toLowerCase();
}

/**
 * Estimates how many minutes a text takes to read, at 200 words a minute.
 * @example readingMinutes('word '.repeat(450)) // 3
 */
export function readingMinutes(text) {
  return Math.ceil(words(text).length / 200);
}
