// Which findings a filter means, and how they read under blindness, for lists, groups and counts alike.
import { type Finding, type FindingFilter, NO_OWNER } from '#contracts';
import { whileBlind } from '#ownership';
import { readBlindness, restsOnAny } from '../clusters/blindness.js';
import { Conditions, kindsSpelled } from '../db/conditions.js';
import type { Sql } from '../db/database.js';
import { present } from '../db/values.js';
import { Within } from '../scopes/predicates.js';

type Row = Omit<Finding, 'object'> &
  Omit<Finding['object'], 'namespace'> & { id: string; group: string; namespace: string | null; basis: string[] };

export interface StoredFinding {
  /** Of its object. */
  readonly id: string;
  /** The value of `GROUP`. */
  readonly group: string;
  readonly finding: Finding;
}

/** The hash of the deciding owner, or -1 without one. */
export const GROUP = 'coalesce(f.owner_keys[1], -1)';
export const groupId = (group: string): string =>
  group === '-1' ? NO_OWNER : Number(group).toString(16).padStart(13, '0');

/** As lines of one text, since `lower` costs most of a search, and mostly by the call. A search has no line break. */
const SEARCHED = `lower(o.name || E'\\n' || o.namespace || E'\\n' || o.kind || E'\\n' || coalesce(f.owners -> 0 ->> 'name', ''))`;

/** The findings `f` of the living objects `o`. */
export class FindingSelection {
  readonly where = new Conditions().always('o.lived_until is null');

  private constructor(private readonly blindness: ReadonlyMap<string, string>) {}

  static async of(sql: Sql, filter: FindingFilter): Promise<FindingSelection> {
    const selection = new FindingSelection(await readBlindness(sql));
    const { where } = selection;
    const { verdict, reason, search, group } = filter;
    if (verdict !== undefined) where.add(`${selection.verdict()} = ?`, verdict);
    if (reason !== undefined) where.add(`${selection.unlessBlind('f.reason', 'Blind')} = ?`, reason);
    if (!filter.all && verdict === undefined && reason === undefined) where.always(`${selection.verdict()} <> 'Owned'`);
    if (group === NO_OWNER) where.always(`f.owner_keys = '{}'`);
    else where.add(`f.owner_keys @> array[?::bigint] and ${GROUP} = ?::bigint`, group && parseInt(group, 16));
    where
      .add('o.cluster = ?', filter.cluster)
      .add(`(o.namespace = ? or o.kind = 'Namespace' and o.namespace = '' and o.name = ?)`, filter.namespace)
      .add('lower(o.kind) = any(?::text[])', await kindsSpelled(sql, filter.kind))
      .add('left(o.name, 253) = left(?, 253) and o.name = ?', filter.name)
      .add('f.policy = ?', filter.policy)
      .add('f.plan_id = ?', filter.plan)
      .add(`strpos(${SEARCHED}, lower(?::text)) > 0`, search);
    // The scope again, so that Postgres need not look up the object of every finding in the fleet.
    if (sql.scope) {
      const place = { cluster: 'f.object_cluster', kind: `''`, namespace: 'f.object_namespace', name: `''` };
      where.always(new Within(sql.scope, where.parameters).has(place));
      if (sql.scope.every(({ clusters }) => clusters))
        where.always('f.object_cluster = any(array(select name from clusters))');
    }
    await where.ownedBy(sql, 'f.owners', filter.owner);
    await where.during(sql, 'f.since', filter);
    return selection;
  }

  /** The verdict as it reads now. It may bind a parameter, so the query must use what it gives. */
  verdict(): string {
    return this.unlessBlind('f.verdict', 'Unknown');
  }

  /** The FROM and WHERE clauses. */
  toString(): string {
    return `from findings f join objects o on o.id = f.object_id where ${String(this.where)}`;
  }

  /** In the order of their objects' ids. */
  async read(sql: Sql, limit?: number): Promise<StoredFinding[]> {
    const rows = await sql.rows<Row>(
      `select o.id, ${GROUP} as "group", o.cluster, o.kind, nullif(o.namespace, '') as namespace, o.name, o.uid, f.policy,
         f.verdict, f.reason, f.owners, f.message, f.evidence, o.snapshot #>> '{metadata,creationTimestamp}' as "createdAt",
         f.evidence ->> 'expiresAt' as "expiresAt", f.evidence ->> 'unusedSince' as "unusedSince", f.evidence -> 'frees' as frees,
         f.plan_id as plan, f.basis
       ${String(this)} order by f.object_id, f.policy limit $${this.where.parameters.length + 1}`,
      ...this.where.parameters,
      limit ?? null,
    );
    return rows.map(({ id, group, cluster, kind, namespace, name, uid, basis, ...row }) => {
      const finding = { object: present({ cluster, kind, namespace, name, uid }), ...present(row) };
      return { id, group, finding: whileBlind(finding, basis, this.blindness) };
    });
  }

  /** With nothing blind it is the bare column, which the index of what is not Owned can serve. */
  private unlessBlind(column: string, otherwise: 'Unknown' | 'Blind'): string {
    if (this.blindness.size === 0) return column;
    return `case when ${restsOnAny('f.basis', this.blindness, this.where)} then '${otherwise}' else ${column} end`;
  }
}
