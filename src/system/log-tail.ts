import { stripVTControlCharacters } from 'node:util';
import { redact } from './redact';

const KEPT_LENGTH = 16_000;
const SHOWN_LENGTH = 2_000;

/** The end of a program's log, for an error message. */
export class LogTail {
  private kept = '';

  add(text: string): void {
    this.kept = (this.kept + text).slice(-KEPT_LENGTH);
  }

  /** Redacted before it is cut, so that the cut cannot hide the start of a secret. */
  shown(): string {
    return redact(stripVTControlCharacters(this.kept)).trim().slice(-SHOWN_LENGTH);
  }
}
