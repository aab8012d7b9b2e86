import { stripComments } from 'jsonc-parser';
import { isMap, isPair, isScalar, isSeq, parseDocument, visit, type Document, type Scalar } from 'yaml';
import type { Path } from './schema';

export interface Spot {
  /** For a key, the path ends in the key itself. */
  path: Path;
  role: 'key' | 'value';
  scalar: Scalar;
}

/** This parser gets past mistakes, but needs many times the time and memory of the one that runs the file. */
const MAX_LENGTH = 500_000;

/** A team file as far as it can be read while it is being typed. A very long one reads as empty. */
export class Outline {
  private readonly document: Document;

  constructor(written: string) {
    const text = written.length > MAX_LENGTH ? '' : written;
    this.document = parseDocument(/^\s*(\{|\/[/*])/.test(text) ? stripComments(text, ' ') : text);
  }

  readonly kindAt = (path: Path): unknown => this.document.getIn([...path, 'kind']);

  has(key: string): boolean {
    const value = this.document.getIn([key]);
    return value !== undefined && value !== null;
  }

  /** The scalar at `path` as it was spelled. */
  textAt(path: Path): string | undefined {
    const node = this.document.getIn(path, true);
    return isScalar(node) && node.value !== null ? node.source : undefined;
  }

  keysAt(path: Path): string[] {
    const node = this.document.getIn(path, true);
    return isMap(node) ? node.items.flatMap(({ key }) => (isScalar(key) ? (key.source ?? []) : [])) : [];
  }

  /** The paths of a list's items. */
  itemsAt(path: Path): Path[] {
    const node = this.document.getIn(path, true);
    return isSeq(node) ? node.items.map((_item, index) => [...path, index]) : [];
  }

  find(fits: (scalar: Scalar) => boolean): Spot | undefined {
    let spot: Spot | undefined;
    visit(this.document, {
      Scalar(role, scalar, ancestors) {
        if (!fits(scalar)) return undefined;
        const path = ancestors.flatMap((node, depth): Path => {
          if (isSeq(node)) return [node.items.indexOf(ancestors[depth + 1] ?? scalar)];
          return isPair(node) && isScalar(node.key) ? [node.key.source ?? ''] : [];
        });
        spot = { path, role: role === 'key' ? 'key' : 'value', scalar };
        return visit.BREAK;
      },
    });
    return spot;
  }
}
