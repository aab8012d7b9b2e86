import { Component, memo, useEffect, useRef, useState, type ReactNode } from 'react';
import ReactMarkdown, { type Components, type Options } from 'react-markdown';
import rehypeHighlight from 'rehype-highlight';
import remarkGfm from 'remark-gfm';
import { CopyButton } from './copy-button';
import { Icon } from './icon';
import { FileLink } from './links';
import { markdownBlocks } from './markdown-blocks';
import { linkTarget, placeInCode, type Place } from './places';
import { Scrollable } from './scrollable';
import { useWorkbench } from './workbench';

function Anchor({ href = '', children }: { href?: string; children?: ReactNode }): ReactNode {
  const target = linkTarget(href);
  switch (target.kind) {
    case 'web':
      return (
        <a href={target.url} title={target.url}>
          {children}
        </a>
      );
    case 'file':
      return <FileLink {...target}>{children}</FileLink>;
    case 'none':
      return children;
  }
}

function CodeBlock({ children }: { children?: ReactNode }): ReactNode {
  const block = useRef<HTMLDivElement>(null);
  return (
    <div ref={block} className="code-block">
      <Scrollable as="pre">{children}</Scrollable>
      <CopyButton label="Copy Code" text={() => block.current?.textContent.replace(/\n$/, '') ?? ''} />
    </div>
  );
}

function PossibleFile({ path, line, children }: Place & { children: ReactNode }): ReactNode {
  const workbench = useWorkbench();
  const [exists, setExists] = useState(workbench.files.has(path));
  useEffect(() => {
    if (workbench.files.has(path)) return;
    void workbench.ask('isFile', { path }).then((answer) => {
      if (!answer?.result) return;
      workbench.files.add(path);
      setExists(true);
    });
  }, [workbench, path]);
  return <code>{exists ? <FileLink {...{ path, line }}>{children}</FileLink> : children}</code>;
}

const components: Components = {
  a: ({ href, node, children }) => {
    // Code inside a link must not become a second link.
    const [only, ...others] = node?.children ?? [];
    const code = only?.type === 'element' && only.tagName === 'code' && others.length === 0 && only.children[0];
    return <Anchor href={href}>{code && code.type === 'text' ? <code>{code.value}</code> : children}</Anchor>;
  },
  // Loading an image would tell its server whatever the agent put into the address.
  img: ({ src, alt }) => (
    <Anchor href={src}>
      <Icon name="file-media" /> {alt || 'Image'}
    </Anchor>
  ),
  pre: CodeBlock,
  // The text of a block ends in a line break, so it is never taken for a path.
  code: ({ className, children }) => {
    const place = typeof children === 'string' ? placeInCode(children) : undefined;
    if (!place) return <code className={className}>{children}</code>;
    return (
      <PossibleFile key={place.path} {...place}>
        {children}
      </PossibleFile>
    );
  },
  // Only a task list has these. A disabled checkbox would be a control with no name.
  input: ({ checked }) => <Icon name={checked ? 'pass-filled' : 'circle-large'} label={checked ? 'Done' : 'To do'} />,
  table: ({ children }) => (
    <Scrollable className="table">
      <table>{children}</table>
    </Scrollable>
  ),
};

// Made once: the plugin would register and compile every grammar again for each block.
const highlight = rehypeHighlight({ aliases: { shell: 'terminal', json: 'jsonl' } });

const options: Options = {
  components,
  remarkPlugins: [[remarkGfm, { singleTilde: false }]],
  rehypePlugins: [() => highlight],
  // `Anchor` judges every address. The default would also drop `file:` links and `a.ts:12`.
  urlTransform: (url) => url,
};

/** Markdown takes more than linear time on some texts, and must not freeze the page. */
const LONGEST_BLOCK = 60_000;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){50}/m;

const Block = memo(function Block({ text }: { text: string }) {
  return text.length > LONGEST_BLOCK || DEEP_NESTING.test(text) ? (
    <p className="verbatim">{text}</p>
  ) : (
    <ReactMarkdown {...options}>{text}</ReactMarkdown>
  );
});

/** Nesting that is deep enough overflows the parser's stack. Such a text is shown as it was written. */
class OrVerbatim extends Component<{ text: string; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    return this.state.failed ? <p className="verbatim">{this.props.text}</p> : this.props.children;
  }
}

/** An agent's text. HTML in it is shown as text. */
export function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      {markdownBlocks(text).map((block, index) => (
        <OrVerbatim key={index} text={block}>
          <Block text={block} />
        </OrVerbatim>
      ))}
    </div>
  );
}
