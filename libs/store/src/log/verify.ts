import {
  type Difference,
  type Finding,
  type VerifyPage,
  type VerifyQuery,
  canonicalJson,
  groupBy,
  iso,
} from '#contracts';
import type { ReplayState } from '#forensics';
import { judgeAll, refOf } from '#ownership';
import { readCatalogue, readClusters } from '../clusters/clusters.js';
import { DEFAULT_PAGE, foreignCursor } from '../db/conditions.js';
import type { Database, Sql } from '../db/database.js';
import { present } from '../db/values.js';
import type { StoredFact } from '../objects/read.js';
import { RecordedSource } from '../objects/recorded-source.js';
import { readPolicies } from '../policies/policies.js';
import { readWindows } from '../windows/windows.js';
import { type Life, differingParts, readLives } from './lives.js';
import { readLoggedFleet } from './rows.js';
import { DECISIONS } from './snapshot.js';

/** Where the clusters, streams and policies are not as the log has them. */
export async function fleetDifferences(sql: Sql, past: ReplayState): Promise<Difference[]> {
  const differences: Difference[] = [];
  if ((await readPolicies(sql)).revision !== (past.policies?.revision ?? ''))
    differences.push({ what: 'Policies', message: 'the policies in force are not the last in the log' });
  if (canonicalJson((await readWindows(sql)).entries) !== canonicalJson(past.windows))
    differences.push({ what: 'Policies', message: 'the deletion windows in force are not the last in the log' });
  const rows = await readClusters(sql);
  for (const cluster of new Set([...rows.keys(), ...past.clusters.keys()])) {
    const [row, logged] = [rows.get(cluster), past.clusters.get(cluster)];
    const stored = [row && (await readCatalogue(sql, row)), row?.retired ?? false];
    if (canonicalJson(stored) !== canonicalJson([logged?.catalogue, logged?.retired ?? false]))
      differences.push({ what: 'Cluster', cluster, message: 'its kinds or its state are not as in the log' });
  }
  const streams = await sql.rows<{ key: string; cluster: string; kind: string }>(
    `select cluster || '/' || kind as key, cluster, kind from streams where listed`,
  );
  for (const { key, cluster, kind } of streams)
    if (!past.streams.get(key)?.listed)
      differences.push({ what: 'Stream', cluster, message: `${kind} counts as listed, and the log has no such list` });
  return differences;
}

function differenceIn({ stored, logged }: Life): Difference[] {
  const parts = stored && logged ? differingParts(stored, logged) : undefined;
  const fact = (logged ?? stored)?.fact;
  if (!fact || parts?.length === 0) return [];
  const lacking = stored ? 'it is stored, and the log lacks it' : 'it is in the log, and is not stored';
  const message = parts ? `its stored ${parts.join(' and ')} does not follow from its events` : lacking;
  return [{ what: 'Object', cluster: fact.cluster, object: refOf(fact), message }];
}

/** The objects whose findings are due to change, by an event or by time alone, or which a live refusal outranks. */
async function readUnsettled(sql: Sql, ids: readonly string[], now: number): Promise<Set<string>> {
  const rows = await sql.rows<{ id: string }>(
    `with pending as materialized (
       select array(select unnest(array[key, -key]) from touched, unnest(keys) as key) as keys, array(select unnest(clusters) from touched) as clusters
     )
     select o.id from pending, unnest($1::bigint[]) as given(id), lateral (select * from objects where id = given.id offset 0) o
     where o.cluster = any(pending.clusters)
       or exists (select from dirty where object_id = o.id offset 0)
       or exists (select from readers where object_id = o.id and recheck_at <= $2::timestamptz offset 0)
       or exists (select from refusals where object_id = o.id offset 0)
       or exists (select from readers r where object_id = o.id and r.keys && pending.keys offset 0)
       or o.lived_until is null and not exists (select from streams where cluster = o.cluster and kind = o.kind and (listed or phase = 'stopped') offset 0)`,
    ids,
    iso(now),
  );
  return new Set(rows.map(({ id }) => id));
}

