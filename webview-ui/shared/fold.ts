import { useState } from 'react';
import { useWorkbench } from './workbench';

/** Whether something is unfolded, and a toggle. It follows `byDefault` until the user has chosen. */
export function useFold(id: string, byDefault = false): [open: boolean, toggle: () => void] {
  const { folds } = useWorkbench();
  const [chosen, setChosen] = useState(folds.get(id));
  const open = chosen ?? byDefault;
  const toggle = () => {
    folds.set(id, !open);
    setChosen(!open);
  };
  return [open, toggle];
}
