export function code(text: string): string {
  return `\`${text}\``;
}

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

/** Replaces what stands between each `<!-- generated: NAME -->` and the next `<!-- end -->`. */
export function withSections(page: string, sections: Record<string, string>): string {
  return page.replace(/(<!-- generated: (\S+) -->)[^]*?(<!-- end -->)/g, (_, open, name, close) => {
    if (!(name in sections)) throw new Error(`Nothing generates the section "${name}".`);
    return `${open}\n\n${sections[name]}\n\n${close}`;
  });
}
