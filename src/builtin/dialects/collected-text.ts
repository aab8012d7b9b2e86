/** Text that arrives in very many pieces. A string that is appended to keeps an object for each, which slows the collector. */
export class CollectedText {
  length = 0;
  private units = new Uint16Array(256);

  add(piece: string): void {
    const { length } = this;
    if (length + piece.length > this.units.length) this.grow(length + piece.length);
    const { units } = this;
    for (let index = 0; index < piece.length; index++) units[length + index] = piece.charCodeAt(index);
    this.length = length + piece.length;
  }

  /** Gives the text, and is empty again. */
  take(): string {
    const text = Buffer.from(this.units.buffer, 0, 2 * this.length).toString('utf16le');
    this.length = 0;
    return text;
  }

  private grow(needed: number): void {
    const units = new Uint16Array(2 * needed);
    units.set(this.units);
    this.units = units;
  }
}
