import type { Client } from '../controller/client';
import type { Disposable } from '../system/disposable';

/** A terminal marks its tab, or sounds, for a person who is looking elsewhere. */
export function ringBell(): void {
  if (process.stderr.isTTY && process.env.TERM !== 'dumb') process.stderr.write('\x07');
}

/** Rings whenever a request begins to wait. */
export function ringAtRequests(client: Client): Disposable {
  return client.subscribe('org', { since: Date.now() }, ({ kind }) => {
    if (kind === 'request') ringBell();
  });
}

/** From now on, prints a line whenever a goal stops working and is ready or needs the user. */
export function tellOfGoals(client: Client, say: (line: string) => void): Disposable {
  const since = Date.now();
  const told = new Map<string, string>();
  return client.subscribe('org', { since }, (message) => {
    if (message.kind !== 'overview') return;
    for (const { id, news } of message.overview.goals) {
      if (!news || news.at < since || told.get(id) === news.id) continue;
      told.set(id, news.id);
      say(`${news.text} See "cadre status ${id}".`);
      ringBell();
    }
  });
}
