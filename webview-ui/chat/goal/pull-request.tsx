import type { ReactNode } from 'react';
import type { PullView } from '../../../src/changes/pulls/state';
import { Icon } from '../../shared/icon';
import { CHECKS, REVIEWS } from '../../shared/wording/goals';

const COMMENTS_SHOWN = 3;

/** Its words are other people's, so each is shown as plain text. */
export function PullRequest({ pull, url }: { pull: PullView; url: string | undefined }): ReactNode {
  const { number, state, summary, checks, reviews, comments } = pull;
  const isOpen = state === 'open';
  return (
    <ul aria-label="Pull request">
      <li>
        <Icon name="git-pull-request" />
        <span>
          <WebLink url={url}>{number === undefined ? 'Pushed' : `Pull request ${number}`}</WebLink>. {summary}
        </span>
      </li>
      {isOpen &&
        checks.map(({ id, name, state: result, url: link }) => (
          <li key={id}>
            <Icon name={CHECKS[result].icon} tone={CHECKS[result].tone} />
            <span className="ellipsis" title={name}>
              <WebLink url={link}>{name}</WebLink>
            </span>
            <span className="dim small state">{CHECKS[result].label}</span>
          </li>
        ))}
      {isOpen &&
        reviews.map(({ author, verdict }) => (
          <li key={author}>
            <Icon name={REVIEWS[verdict].icon} tone={REVIEWS[verdict].tone} />
            <span className="ellipsis">{author}</span>
            <span className="dim small state">{REVIEWS[verdict].label}</span>
          </li>
        ))}
      {isOpen &&
        comments.slice(-COMMENTS_SHOWN).map(({ author, text, isQuoted }, at) => (
          <li key={at}>
            <Icon name={isQuoted ? 'quote' : 'comment'} />
            <span className="ellipsis" title={text}>
              {author}: <q>{text}</q>
            </span>
            {isQuoted && <span className="dim small state">Not acted on</span>}
          </li>
        ))}
    </ul>
  );
}

function WebLink({ url = '', children }: { url: string | undefined; children: ReactNode }): ReactNode {
  if (!/^https?:\/\//.test(url)) return children;
  return (
    <a href={url} title={url}>
      {children}
    </a>
  );
}