type Verdict = Pick<Finding, 'policy' | 'verdict' | 'reason' | 'owners' | 'expiresAt'>;
const wordsFor = (finding?: Verdict): string => (finding ? `${finding.verdict}/${finding.reason}` : 'no finding');

/** What the log gives in place of a stored finding, if that differs. */
function insteadOf(stored?: Verdict, right?: Verdict): string | undefined {
  if (wordsFor(stored) !== wordsFor(right)) return wordsFor(right);
  if (canonicalJson(stored?.owners) !== canonicalJson(right?.owners)) return 'other owners';
  return stored?.expiresAt === right?.expiresAt ? undefined : `the expiry ${right?.expiresAt ?? 'never'}`;
}

async function findingDifferences(sql: Sql, facts: readonly StoredFact[], now: number): Promise<Difference[]> {
  const rows = await sql.rows<Verdict & { id: string }>(
    `select object_id as id, policy, verdict, reason, owners, evidence ->> 'expiresAt' as "expiresAt"
     from findings where object_id = any($1::bigint[])`,
    facts.map(({ id }) => id),
  );
  const stored = groupBy(rows.map(present), ({ id }) => id);
  const judgements = await judgeAll(facts, (await readPolicies(sql)).policies, new RecordedSource(sql), now);
  return facts.flatMap((fact, i) => {
    const [had, right] = [stored.get(fact.id) ?? [], judgements[i]?.rulings.map(({ finding }) => finding) ?? []];
    return [...new Set([...had, ...right].map(({ policy }) => policy))].flatMap((policy): Difference[] => {
      const [a, b] = [had, right].map((all) => all.find((each) => each.policy === policy));
      const instead = insteadOf(a, b);
      if (instead === undefined) return [];
      const message = `${wordsFor(a)} is stored, and the log gives ${instead}`;
      return [{ what: 'Finding', cluster: fact.cluster, object: refOf(fact), policy, message }];
    });
  });
}

function uidIn(cursor = ''): string {
  const uid = Buffer.from(cursor, 'base64url').toString();
  if (Buffer.from(uid).toString('base64url') !== cursor || uid.includes('\0')) throw foreignCursor();
  return uid;
}

function verifySnapshot(database: Database, cursor: string | undefined, limit: number): Promise<VerifyPage> {
  return database.snapshot(async (sql) => {
    const past = await readLoggedFleet(sql, cursor === undefined ? undefined : DECISIONS);
    const { lives, last } = await readLives(sql, past.decisions, uidIn(cursor), limit);
    const facts = lives.flatMap(({ stored }) => stored?.fact ?? []);
    const now = await sql.now();
    const unsettled = await readUnsettled(
      sql,
      facts.map(({ id }) => id),
      now,
    );
    const items = [
      ...(cursor === undefined ? await fleetDifferences(sql, past) : []),
      ...lives.flatMap(differenceIn),
      ...(await findingDifferences(
        sql,
        facts.filter(({ id }) => !unsettled.has(id)),
        now,
      )),
    ];
    const next = last === undefined ? undefined : Buffer.from(last).toString('base64url');
    return { items, objects: lives.length, unsettled: unsettled.size, next };
  });
}

/** An embedded database can do nothing else during a snapshot. */
const OBJECTS_AN_EMBEDDED_SNAPSHOT = 100;

/**
 * Compares a page of the stored state with the log: each object with its events, and its findings with a new judgement.
 * Each object is compared within one snapshot, so it works while Gleaner runs, at any size.
 */
export async function verifyLog(
  database: Database,
  { cursor, limit = DEFAULT_PAGE }: VerifyQuery,
): Promise<VerifyPage> {
  const step = database.folder === undefined ? limit : OBJECTS_AN_EMBEDDED_SNAPSHOT;
  let page = await verifySnapshot(database, cursor, Math.min(step, limit));
  for (let left = limit - step; left > 0 && page.next !== undefined; left -= step) {
    const { items, objects, unsettled, next } = await verifySnapshot(database, page.next, Math.min(step, left));
    page = {
      items: page.items.concat(items),
      objects: page.objects + objects,
      unsettled: page.unsettled + unsettled,
      next,
    };
  }
  return page;
}
