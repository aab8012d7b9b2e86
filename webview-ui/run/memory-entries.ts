import { useEffect, useEffectEvent, useState } from 'react';
import type { MemoryEntry } from '../../src/teams/view';
import type { RunActions } from './run-context';

/** Every finished task changes the memory, and a listing is of all of it. */
const RELIST_MS = 300;

/** Lists the memory once, which also tells of a run that is no longer stored, and then as `version` changes. */
export function useMemoryEntries(actions: RunActions, version: number | undefined): MemoryEntry[] | undefined {
  const [entries, setEntries] = useState<MemoryEntry[]>();
  const [listed, setListed] = useState(version);
  useEffect(() => {
    void actions.ask('listMemory', {}).then((answer) => setEntries(answer?.result));
  }, [actions, listed]);

  const stale = version !== undefined && version !== listed;
  const catchUp = useEffectEvent(() => setListed(version));
  useEffect(() => {
    const timer = stale ? window.setTimeout(() => catchUp(), RELIST_MS) : undefined;
    return () => window.clearTimeout(timer);
  }, [stale, listed]);
  return entries;
}
