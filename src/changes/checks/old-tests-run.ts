import type { Shared } from '../shared';
import type { Change, Rules } from '../state';
import type { Failure, Watcher } from '../verifier';
import { listed } from '../wording';
import { withOldTests } from './old-tests';

type Services = Pick<Shared, 'repository' | 'verifier' | 'record'>;

/** A change, as a commit on `tip`. */
interface Link {
  change: Change;
  tip: string;
  commit: string;
}

/**
 * Records which of these changes, which lie on top of each other, pass only with their changes to the tests. One run serves
 * them all, unless it fails.
 */
export async function checkOldTests(shared: Services, links: Link[], rules: Rules, watcher: Watcher): Promise<void> {
  const areCleared = await passTogether(shared, links, rules, watcher);
  for (const link of links) {
    const { id, approval, oldTests } = link.change;
    // The user who approves a change has seen that failure, and need not wait for it again.
    if (approval && oldTests) continue;
    const failure = areCleared ? undefined : await failureOf(shared, link, rules, watcher);
    if (failure ?? oldTests) await shared.record({ kind: 'old_tests_run', id, failure });
  }
}

async function passTogether({ repository, verifier }: Services, links: Link[], rules: Rules, watcher: Watcher) {
  const [first, ...later] = links;
  const last = later.at(-1);
  // A test that one of them adds is an old test for another that builds on it.
  const ids = new Set(links.map(({ change }) => change.id));
  if (!first || !last || later.some(({ change }) => change.after.some(({ id }) => ids.has(id)))) return false;
  const restored = await withOldTests(repository.git, { tip: first.tip, commit: last.commit }, rules.verify);
  // The commit that keeps the new tests, since one change could otherwise switch off those of another.
  const commit = restored?.commits.at(-1);
  return commit === undefined || !(await verifier.failureOf(commit, rules, watcher));
}

async function failureOf({ repository, verifier }: Services, link: Link, rules: Rules, watcher: Watcher) {
  const restored = await withOldTests(repository.git, link, rules.verify);
  let failed: Failure | undefined;
  for (const commit of restored?.commits ?? []) {
    const next = await verifier.failureOf(commit, rules, watcher);
    failed = next && (failed ?? next);
    if (!failed) break;
  }
  return (
    restored &&
    failed && {
      flag: `It fails the existing tests, and passes only with its changes to ${listed(restored.files)}.`,
      evidence: failed.evidence,
      isHeld: rules.land === 'auto',
    }
  );
}
