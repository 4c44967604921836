import { useEffect, useMemo, useState, useSyncExternalStore } from 'react';
import { type Parameters, linkTo } from './links.js';

export interface Place {
  readonly path: string;
  readonly parameters: Readonly<Record<string, string | undefined>>;
}

export function placeOf(fragment: string): Place {
  const [, path = '', query] = /^#?\/?([^?]*)(?:\?(.*))?$/s.exec(fragment) ?? [];
  return { path, parameters: Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value !== '')) };
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function usePlace(): Place {
  const fragment = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => placeOf(fragment), [fragment]);
}

/** Goes somewhere without adding to the browser's history. */
export function replacePlace(link: string): void {
  history.replaceState(null, '', link);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

/** What is being typed in a field that the address fills. Back, Forward or a link drops it, so the field follows the address. */
export function useTyped(): [typed: string | undefined, setTyped: (text: string | undefined) => void] {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    const drop = (): void => setTyped(undefined);
    addEventListener('popstate', drop);
    return () => removeEventListener('popstate', drop);
  }, []);
  return [typed, setTyped];
}

/** The link to this view with some parameters changed. */
export function linkWith(changes: Parameters): string {
  const { path, parameters } = placeOf(location.hash);
  return linkTo(path, { ...parameters, ...changes });
}

/** Only the named parameters, since the API refuses any that it does not know. */
export const picked = ({ parameters }: Place, names: readonly string[]): Place['parameters'] =>
  Object.fromEntries(names.filter((name) => name in parameters).map((name) => [name, parameters[name]]));
