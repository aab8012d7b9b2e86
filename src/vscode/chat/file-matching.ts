/** A glob for the files and folders whose path could match. It ignores case, which the editor's search does not. */
export function searchGlob(query: string): string {
  const lastName = query.split(/[\\/]/).findLast(Boolean);
  if (!lastName) return '**/*';
  const name = lastName.replace(/[^\d_-]/gu, (char) =>
    /[a-z]/i.test(char) ? `[${char.toLowerCase()}${char.toUpperCase()}]` : /[*?[\]{},!]/.test(char) ? '?' : char,
  );
  return `{**/*${name}*,**/*${name}*/**}`;
}

/** The relative paths that hold `query`: a name that starts with it, then a name that holds it, then the rest. */
export function rankPaths(paths: string[], query: string): string[] {
  const normal = (text: string) => text.toLowerCase().replaceAll('\\', '/');
  const wanted = normal(query);
  return paths
    .map((path) => ({ path, text: normal(path) }))
    .filter(({ text }) => text.includes(wanted))
    .map(({ path, text }) => {
      const at = text.slice(text.lastIndexOf('/') + 1).indexOf(wanted);
      return { path, rank: at < 0 ? 2 : Math.min(at, 1) };
    })
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length || a.path.localeCompare(b.path))
    .map(({ path }) => path);
}
