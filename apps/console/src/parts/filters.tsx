import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { useStatus } from '../api/live.js';
import { linkTo } from '../links.js';
import { type Place, linkWith, replacePlace, useTyped } from '../location.js';
import { DayPicker } from './day-picker.js';

const TYPING_PAUSE_MS = 300;

export interface Filter {
  /** In the URL and in the API. */
  readonly name: string;
  readonly label: string;
  readonly hint?: string;
  readonly choices?: readonly (readonly [value: string, words: string])[];
  /** What no choice means. */
  readonly otherwise?: string;
  /** Offered while typing. Others are allowed, since old records name clusters and policies that are gone. */
  readonly known?: 'clusters' | 'policies';
  /** It takes a time, and this names the button of its calendar. */
  readonly picker?: string;
  /** Shown only under "More filters". */
  readonly rare?: boolean;
}

const TIME_HINT = '2h, a date or a time (UTC)';

/** The filters that the command line's lists share. */
export const SHARED_FILTERS: readonly Filter[] = [
  { name: 'cluster', label: 'Cluster', known: 'clusters' },
  { name: 'policy', label: 'Policy', known: 'policies' },
  { name: 'namespace', label: 'Namespace' },
  { name: 'kind', label: 'Kind', rare: true },
  { name: 'name', label: 'Exact name', rare: true },
  { name: 'owner', label: 'Owner', hint: 'NAME, KIND/NAME or UID', rare: true },
  { name: 'plan', label: 'Plan', rare: true },
  { name: 'since', label: 'Since', hint: TIME_HINT, picker: 'Pick the first day', rare: true },
  { name: 'until', label: 'Until', hint: TIME_HINT, picker: 'Pick the last day', rare: true },
];

export const namesOf = (filters: readonly Filter[]): string[] => filters.map(({ name }) => name);

const apply = (name: string, value: string): void => replacePlace(linkWith({ [name]: value, cursor: undefined }));

function Typed({ filter: { name, label, hint, known }, value }: { filter: Filter; value: string }): ReactNode {
  const [typed, setTyped] = useTyped();
  const [list, { data: status }] = [useId(), useStatus()];
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => apply(name, typed.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [name, typed]);
  return (
    <label className={name}>
      {label}
      <input
        type={name === 'search' ? 'search' : 'text'}
        value={typed ?? value}
        placeholder={hint}
        list={known && list}
        maxLength={1024}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) => setTyped(target.value)}
        onBlur={() => {
          if (typed !== undefined) apply(name, typed.trim());
          setTyped(undefined);
        }}
      />
      {known && (
        <datalist id={list}>
          {status?.[known].map((each) => (
            <option key={each.name} value={each.name} />
          ))}
        </datalist>
      )}
    </label>
  );
}

const Timed = ({ filter, value }: { filter: Filter; value: string }): ReactNode => (
  <div className="with-picker">
    <Typed filter={filter} value={value} />
    <DayPicker label={filter.picker ?? ''} value={value} onPick={(date) => apply(filter.name, date)} />
  </div>
);

const Chosen = ({ filter, value }: { filter: Filter; value: string }): ReactNode => (
  <label>
    {filter.label}
    <select value={value} onChange={({ target }) => apply(filter.name, target.value)}>
      <option value="">{filter.otherwise ?? 'Any'}</option>
      {filter.choices?.map(([each, words]) => (
        <option key={each} value={each}>
          {words}
        </option>
      ))}
    </select>
  </label>
);

export function Filters({ filters, place }: { filters: readonly Filter[]; place: Place }): ReactNode {
  const { path, parameters } = place;
  const form = useRef<HTMLFormElement>(null);
  const [more, setMore] = useState(false);
  // `/` goes to the first field, as on most sites.
  useEffect(() => {
    const jump = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey) return;
      if (event.target instanceof Element && event.target.closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      form.current?.querySelector('input')?.focus();
    };
    addEventListener('keydown', jump);
    return () => removeEventListener('keydown', jump);
  }, []);
  const inUse = ({ name }: Filter): boolean => name in parameters;
  const open = more || filters.some((filter) => filter.rare && inUse(filter));
  return (
    <form
      ref={form}
      className="filters"
      role="search"
      onSubmit={(event) => event.preventDefault()}
      onFocus={() => setMore(open)}
    >
      {filters
        .filter(({ rare }) => open || !rare)
        .map((filter) => {
          const Field = filter.choices ? Chosen : filter.picker ? Timed : Typed;
          return <Field key={filter.name} filter={filter} value={parameters[filter.name] ?? ''} />;
        })}
      <div className="row">
        {!filters.some((filter) => filter.rare && inUse(filter)) && (
          <button type="button" aria-expanded={open} onClick={() => setMore(!open)}>
            {open ? 'Fewer filters' : 'More filters'}
          </button>
        )}
        {filters.some(inUse) && <a href={linkTo(path)}>Clear</a>}
      </div>
    </form>
  );
}
