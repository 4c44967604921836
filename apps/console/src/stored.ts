import { useSyncExternalStore } from 'react';

/** A value that this browser's tabs share. Where storage is forbidden, it lasts as long as the page. */
export class Stored {
  private fallback: string | undefined;
  private readonly listeners = new Set<() => void>();

  constructor(private readonly key: string) {}

  readonly get = (): string | undefined => {
    try {
      return localStorage.getItem(this.key) ?? this.fallback;
    } catch {
      return this.fallback;
    }
  };

  set(value: string | undefined): void {
    try {
      this.fallback = undefined;
      if (value === undefined) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, value);
    } catch {
      this.fallback = value;
    }
    for (const listener of this.listeners) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    addEventListener('storage', listener);
    return () => {
      this.listeners.delete(listener);
      removeEventListener('storage', listener);
    };
  };
}

export const useStored = (stored: Stored): string | undefined => useSyncExternalStore(stored.subscribe, stored.get);
