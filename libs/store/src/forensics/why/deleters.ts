import type { Attribution, ObjectRef, Scope } from '#contracts';
import { type Life, causeOf, isControlPlane } from '#forensics';
import { isInScope, mayNameContainer } from '#ownership';
import type { Sql } from '../../db/database.js';
import { hasKubeRequests, readDeleters } from '../../kube-audit/authors.js';
import { plainRef } from './lives.js';

/** From a Pod up to the Namespace of its Deployment's owner, for instance. */
const MOST_STEPS_UP = 6;

async function withOwnDeleters<Each extends Life>(sql: Sql, lives: readonly Each[], to?: number): Promise<Each[]> {
  const found = await readDeleters(
    sql,
    lives.map(({ object }) => ({ object, to })),
  );
  return lives.map((life, i) => ({ ...life, deleter: found[i]?.authorship }));
}

/** A limited caller is told of the objects in their scope, and of what those and their owners were in. */
const mayName = (scope: Scope | undefined, { object, containers }: Life, cause: ObjectRef): boolean =>
  containers.some((each) => each.object.uid === cause.uid)
    ? mayNameContainer(scope, object, cause)
    : !scope || isInScope(scope, cause);

/** Adds who deleted each object and, where it only followed another, who deleted the first in that chain. */
export async function withDeleters<Each extends Life>(
  caller: Sql,
  given: readonly Each[],
  readLives: (objects: readonly ObjectRef[]) => Promise<Life[]>,
  at?: number,
): Promise<readonly Each[]> {
  const sql = caller.unscoped;
  if (
    !(await hasKubeRequests(
      sql,
      given.map(({ object }) => object.cluster),
    ))
  )
    return given;
  const lives = await withOwnDeleters(sql, given, at);
  const origins = new Map<number, Attribution['origin']>();
  let chains: { i: number; life: Life }[] = lives.map((life, i) => ({ i, life }));
  for (let step = 0; step < MOST_STEPS_UP && chains.length > 0; step++) {
    const next = chains.flatMap(({ i, life }) => {
      const cause = causeOf(life);
      return cause && mayName(caller.scope, lives[i] as Life, cause) ? [{ i, object: plainRef(cause) }] : [];
    });
    const causes = await withOwnDeleters(sql, await readLives(next.map(({ object }) => object)), at);
    chains = next.map(({ i }, n) => ({ i, life: causes[n] as Life }));
    for (const {
      i,
      life: { object, deleter },
    } of chains)
      if (deleter?.by ? !isControlPlane(deleter.by) : deleter?.candidates) origins.set(i, { object, ...deleter });
  }
  return lives.map((life, i) => ({ ...life, origin: origins.get(i) }));
}
