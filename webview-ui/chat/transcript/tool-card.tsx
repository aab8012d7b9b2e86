import type { ReactNode } from 'react';
import type { Entry } from '../../../src/chat/entry';
import { CopyButton } from '../../shared/copy-button';
import { useFold } from '../../shared/fold';
import { Icon } from '../../shared/icon';
import { FileLink } from '../../shared/links';
import { plainOutput, tailOf } from '../../shared/output';
import { relativeTo, withRelativePaths } from '../../shared/places';
import { Diff } from '../../shared/request/diff';
import { Scrollable } from '../../shared/scrollable';
import { toolSummary } from '../../shared/wording/tools';
import { useChat } from '../chat-context';
import { IMAGE_TYPES } from '../images';
import { Picture } from './picture';

const STATUS_LOOKS = {
  pending: { name: 'ellipsis', label: 'Pending' },
  in_progress: { name: 'loading', label: 'Running', tone: 'info' },
  completed: { name: 'check', label: 'Completed', tone: 'success' },
  failed: { name: 'error', label: 'Failed', tone: 'error' },
  cancelled: { name: 'circle-slash', label: 'Cancelled' },
} as const;

const OUTPUT_LINES = 8;

export function ToolCard({ id, tool }: { id: string; tool: Entry & { kind: 'tool' } }): ReactNode {
  const chat = useChat();
  const { workdir } = chat;
  const { status, diffs, locations } = tool;
  const [input, text] = [withRelativePaths(workdir, tool.input), withRelativePaths(workdir, tool.text)];
  const { icon, title, detail } = toolSummary(tool, workdir);
  const isCommand = tool.toolKind === 'execute';
  const images = tool.images?.filter(({ mimeType }) => IMAGE_TYPES.includes(mimeType)) ?? [];
  const [open, toggle] = useFold(id, isCommand || diffs.length > 0 || images.length > 0 || status === 'failed');
  const [first, ...others] = locations.filter(({ path }) => !open || !diffs.some((diff) => diff.path === path));
  // A step on a screen is told by its pictures, which its arguments and its list of elements would push out of sight.
  const isStep = images.some(({ marks }) => marks !== undefined);
  // A diff says all that an edit's arguments and its confirmation would. A short command is its own title.
  const showInput =
    !isStep && input !== '' && diffs.length === 0 && (input !== title || input.length > 50 || input.includes('\n'));
  const showOutput = !isStep && text.trim() !== '' && (diffs.length === 0 || status === 'failed');
  const foldable = showInput || showOutput || diffs.length > 0 || others.length > 0 || images.length > 0;
  // Where the title ends in the path, the link takes its place.
  const ending = first && ` ${relativeTo(workdir, first.path)}`;
  const label = ending && title.endsWith(ending) ? title.slice(0, -ending.length) : title;
  const heading = (
    <>
      <Icon name={icon} />
      <span className={`ellipsis tool-title${isCommand && input === title ? ' mono' : ''}`}>{label}</span>
      {detail && <span className="ellipsis tool-detail">{detail}</span>}
    </>
  );
  return (
    <div role="group" aria-label={title}>
      <div className="tool-head">
        {foldable ? (
          <button className="fold-head" aria-expanded={open} title={title} onClick={toggle}>
            {heading}
            <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          </button>
        ) : (
          <div className="fold-head" title={title}>
            {heading}
          </div>
        )}
        {first && (
          <span className="ellipsis tool-place">
            <FileLink {...first} />
          </span>
        )}
        <Icon {...STATUS_LOOKS[status]} />
      </div>
      {open && foldable && (
        <div className="tool-body">
          {others.length > 0 && (
            <div className="places">
              {others.map((place, index) => (
                <FileLink key={index} {...place} />
              ))}
            </div>
          )}
          {showInput && (
            <Scrollable as="pre" className={isCommand ? 'tool-input command' : 'tool-input'}>
              {input}
            </Scrollable>
          )}
          {diffs.map((diff, index) => (
            <Diff
              key={index}
              id={`${id} diff ${index}`}
              diff={diff}
              onOpen={() => chat.act('openDiff', { diff, applied: status === 'completed' })}
            />
          ))}
          {showOutput && <Output id={`${id} output`} text={plainOutput(text)} />}
          {images.length > 0 && (
            <div className="tool-images">
              {images.map((image, index) => (
                <Picture key={index} image={image} title={title} />
              ))}
            </div>
          )}
          {isStep && <Details id={`${id} details`} input={input} text={text} />}
        </div>
      )}
    </div>
  );
}

function Details({ id, input, text }: { id: string; input: string; text: string }): ReactNode {
  const [open, toggle] = useFold(id);
  return (
    <div className="tool-output">
      <button className="more" aria-expanded={open} onClick={toggle}>
        {open ? 'Hide details' : 'Show details'}
      </button>
      {open && <Scrollable as="pre">{[input, text].filter(Boolean).join('\n\n')}</Scrollable>}
    </div>
  );
}

function Output({ id, text }: { id: string; text: string }): ReactNode {
  const [open, toggle] = useFold(id);
  const tail = tailOf(text, OUTPUT_LINES);
  return (
    <div className="tool-output">
      {tail !== undefined && (
        <button className="more" aria-expanded={open} onClick={toggle}>
          {open ? 'Show less' : 'Show earlier output'}
        </button>
      )}
      <Scrollable as="pre">{open ? text : (tail ?? text)}</Scrollable>
      <CopyButton label="Copy Output" text={() => text} />
    </div>
  );
}
