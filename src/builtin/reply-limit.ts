import { LONG_REPLY, type Model, type ModelError } from './models/model';
import type { Reply } from './models/reply';

/** What nearly every model can write. A request that is refused with this limit is refused for another reason. */
const LEAST = 4000;
const ABOUT_THE_LIMIT = /max[_ ]?(?:completion_|output_?|new_)?tokens/i;

/** How long a reply may be. Unless the user has said, it is found out from what the provider cuts off and refuses. */
export class ReplyLimit {
  private learned: { model: string; limit: number } | undefined;
  /** For the request under way alone, whose prompt has left no room for more. */
  private ceiling = Infinity;

  constructor(private readonly setting: number | undefined) {}

  beginRequest(): void {
    this.ceiling = Infinity;
  }

  /** Absent: the provider decides. `room` is what the prompt leaves of the context, by an estimate. */
  of(model: Model, room = Infinity): number | undefined {
    const own = this.own(model);
    return this.setting ?? (own && Math.min(own, Math.max(LEAST, Math.floor(room / 2))));
  }

  /** Raises it if the provider's own limit has cut this reply short. Says whether it did. */
  raiseAfter(model: Model, { finishReason, tokens }: Reply, room: number): boolean {
    if (finishReason !== 'length' || this.of(model) !== undefined) return false;
    // A reply that has filled the context, or was long already, would end at the same place again.
    if (tokens.output >= Math.min(LONG_REPLY, room / 2)) return false;
    this.learned = { model: model.name, limit: LONG_REPLY };
    return true;
  }

  /** Halves it if the provider has refused it. Says whether it did. */
  lowerAfter(model: Model, { problem, message }: ModelError): boolean {
    const own = this.setting === undefined ? (this.own(model) ?? 0) : 0;
    const isRefusal = problem.kind === 'failed' || problem.kind === 'overflow';
    if (own <= LEAST || !isRefusal || !ABOUT_THE_LIMIT.test(message)) return false;
    if (problem.kind === 'overflow') this.ceiling = own / 2;
    else this.learned = { model: model.name, limit: own / 2 };
    return true;
  }

  private own(model: Model): number | undefined {
    const limit = this.learned?.model === model.name ? this.learned.limit : model.maxOutputTokens;
    return limit && Math.min(limit, this.ceiling);
  }
}
