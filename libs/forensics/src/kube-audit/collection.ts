import { valueAt } from '#ownership';
import type { KubeRequest } from './request.js';

export interface Selectable {
  readonly namespace?: string;
  readonly name: string;
  /** Absent if no version from before the deletion is recorded. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** Undefined means that it cannot be told. */
type Answer = boolean | undefined;

const TERM = /[^,(]+(\([^)]*\))?/g;
const PRESENCE = /^(!?)\s*([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(!=|==?)\s*([^\s\\]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\((.*)\)$/;

function labelTerm(term: string, labels: Readonly<Record<string, string>>): Answer {
  const [, not, present] = PRESENCE.exec(term) ?? [];
  if (present) return Object.hasOwn(labels, present) === (not === '');
  const [, key, operator, values = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) return undefined;
  const isAmong = values.split(',').some((value) => value.trim() === valueAt(labels, key));
  return isAmong === (operator !== '!=' && operator !== 'notin');
}

function fieldTerm(term: string, { namespace = '', name }: Selectable): Answer {
  const [, key = '', operator, value] = EQUALITY.exec(term) ?? [];
  const actual = valueAt({ 'metadata.name': name, 'metadata.namespace': namespace }, key);
  return actual === undefined ? undefined : (actual === value) === (operator !== '!=');
}

/** Whether the selectors of a `deletecollection` take in the object. Gleaner knows no field but its name and namespace. */
export function selected({ labelSelector = '', fieldSelector = '' }: KubeRequest, object: Selectable): Answer {
  const answers = [
    ...(labelSelector.match(TERM) ?? []).map((term) => object.labels && labelTerm(term.trim(), object.labels)),
    ...(fieldSelector.match(TERM) ?? []).map((term) => fieldTerm(term.trim(), object)),
  ];
  return answers.includes(false) ? false : answers.includes(undefined) ? undefined : true;
}
