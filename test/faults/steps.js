// Turns a rig's pipeline until something holds.
import { exists, until } from '../lab/index.js';

export const PATIENCE_MS = 90_000;

/**
 * An owner and its dependent, for a rig that has started. An owner that a list shows missing lived until its stream's
 * last word, so another Team is made after the dependent.
 */
export async function witnessedPair(rig, team = 'red', name = 'x') {
  const [owner, dependent] = [await rig.owner(team), await rig.dependent(name, { owner: team })];
  await rig.seen(dependent, 'created');
  await rig.seen(await rig.owner(`${team}-later`), 'created');
  await rig.plan();
  return [owner, dependent];
}

export const finalsOf = async (rig, object) =>
  (await rig.outcomes(object)).filter((outcome) => outcome === 'Deleted' || outcome === 'AlreadyGone');

export const becomes = (rig, object, expected) =>
  until(
    `${object.name} to be ${expected}`,
    async () => {
      await rig.plan();
      const verdict = await rig.verdict(object);
      if (verdict !== expected) throw new Error(`it is ${verdict}`);
      return true;
    },
    PATIENCE_MS,
  );

/** Each round moves the clocks on by a second, so that retries come soon. */
export async function goes(rig, object) {
  const isRecorded = async () => {
    rig.elapsedMs += 1000;
    await rig.pass(1000);
    await rig.plan();
    await rig.execute();
    if ((await finalsOf(rig, object)).length > 0) return true;
    throw new Error(`it is ${await rig.verdict(object)}, with the trail [${await rig.outcomes(object)}]`);
  };
  await until(`${object.name} to be collected`, isRecorded, PATIENCE_MS);
  expect([await exists(object), (await finalsOf(rig, object)).length]).toEqual([false, 1]);
}
