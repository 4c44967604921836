import { parseDuration } from '#contracts';
import { KEEP, KEEP_UNTIL, LAST_APPLIED, knowsUseOf, mayBeCustom, parseLifetime } from '#ownership';
import { LAST_APPLIED_REFUSED } from '../cel/expression.js';
import { type Issue, type Path, quoted } from './issues.js';
import { type InventorySpec, LABEL_VALUE, type LinkSpec, NAMESPACE_NAME, type Spec, type ValueSpec } from './schema.js';

interface ConstantRule {
  readonly fits: (text: string) => boolean;
  readonly what: string;
}

// RBAC names may hold nearly anything but these. Globs and templates are refused too, as values are compared whole.
const NAME: ConstantRule = { what: 'name', fits: (text) => /^(?!\.\.?$|\s)[^/%*{}\p{Cc}]{1,1024}(?<!\s)$/u.test(text) };
const UID: ConstantRule = { what: 'UID', fits: (text) => /^[^\s*{}\p{Cc}]{1,1024}$/u.test(text) };
const CLUSTER: ConstantRule = { what: "cluster's name", fits: (text) => /^[^*{}\p{Cc}]{1,1024}$/u.test(text) };
const NAMESPACE: ConstantRule = { what: 'namespace', fits: (text) => text === '*' || NAMESPACE_NAME.test(text) };
const LABEL: ConstantRule = { what: "owner's label", fits: (text) => LABEL_VALUE.test(text) };

function* valueIssues(value: ValueSpec | undefined, path: Path, { fits, what }: ConstantRule): Generator<Issue> {
  const fix =
    'a constant is compared whole, so use {label: KEY}, {annotation: KEY} or {expr: EXPRESSION} to derive one';
  if (typeof value !== 'string') yield* sourceIssues(value, path);
  else if (!fits(value)) yield { path, message: `no ${what} can be ${quoted(value)}; ${fix}` };
}

function* sourceIssues(value: Exclude<ValueSpec, string> | undefined, path: Path): Generator<Issue> {
  if (value === undefined) return;
  const sources = (['label', 'annotation', 'expr'] as const).filter((source) => value[source] !== undefined);
  if (sources.length === 0) yield { path, message: 'has no source; add label, annotation or expr' };
  if (sources.length > 1) yield { path, message: `has ${sources.join(' and ')}; keep one of them` };
  if (value.annotation === LAST_APPLIED) yield { path: [...path, 'annotation'], message: LAST_APPLIED_REFUSED };
}

function* inventoryIssues(kind: string, { expr, helm, remoteIf }: InventorySpec, owner: Path): Generator<Issue> {
  const at = (message: string, ...field: string[]): Issue => ({
    path: [...owner, 'inventory', ...field],
    atKey: true,
    message,
  });
  if (expr === undefined && !helm) yield at('has no source; add expr, or helm: true');
  if (expr !== undefined && helm) yield at('has expr and helm; keep one of them');
  if (helm && kind !== 'Secret' && kind !== 'ConfigMap')
    yield at('Helm keeps its revisions in Secrets or ConfigMaps; set kind to Secret or ConfigMap', 'helm');
  if (remoteIf !== undefined && !mayBeCustom(kind))
    yield at('only a custom resource can deploy remotely; write the kind as Kind.group, or remove this', 'remoteIf');
}

function* linkIssues(link: LinkSpec, path: Path): Generator<Issue> {
  const at = (field: string, message: string): Issue => ({ path: [...path, field], atKey: true, message });
  const named = (['name', 'uid', 'labels'] as const).find((field) => link[field] !== undefined);
  const [way, extra] = [named, link.ownerReference && 'ownerReference', link.picks !== undefined && 'picks'].filter(
    (field) => typeof field === 'string',
  );
  if (!way && !link.inventory && link.strayIf === undefined)
    yield {
      path,
      message: 'has no way of linking; add name, uid, labels, ownerReference: true, picks, inventory or strayIf',
    };
  if (extra) yield at(extra, `cannot be combined with ${way}; keep one, or make two links`);
  if (link.whenDropped && link.picks === undefined)
    yield at('whenDropped', 'applies only to picks; remove it, or use deleteUnless');
  if (link.forNamespaces !== undefined && link.picks === undefined)
    yield at('forNamespaces', 'applies only to picks; remove it');
  if (link.strayIf !== undefined && link.picks === undefined) {
    const rival = way ?? (link.inventory && 'inventory');
    if (rival) yield at('strayIf', `cannot be combined with ${rival}; use it alone, or with picks`);
    for (const field of ['deleteUnless', 'retainIf'] as const)
      if (!rival && link[field] !== undefined)
        yield at(field, 'needs an owner, and strayIf alone gives none; remove it');
  }
  if (link.inventory) {
    yield* inventoryIssues(link.kind, link.inventory, path);
    const rivals = { picks: link.picks, deleteUnless: link.deleteUnless, successor: link.successor === 'Purge' };
    for (const [field] of Object.entries(rivals).filter(([, given]) => given))
      yield at(field, 'cannot be combined with inventory, which says what the owner wants; remove one of them');
  }
  if (link.backupIf !== undefined && !link.backup)
    yield at('backupIf', 'applies only to backup; add backup: true, or remove it');
  if (link.ownerReference && link.cluster !== undefined)
    yield at('cluster', 'an ownerReference never leads to another cluster; remove cluster, or link by name');
  if (link.labels && Object.keys(link.labels).length === 0)
    yield at('labels', 'is empty, so every object of the kind would be an owner; add a label, or remove the field');

  yield* valueIssues(link.cluster, [...path, 'cluster'], CLUSTER);
  yield* valueIssues(link.namespace, [...path, 'namespace'], NAMESPACE);
  yield* valueIssues(link.name, [...path, 'name'], NAME);
  yield* valueIssues(link.uid, [...path, 'uid'], UID);
  for (const [key, value] of Object.entries(link.labels ?? {}))
    yield* valueIssues(value, [...path, 'labels', key], LABEL);
}

