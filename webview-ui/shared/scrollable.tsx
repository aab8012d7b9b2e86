import { useEffect, useRef, type ReactNode } from 'react';

interface Props {
  as?: 'div' | 'pre';
  className?: string;
  children: ReactNode;
}

const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight)
      target.setAttribute('tabindex', '0');
    else target.removeAttribute('tabindex');
  }
});

/** A box whose style lets it scroll. While it hides something, Tab stops at it, so that the arrows can. */
export function Scrollable({ as: Tag = 'div', className, children }: Props): ReactNode {
  const box = useRef<HTMLDivElement & HTMLPreElement>(null);
  // Content can outgrow a box whose size stays. Observing it anew measures it again, without forcing a layout.
  useEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    observer.observe(element);
    return () => observer.unobserve(element);
  }, [children]);
  return (
    <Tag ref={box} className={className}>
      {children}
    </Tag>
  );
}
