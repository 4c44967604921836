import { type KindInfo, type PolicyEntry, UsageError, digestOf } from '#contracts';
import {
  type Condition,
  type Expiry,
  type Expression,
  type Inventory,
  type Link,
  type Policy,
  type Value,
  spells,
  HELM_RELEASE,
} from '#ownership';
import { CompileError } from '../cel/errors.js';
import { ALL_VARIABLES, DEPENDENT_VARIABLES, OWNER_VARIABLES, compileCondition } from '../cel/expression.js';
import { digestOfSpec, milliseconds } from './digest.js';
import { compileForNamespaces, pickingFor } from './for-namespaces.js';
import { compileEntries } from './inventory.js';
import { type Issue, type Path, fieldName, quoted, valueAtPath } from './issues.js';
import { ruleIssues } from './rules.js';
import { type InventorySpec, type LinkSpec, type Spec, type ValueSpec, policySchema } from './schema.js';
import { checkShape } from './shape.js';
import { annotationValue, constantValue, expressionValue, labelValue, withPattern } from './values.js';

const NO_SOURCE: Exclude<ValueSpec, string> = {};
const SECRET = { kind: 'Secret', plural: 'secrets', singular: 'secret', shortNames: [] as string[] } as KindInfo;
const isSecret = (kind: string): boolean => spells(kind, SECRET);
const isSecretData = (path: string): boolean => /^(\/(data|stringData)(\/|$)|$)/.test(path);

