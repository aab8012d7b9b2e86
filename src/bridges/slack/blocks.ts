import type { Button, KnownBlock } from '@slack/web-api';
import type { Card, Letter } from '../../ea/slack/state';
import type { Answer } from '../../permissions/gate';
import type { Content } from './api';

/** The first block has the letter's id, by which the message can be recognised in Slack's history. */
export function contentOf({ id, text, card }: Letter): Content {
  // `verbatim` keeps Slack from making mentions of "@name".
  const first: KnownBlock = {
    type: 'section',
    block_id: id,
    expand: true,
    text: { type: 'mrkdwn', text: card?.title ?? text, verbatim: true },
  };
  return { text, blocks: card ? [first, ...cardBlocks(card)] : [first] };
}

/** Rich text and plain text are never read as markup, so a command shows as it is. */
function cardBlocks({ request, body, notes, canAlways, needsFields, verdict }: Card): KnownBlock[] {
  const wish: KnownBlock = {
    type: 'rich_text',
    elements: [{ type: 'rich_text_preformatted', elements: [{ type: 'text', text: body }] }],
  };
  const context = (texts: string[]): KnownBlock[] =>
    texts.map((text) => ({ type: 'context', elements: [{ type: 'plain_text', text, emoji: false }] }));
  if (verdict !== undefined) return [wish, ...context([verdict])];

  const button = (answer: Answer, text: string, style?: Button['style']): Button => ({
    type: 'button',
    action_id: answer,
    value: request,
    text: { type: 'plain_text', text },
    style,
  });
  const elements = [
    ...(needsFields ? [] : [button('once', 'Allow once', 'primary')]),
    ...(canAlways ? [button('always', 'Always allow')] : []),
    button('deny', needsFields ? 'Decline' : 'Deny', 'danger'),
  ];
  return [wish, ...context(notes), { type: 'actions', elements }];
}
