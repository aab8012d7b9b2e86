import { stripVTControlCharacters } from 'node:util';
import { redact } from './redact';
import { TextTail } from './text-tail';

const KEPT_LENGTH = 16_000;
const SHOWN_LENGTH = 2_000;

/** The end of a program's log, for an error message. */
export class LogTail {
  private readonly kept = new TextTail(KEPT_LENGTH);

  add(text: string): void {
    this.kept.add(text);
  }

  /** Redacted before it is cut, so that the cut cannot hide the start of a secret. */
  shown(): string {
    return redact(stripVTControlCharacters(this.kept.text)).trim().slice(-SHOWN_LENGTH);
  }
}
