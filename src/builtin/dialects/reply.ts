export interface DialectCall {
  name: string;
  arguments: Record<string, unknown>;
}

export interface ParsedReply {
  reasoning?: string;
  answer?: string;
  calls: DialectCall[];
}

/** Each is called from within `push` or `end`. */
export interface ReplyListeners {
  /** The pieces add up to `reasoning`. */
  onReasoning?(text: string): void;
  /** The pieces add up to `answer`, after any prose that came before an `<answer>` tag. */
  onAnswer?(text: string): void;
  /** A call was malformed or unfinished; the calls before it stand. The message is for the model. At most once. */
  onMalformed?(message: string): void;
  /** The first call block is the first `length` characters of the reply, and the rest is ignored. At most once. */
  onBlockEnd?(length: number): void;
}

/** What a grammar has found so far. */
export class Reply {
  readonly reasoning: TrimmedText;
  readonly answer: TrimmedText;
  readonly calls: DialectCall[] = [];

  constructor(private readonly listeners: ReplyListeners) {
    this.reasoning = new TrimmedText((text) => listeners.onReasoning?.(text));
    this.answer = new TrimmedText((text) => listeners.onAnswer?.(text));
  }

  malformed(problem: string, form: string): void {
    this.listeners.onMalformed?.(`${problem} That call was not run. Write it again in this form:\n${form}`);
  }

  blockEnded(length: number): void {
    this.listeners.onBlockEnd?.(length);
  }

  result(): ParsedReply {
    const [reasoning, answer] = [this.reasoning.text, this.answer.text];
    return { ...(reasoning && { reasoning }), ...(answer && { answer }), calls: this.calls };
  }
}

/** Text that is trimmed as it streams: blanks wait until something follows them. */
export class TrimmedText {
  text = '';
  private blanks = '';
  private started = false;

  constructor(private readonly emit: (text: string) => void) {}

  readonly add = (piece: string): void => {
    const body = piece.trimEnd();
    if (body === '') {
      this.blanks += piece;
      return;
    }
    const shown = this.text === '' ? body.trimStart() : this.blanks + body;
    this.emit(this.text === '' && this.started ? `\n\n${shown}` : shown);
    this.text += shown;
    this.blanks = piece.slice(body.length);
    this.started = true;
  };

  /** Forgets the text so far. In the stream, which cannot take it back, a new paragraph begins. */
  restart(): void {
    this.text = '';
  }
}
