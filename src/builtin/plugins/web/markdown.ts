/// <reference lib="dom" />
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import TurndownService from 'turndown';
import { fenced } from '../../../system/excerpt';

/** Readability is made for prose. Where it keeps less of a page's text than this, it has cut a reference or an index. */
const LEAST_SHARE = 0.5;

/** A page's article, or all of it, as Markdown with absolute links. */
export function markdownOf(html: string, url: string, whole: boolean): string {
  // linkedom makes up no body for a page that leaves the tag out.
  const { document } = parseHTML(
    /<body[\s>]/i.test(html)
      ? html
      : `<html><body>${html.replace(/<\/?(!doctype|html|head)\b[^>]*>/gi, '')}</body></html>`,
  );
  const title = document.querySelector('title')?.textContent.trim();
  const base = resolved(document.querySelector('base[href]')?.getAttribute('href') ?? '', url) ?? url;
  document.querySelectorAll('script, style, template, noscript, svg, title').forEach((node) => node.remove());
  if (!whole) document.querySelectorAll('nav').forEach((node) => node.remove());
  for (const attribute of ['href', 'src']) {
    document.querySelectorAll(`[${attribute}]`).forEach((node) => {
      const target = resolved(node.getAttribute(attribute) ?? '', base);
      if (target && /^(https?|mailto):/.test(target)) node.setAttribute(attribute, target);
      else node.removeAttribute(attribute);
    });
  }

  const [all, length] = [document.body.innerHTML, visibleLength(document.body.textContent)];
  const article = whole ? undefined : new Readability(document, { keepClasses: true }).parse();
  const isFair = article?.content && visibleLength(article.textContent) >= length * LEAST_SHARE;
  const text = converter()
    .turndown(isFair ? String(article.content) : all)
    .trim();
  return title && text && !text.startsWith(`# ${title}`) ? `# ${title}\n\n${text}` : text;
}

function resolved(link: string, base: string): string | undefined {
  return URL.canParse(link, base) ? new URL(link, base).href : undefined;
}

function visibleLength(text: string | null | undefined): number {
  return (text ?? '').replace(/\s+/g, '').length;
}

/** Turndown by itself runs a table's cells together, and takes a `pre` with no `code` in it for prose. */
function converter(): TurndownService {
  return new TurndownService({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
    .addRule('pre', {
      filter: (node) => node.nodeName === 'PRE' && node.firstChild?.nodeName !== 'CODE',
      replacement: (_content, node) => `\n\n${fenced(node.textContent.trimEnd())}\n\n`,
    })
    .addRule('cell', {
      filter: ['th', 'td'],
      replacement: (content) =>
        ` ${content
          .trim()
          .replace(/\s*\n\s*/g, ' ')
          .replaceAll('|', '\\|')} |`,
    })
    .addRule('row', {
      filter: 'tr',
      replacement(content, node) {
        const isFirst = node.closest('table')?.querySelector('tr') === node;
        return `|${content}\n${isFirst ? `|${' --- |'.repeat(node.children.length)}\n` : ''}`;
      },
    })
    .addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (content) => content });
}
