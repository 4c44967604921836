// The flags of retention, and the embedded database's limit.
import { tmpdir } from 'node:os';
import { Retention, VolumeGuard, pressureOf } from '#planning';
import { appendAudit, openInMemory, readHistorySize, readRoom } from '#store';
import { recordingLog } from '../../../test/support/bus.js';
import { ScriptedFleet } from '../../../test/support/scripted-fleet.js';
import { APP, HOUR } from '../../../test/support/world.js';

const [DAY, GiB] = [24 * HOUR, 2 ** 30];

test.each([
  [{}, 90 * DAY, 3 * HOUR],
  [{ keepEvents: '90d' }, 90 * DAY, 90 * DAY],
  [{ keepEvents: '1h' }, HOUR, HOUR],
  [{ keepEvents: 'forever' }, Infinity, Infinity],
  [{ keepEvents: '30d', keepUnlinked: '2m' }, 30 * DAY, 120_000],
])('%j keeps the log for %d ms, and unlinked history for %d', (settings, eventsMs, unlinkedMs) =>
  expect(new Retention(settings)).toMatchObject({ eventsMs, unlinkedMs }),
);

test.each([
  [{ keepUnlinked: '30s' }, '--keep-unlinked takes a duration of at least 1m'],
  [{ keepUnlinked: 'forever' }, '--keep-unlinked cannot be longer than --keep-events, which is 90d'],
  [{ keepEvents: '10m' }, '--keep-events takes a duration of at least 1h'],
  ...['80', '0.8', '0%', '101%', '100Mi', '8GB'].map((size) => [{ maxDatabaseSize: size }, 'such as 80%, or a size']),
])('%j is refused', (settings, message) => expect(() => new Retention(settings)).toThrow(message));

describe('the pressure', () => {
  function pressure({ disk = 10, size, free = disk - size, reusable = 0, limit = '80%' }) {
    const room = {
      disk: { sizeBytes: disk * GiB, freeBytes: free * GiB },
      sizeBytes: size * GiB,
      grownBytes: size * GiB,
    };
    const { excessBytes, ownExcessBytes, warning } = pressureOf(
      room,
      reusable * GiB,
      new Retention({ maxDatabaseSize: limit }).limit,
    );
    return [+(excessBytes / GiB).toFixed(2), +(ownExcessBytes / GiB).toFixed(2), warning];
  }
  const saying = expect.stringMatching;

  test.each([
    ['is none in a small database', { size: 5.9 }, [0, 0, undefined]],
    [
      'warns before it prunes',
      { size: 6.5 },
      [0, 0, saying(/needs 6.5Gi of the 8Gi .* early from 7Gi; enlarge the volume/)],
    ],
    ['prunes before the limit', { size: 7.5 }, [0.5, 0.5, saying(/so history is pruned early/)]],
    ['ends once the files have room inside', { size: 7.5, reusable: 3 }, [0, 0, undefined]],
    ['follows a size', { disk: 500, size: 2, limit: '2Gi' }, [0.25, 0.25, saying(/raise --max-database-size/)]],
    ['is none on a large disk that is nearly full', { disk: 500, size: 0.2, free: 5 }, [0, 0, undefined]],
    ['blames other files', { disk: 500, size: 1.5, free: 0.5 }, [0.1, 0, saying(/other files leave only 512Mi free/)]],
  ])('%s', (_, given, expected) => expect(pressure(given)).toEqual(expected));
});

describe('short of room, the database', () => {
  const { log, at } = recordingLog();
  let database, fleet;
  beforeAll(async () => {
    database = await openInMemory();
    fleet = await ScriptedFleet.start(database, { mode: 'Audit' });
    const app = fleet.add(APP, 'ns/a');
    const linked = fleet.add('ConfigMap', 'ns/linked', { labels: { app: 'a' } });
    await fleet.plan();
    for (const each of [linked, app]) fleet.remove(each);
    await fleet.plan();
    await database.transaction((sql) => appendAudit(sql, [{ actor: 'ada', action: 'Pause', outcome: 'Done' }]));
    fleet.now += 10 * DAY;
    for (let i = 0; i < 1000; i++) fleet.remove(fleet.add('ConfigMap', `ns/ci-${String(i).padStart(4, '0')}`));
    await fleet.plan();
    fleet.now += HOUR;
    await fleet.plan();
  });
  afterAll(() => database.close());

  const dead = async () =>
    (await fleet.sql('select name from objects where gone_at is not null order by 1')).map(({ name }) => name);
  /** Runs the guard under a limit by which so many bytes must go. */
  async function squeeze(excess, settings = {}) {
    const used = (await readRoom(database, tmpdir())).grownBytes - (await readHistorySize(database)).reusableBytes;
    const limit = { share: 1, bytes: Math.round(((used - excess) * 8) / 7) };
    await new VolumeGuard(database, log, new Retention(settings), tmpdir(), limit).keepWithin(0);
  }

  test('gives up the oldest unlinked history, no more than it must, and says so', async () => {
    await squeeze(500_000);
    const left = await dead();
    expect([left.includes('ci-0000'), left.slice(-2)]).toEqual([false, ['ci-0999', 'linked']]);
    expect(left.length).toBeGreaterThan(300);
    expect(database.health.volume.warning).toContain('that it may take');
    expect(JSON.stringify(at('warn'))).toContain('the embedded database is running out of room');
  });

  test('then gives up old linked history, unless that was promised or it would not help, and never the trail', async () => {
    const trail = await fleet.sql('table audit');
    await squeeze(50_000_000);
    expect(await dead()).toEqual(['a', 'linked']);
    await squeeze(1000, { keepEvents: '90d' });
    await fleet.sql('update pruning set upgraded_at = $1', fleet.time());
    await squeeze(1000);
    expect(await dead()).toEqual(['a', 'linked']);
    await fleet.sql('update pruning set upgraded_at = null');
    await fleet.sql(
      `insert into backups (plan_id, target_uid, uid, cluster, kind, namespace, name, parents, key_id, sealed, time, name_hash)
       select 'p', uid, uid, cluster, kind, namespace, name, '{}', 'k', '', gone_at, '' from objects where name = 'linked'`,
    );
    await squeeze(1000);
    expect(await dead()).toEqual(['a', 'linked']);
    await fleet.sql('delete from backups');
    await squeeze(1000);
    expect([await dead(), await fleet.sql('table audit')]).toEqual([[], trail]);
  });
});
