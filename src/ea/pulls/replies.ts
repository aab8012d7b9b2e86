import type { Pushed, Reply } from '../../changes/pulls/state';
import { allFlags } from '../../changes/state';
import { isSameName, type Comment } from '../../forges/forge';
import { record, type Connection } from './connection';
import { bullets, ciFlags, cleanerFor } from './description';
import { untoldLandings } from './due';

/** Cadre writes in the user's name, so this last line is all that tells its comments from theirs. */
const MARK = /(?:^|\n)<!-- cadre (\S+) -->\s*$/;

/** The id of the reply that a comment is, if Cadre has posted it. */
function replyIdOf({ author, text }: Comment, login: string | undefined): string | undefined {
  return isSameName(author, login) ? MARK.exec(text)?.[1] : undefined;
}

/** Whether some Cadre has written it. Two of them must not answer each other. */
export function isByCadre({ text }: Comment): boolean {
  return MARK.test(text);
}

/** The pull request's text has the flags of its first commits. Those of later ones get a comment. */
export async function tellOfFlags(connection: Connection): Promise<void> {
  const { org, goal, forge } = connection;
  const landings = untoldLandings(org, goal);
  if (landings.length === 0) return;
  const clean = await cleanerFor(connection);
  const replies: Reply[] = [];
  for (const { change, commit } of forge ? landings : []) {
    const flags = [...allFlags(org.changes.get(change)), ...(await ciFlags(connection, commit))];
    if (flags.length > 0)
      replies.push({ id: commit, text: `Flagged for review in ${commit}:\n\n${bullets(flags, clean)}` });
  }
  await record(connection, { step: 'told', commits: landings.map(({ commit }) => commit), replies });
}

/** Looks for the reply first, since an earlier post may have succeeded though its answer was lost. */
export async function postReplies(connection: Connection, { number, replies }: Pushed): Promise<void> {
  const { forge, login, route } = connection;
  // Gitea's conversation shows each review by itself, and a reply is one.
  const standsApart = route.forge?.site.kind === 'gitea';
  if (!forge || number === undefined || replies.length === 0) return;
  const posted = new Set((await forge.discussion(number)).comments.map((comment) => replyIdOf(comment, login)));
  for (const reply of replies) {
    const { id, thread } = reply;
    const isPosted =
      posted.has(id) || (thread !== undefined && (await forge.reply(number, thread, bodyOf(reply, standsApart))));
    if (!isPosted) await forge.comment(number, bodyOf(reply, true));
    await record(connection, { step: 'replied', id });
  }
}

function bodyOf({ id, text, url }: Reply, linksBack: boolean): string {
  return [linksBack && url !== undefined && `In reply to ${url}`, text, `<!-- cadre ${id} -->`]
    .filter(Boolean)
    .join('\n\n');
}