function* selectorIssues({ dependents }: Spec): Generator<Issue> {
  for (const [i, { operator, values = [] }] of (dependents.selector?.matchExpressions ?? []).entries()) {
    const path = ['spec', 'dependents', 'selector', 'matchExpressions', i, 'values'];
    const needed = operator === 'In' || operator === 'NotIn';
    if (needed && values.length === 0) yield { path, message: `${operator} needs values; list at least one` };
    if (!needed && values.length > 0) yield { path, message: `${operator} takes no values; remove them, or use In` };
  }
}

function* markIssues({ marks, mode, deleteWhen, owners }: Spec): Generator<Issue> {
  if (!marks.includes('OwnerReference')) return;
  const refuse = (fix: string): Issue => ({
    path: ['spec', 'marks', marks.indexOf('OwnerReference')],
    message: `OwnerReference hands deletion to Kubernetes' own collector; ${fix}, or remove this mark`,
  });
  if (mode !== 'Enforce') yield refuse('set mode: Enforce');
  if (deleteWhen !== 'AllOwnersGone') yield refuse('set deleteWhen: AllOwnersGone');
  if (owners.some((link) => link.retainIf !== undefined)) yield refuse('remove retainIf');
}

function* expiryIssues({ expire }: Spec): Generator<Issue> {
  if (!expire) return;
  const { after, from } = expire;
  const at = (field: string): Path => ['spec', 'expire', field];
  yield* sourceIssues(from, at('from'));
  if (typeof after !== 'string') {
    yield* sourceIssues(after, at('after'));
    return;
  }
  const lifetime = parseLifetime(after);
  if (!lifetime) {
    const fix = 'write it as 90m, 3d, 2w, 2027-01-31 or 2027-01-31T09:30:00Z, or read it from {label: KEY}';
    yield { path: at('after'), message: `${quoted(after)} is not a lifetime; ${fix}` };
  } else if (from && 'endsAt' in lifetime)
    yield {
      path: at('from'),
      atKey: true,
      message: 'applies only to a duration; remove it, or give after one such as 3d',
    };
}

/** Every object of a kind whose users Gleaner does not know would look unused. */
function* useIssues({ unusedFor, dependents, keepIfUsedBy }: Spec): Generator<Issue> {
  if (unusedFor === undefined) return;
  for (const [i, kind] of dependents.kinds.entries()) {
    const path = ['spec', 'dependents', 'kinds', i];
    if (kind === '*') yield { path, message: "unusedFor cannot cover '*'; name the kinds" };
    else if (keepIfUsedBy.length === 0 && !knowsUseOf(kind))
      yield {
        path,
        message: `Gleaner does not know what uses a ${kind}; say so in keepIfUsedBy, as in {kind: Pod, picks: EXPRESSION}`,
      };
  }
}

/** What is wrong with a spec of the right shape, apart from its expressions. */
export function* ruleIssues(spec: Spec): Generator<Issue> {
  if (spec.owners.length === 0 && !spec.expire && spec.unusedFor === undefined)
    yield {
      path: ['spec', 'owners'],
      message: 'has no link; add one, as in {kind: Deployment.apps, name: {label: app}}, or add expire or unusedFor',
    };
  for (const [i, link] of spec.owners.entries()) yield* linkIssues(link, ['spec', 'owners', i]);
  for (const [i, { kind, inventory }] of spec.keepIfListedBy.entries())
    yield* inventoryIssues(kind, inventory, ['spec', 'keepIfListedBy', i]);
  for (const [i, { namespace }] of spec.keepIfUsedBy.entries())
    yield* valueIssues(namespace, ['spec', 'keepIfUsedBy', i, 'namespace'], NAMESPACE);
  if (spec.keepNewest !== undefined && spec.owners.some((link) => link.inventory))
    yield {
      path: ['spec', 'keepNewest'],
      atKey: true,
      message: 'cannot be combined with inventory, since an owner holds all that it lists; remove one of them',
    };
  if (spec.keepNewest !== undefined && spec.owners.length === 0)
    yield {
      path: ['spec', 'keepNewest'],
      atKey: true,
      message: 'counts the objects of each owner; add owners, or remove it',
    };
  yield* expiryIssues(spec);
  yield* useIssues(spec);
  yield* selectorIssues(spec);
  yield* markIssues(spec);
  for (const [i, key] of spec.ignoreKeepMarks.entries())
    if (key === KEEP || key === KEEP_UNTIL)
      yield { path: ['spec', 'ignoreKeepMarks', i], message: `${key} cannot be ignored; remove it from this list` };
  if (parseDuration(spec.budget.per) === 0)
    yield { path: ['spec', 'budget', 'per'], message: 'a period of zero would count nothing; use one such as 1h' };
}