/** Compiles a spec of the right shape. The policy may be used only if there are no issues. */
export function compileSpec(name: string, spec: Spec, implied: boolean): { policy: Policy; issues: Issue[] } {
  const issues = [...ruleIssues(spec)];
  const { kinds, scope, where } = spec.dependents;
  const secretDependents = kinds.some((kind) => (kind === '*' ? scope !== 'Cluster' : isSecret(kind)));

  function attempt<T extends Expression<unknown>>(path: Path, compile: () => T, ownerKind = ''): T | undefined {
    try {
      const expression = compile();
      const { object, owner } = expression.reads;
      const fix = 'read single fields other than data and stringData';
      if (secretDependents && object?.paths.some(isSecretData))
        throw new CompileError(`object can be a Secret, whose data Gleaner never reads; ${fix}, or name other kinds`);
      if (isSecret(ownerKind) && owner?.paths.some(isSecretData))
        throw new CompileError(`owner is a Secret, whose data Gleaner never reads; ${fix}`);
      return expression;
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      issues.push({ path, message: error.message, offset: error.offset });
      return undefined;
    }
  }

  function condition(source: string | undefined, path: Path, ownerKind?: string): Condition | undefined {
    const variables = ownerKind === undefined ? DEPENDENT_VARIABLES : ALL_VARIABLES;
    return source === undefined ? undefined : attempt(path, () => compileCondition(source, variables), ownerKind);
  }

  function picking(given: Pick<LinkSpec, 'kind' | 'picks' | 'forNamespaces'>, path: Path): Condition | undefined {
    const { kind, forNamespaces: source } = given;
    const picks = condition(given.picks, [...path, 'picks'], kind);
    if (source === undefined) return picks;
    const forNamespaces = attempt([...path, 'forNamespaces'], () => compileForNamespaces(source), kind);
    return forNamespaces && picks && pickingFor(forNamespaces, picks);
  }

  function value(given: ValueSpec | undefined, path: Path, allowList = false): Value | undefined {
    if (typeof given !== 'object') return given === undefined ? undefined : constantValue(given);
    const { label, annotation, expr, pattern } = given;
    let source: Value | undefined;
    if (label !== undefined) source = labelValue(label);
    if (annotation !== undefined) source = annotationValue(annotation);
    if (expr !== undefined) source = attempt([...path, 'expr'], () => expressionValue(expr, allowList));
    return source && pattern !== undefined ? attempt([...path, 'pattern'], () => withPattern(source, pattern)) : source;
  }

  function inventory({ expr, remoteIf }: InventorySpec, path: Path, kind: string): Inventory {
    return {
      entries: expr === undefined ? undefined : attempt([...path, 'expr'], () => compileEntries(expr), kind),
      remoteIf:
        remoteIf === undefined
          ? undefined
          : attempt([...path, 'remoteIf'], () => compileCondition(remoteIf, OWNER_VARIABLES), kind),
    };
  }

  function backup({ kind, backupIf: source = 'true' }: LinkSpec, path: Path): Link['backup'] {
    const wants = attempt(path, () => compileCondition(source, OWNER_VARIABLES), kind);
    return wants && { source, wants };
  }

  function link(given: LinkSpec, i: number): Link {
    const at = (...steps: Path): Path => ['spec', 'owners', i, ...steps];
    const labels = Object.entries(given.labels ?? {}).flatMap(([key, each]) => {
      const compiled = value(each, at('labels', key));
      return compiled ? [[key, compiled] as const] : [];
    });
    const onlyStrays = given.strayIf !== undefined && given.picks === undefined;
    return {
      kind: given.kind,
      displayName: given.displayName ?? (given.inventory?.helm && HELM_RELEASE),
      cluster: value(given.cluster, at('cluster')),
      namespace: value(given.namespace, at('namespace')),
      name: value(given.name, at('name'), true),
      uid: value(given.uid, at('uid')),
      labels: given.labels && Object.fromEntries(labels),
      ownerReference: given.ownerReference ?? false,
      picks: picking(onlyStrays ? { ...given, picks: 'false' } : given, at()),
      onlyStrays,
      strayIf: condition(given.strayIf, at('strayIf'), given.kind),
      inventory: given.inventory && inventory(given.inventory, at('inventory'), given.kind),
      askIf: (given.askIf ?? []).flatMap(({ expr: source, ...rest }, j) => {
        const expr = condition(source, at('askIf', j, 'expr'), given.kind);
        return expr ? [{ expr, ...rest }] : [];
      }),
      deleteUnless: condition(given.deleteUnless, at('deleteUnless'), given.kind),
      retainIf: condition(given.retainIf, at('retainIf'), given.kind),
      whenDropped: given.whenDropped ?? 'Keep',
      successor: given.successor,
      backup: given.backup ? backup(given, at('backupIf')) : undefined,
    };
  }

  function expiry(given: NonNullable<Spec['expire']>): Expiry | undefined {
    const after = value(given.after, ['spec', 'expire', 'after']);
    const from = value(given.from, ['spec', 'expire', 'from']);
    const { label, annotation } = typeof given.after === 'string' ? NO_SOURCE : given.after;
    const key = label !== undefined ? { label } : annotation !== undefined ? { annotation } : undefined;
    return after && { after, key, from };
  }

  const { grace, strayMinAge, budget, expire, unusedFor, ...plain } = spec;
  const { per, ...limits } = budget;
  const policy: Policy = {
    ...plain,
    name,
    digest: digestOfSpec(spec),
    implied,
    graceMs: milliseconds(grace),
    strayMinAgeMs: milliseconds(strayMinAge),
    budget: { ...limits, perMs: milliseconds(per) },
    expire: expire && expiry(expire),
    unusedForMs: unusedFor === undefined ? undefined : milliseconds(unusedFor),
    dependents: { ...spec.dependents, where: condition(where, ['spec', 'dependents', 'where']) },
    ignoreIf: condition(spec.ignoreIf, ['spec', 'ignoreIf']),
    owners: spec.owners.map(link),
    keepIfUsedBy: spec.keepIfUsedBy.flatMap((use, i) => {
      const [{ kind, namespace, atLeast }, picks] = [use, picking(use, ['spec', 'keepIfUsedBy', i])];
      return picks
        ? [{ kind, namespace: value(namespace, ['spec', 'keepIfUsedBy', i, 'namespace']), picks, atLeast }]
        : [];
    }),
    keepIfListedBy: spec.keepIfListedBy.map(({ kind, inventory: given }, i) => ({
      kind,
      inventory: inventory(given, ['spec', 'keepIfListedBy', i, 'inventory'], kind),
    })),
  };
  return { policy, issues };
}

export function compilePolicy({ document, implied }: PolicyEntry): Policy {
  const { data, issues: shapeIssues } = checkShape(policySchema, document);
  const { policy, issues = shapeIssues } = data ? compileSpec(data.metadata.name, data.spec, implied) : {};
  const [first] = issues;
  if (policy && !first) return policy;
  const name = valueAtPath(document, ['metadata', 'name']);
  const subject = typeof name === 'string' ? `the policy ${quoted(name)}` : 'a policy';
  const more = issues.length > 1 ? ` (and ${issues.length - 1} more)` : '';
  throw new UsageError(`${subject} is invalid: ${fieldName(first?.path ?? [])}: ${first?.message}${more}`);
}

/** Identifies a set of policies, in whatever order they come. */
export const revisionOf = (entries: readonly PolicyEntry[]): string =>
  digestOf(entries.map(({ document, implied }) => digestOf({ document, implied })).sort());
