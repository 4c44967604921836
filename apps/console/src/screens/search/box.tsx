// The search box of every screen. It follows the combobox pattern of WAI-ARIA, so the focus stays in the field.
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { type FoundObject, printable } from '#contracts';
import { bareKind } from '#ownership';
import { call } from '../../api/client.js';
import { counted, sentence } from '../../format.js';
import { linkTo } from '../../links.js';
import { Coded } from '../../parts/labels.js';
import { STATE_LABELS } from '../object/words.js';
import './box.css';
import { NOTHING_FOUND, keyOf } from './results.js';

const TYPING_PAUSE_MS = 150;
const SUGGESTIONS = 8;
const MOVES: Readonly<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

interface Option {
  readonly key: string;
  readonly link: string;
  readonly label: ReactNode;
}

function optionFor({ object, state }: FoundObject): Option {
  const { cluster, kind, namespace, name } = object;
  const label = (
    <>
      <span className="name">
        <span className="kind">{bareKind(kind)}</span> {printable(namespace ? `${namespace}/${name}` : name)}{' '}
        <span className="chip">{printable(cluster)}</span>
      </span>
      <Coded code={state} labels={STATE_LABELS} />
    </>
  );
  return { key: keyOf(object), link: linkTo('object', object), label };
}

/** The objects for a text, once its typing has paused, and what to say about them. */
function useSuggestions(typed: string): { items: readonly FoundObject[]; status: string } {
  const [text, setText] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setText(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ['suggestions', text],
    queryFn: ({ signal }) => call('searchObjects', { text, limit: SUGGESTIONS }, { signal }),
    enabled: text !== '',
    placeholderData: text === '' ? undefined : keepPreviousData,
    gcTime: 0,
  });
  if (error) return { items: [], status: sentence(error.message) };
  const items = data?.items ?? [];
  if (!data || isPlaceholderData || text !== typed) return { items, status: 'Searching…' };
  if (items.length === 0) return { items, status: NOTHING_FOUND };
  return { items, status: (data.next === undefined ? '' : 'The first ') + counted(items.length, 'object') };
}

export function SearchBox(): ReactNode {
  const id = useId();
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [wanted, setWanted] = useState(false);
  // By its key, so that an answer that arrives late cannot put another object under the highlight.
  const [activeKey, setActiveKey] = useState<string>();
  useEffect(() => {
    const jump = (event: globalThis.KeyboardEvent): void => {
      if (event.key !== 'k' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      field.current?.select();
      field.current?.focus();
    };
    addEventListener('keydown', jump);
    return () => removeEventListener('keydown', jump);
  }, []);

  const text = typed.trim();
  const open = wanted && text !== '';
  const { items, status } = useSuggestions(text);
  const all: Option = { key: 'all', link: linkTo('search', { text }), label: 'Show all results, with filters' };
  const options = [...items.map(optionFor), all];
  const active = open ? options.findIndex(({ key }) => key === activeKey) : -1;

  function change(value: string): void {
    setTyped(value);
    setWanted(true);
    setActiveKey(undefined);
  }
  function choose({ link }: Option): void {
    change('');
    field.current?.blur();
    location.assign(link);
  }
  function press(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if (event.nativeEvent.isComposing || text === '') return;
    if (move) {
      setWanted(true);
      setActiveKey(options.at((Math.max(active, move < 0 ? 0 : -1) + move) % options.length)?.key);
    } else if (event.key === 'Enter') choose(options[active] ?? all);
    else if (event.key !== 'Escape') return;
    else if (open) setWanted(false);
    else change('');
    event.preventDefault();
  }

  return (
    <div className="search-box" role="search" aria-label="All objects">
      <input
        ref={field}
        role="combobox"
        aria-label="Find an object"
        aria-keyshortcuts="Control+K Meta+K"
        aria-autocomplete="list"
        aria-expanded={open}
        aria-controls={open ? id : undefined}
        aria-activedescendant={active < 0 ? undefined : `${id}-${active}`}
        placeholder="Find an object (Ctrl+K)"
        value={typed}
        maxLength={1024}
        spellCheck={false}
        autoComplete="off"
        autoCapitalize="none"
        enterKeyHint="search"
        onChange={({ target }) => change(target.value)}
        onFocus={() => setWanted(true)}
        onBlur={() => setWanted(false)}
        onKeyDown={press}
      />
      {/* A press would take the focus from the field, and so close the list before the click. */}
      <div className="suggestions" hidden={!open} onMouseDown={(event) => event.preventDefault()}>
        <small aria-live="polite">{open && status}</small>
        {open && (
          <ul id={id} role="listbox" aria-label="Objects found">
            {options.map((option, i) => (
              <li
                key={option.key}
                id={`${id}-${i}`}
                role="option"
                aria-selected={i === active}
                onClick={() => choose(option)}
              >
                {option.label}
              </li>
            ))}
          </ul>
        )}
      </div>
    </div>
  );
}
