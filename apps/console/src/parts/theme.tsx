import { type ReactNode, useLayoutEffect } from 'react';
import { Stored, useStored } from '../stored.js';

const theme = new Stored('gleaner.theme');

export function useTheme(): void {
  const chosen = useStored(theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen ?? 'system';
  }, [chosen]);
}

export function ThemeChoice(): ReactNode {
  return (
    <select aria-label="Theme" value={useStored(theme) ?? 'system'} onChange={({ target }) => theme.set(target.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
