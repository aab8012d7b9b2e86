import type { Org } from '../../agents/org';
import { refOf } from '../../changes/checkout';
import type { GoalIssue } from '../../changes/goals/state';
import { findRoute } from '../../changes/pulls/route';
import { issuesIn, repositoryAt } from '../../forges/address';
import { ForgeError, ifStatus, isSameName } from '../../forges/forge';
import type { Forges } from '../../forges/forges';
import { Refusal } from '../../operations/refusal';
import { replaceControls } from '../../system/controls';
import { oneLine } from '../../system/excerpt';
import { weigh } from './follow';
import { issuePrompt } from './prompts';

/**
 * Reads the issue of this repository that has this number, or whose address is the only such one in `text`. Gives it with
 * the request that the EA is to get.
 */
export async function readIssue(
  { changes, services }: Org,
  forges: Forges,
  { text, number: given }: { text: string; number?: number },
  signal: AbortSignal,
): Promise<{ issue: GoalIssue; text: string } | undefined> {
  const find = async (): ReturnType<typeof findRoute> => {
    const { git } = (await changes.shared()).repository;
    return findRoute(git, { ref: await refOf(git) }, services.settings.current.forge, (site, repository) =>
      forges.parentOf(site, repository, signal),
    );
  };
  // If the repository is on no known forge, an address in the text is left as it is.
  const route = await find().catch((error: unknown) => {
    if (given !== undefined || !(error instanceof Refusal)) throw error;
  });
  if (!route) return undefined;
  if (!route.forge) {
    if (given === undefined) return undefined;
    throw new ForgeError(
      `The remote ${route.remote} is not on github.com. Set forge.kind and forge.url to read its issues.`,
    );
  }
  const { site, repository } = route.forge;
  const named = issuesIn(text).filter((each) => isSameName(repositoryAt(site, each.repository), repository));
  const [number, ...others] = given === undefined ? new Set(named.map((each) => each.number)) : [given];
  if (number === undefined || others.length > 0) return undefined;

  const signIn = await forges.signIn(site);
  const forge = await forges.open(site, repository, signIn, signal);
  const found = await forge.issue(number).catch(ifStatus([401, 403, 404, 410], undefined));
  if (!found && !signIn) throw forges.notSignedIn(site);
  if (!found) throw new ForgeError(`${repository} has no issue ${number} that your token can read.`);
  if (found.isPullRequest) throw new ForgeError(`${found.url} is a pull request, and not an issue.`);
  const opening = { id: 'issue', author: found.author, text: found.text, url: found.url, at: 0 };
  const [first, ...comments] = await weigh(forge, signIn && (await forge.user()), [opening, ...found.comments]);
  return {
    issue: { repository, number, url: found.url, title: replaceControls(oneLine(found.title, 72)) },
    text: [text.trim(), issuePrompt(found, first?.isTrusted ?? false, comments)].filter(Boolean).join('\n\n'),
  };
}
