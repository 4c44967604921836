import { randomBytes } from 'node:crypto';
import { BackupCipher, Key } from '#runtime';
import { readBackups } from '../../support/backups.js';
import { CLUSTER_ROLE, WEBHOOK, makeTeam, policy } from '../../support/fixtures.js';

const KINDS = ['ConfigMap', 'Secret', 'Namespace', CLUSTER_ROLE, WEBHOOK];

export const policies = [policy('team', { dependents: { kinds: KINDS } }, { cluster: 'main' })];

const refOf = ({ cluster, kind, namespace, name, uid }) => ({ cluster, kind, namespace, name, uid });

/**
 * `openDatabase()` opens the database of a Gleaner that has stopped. `stored()` gives all that the wiring keeps, as an
 * object of texts by their place.
 */
export function story(stage, { openDatabase, stored }) {
  describe('the main job', () => {
    const password = randomBytes(18).toString('hex');
    const data = { password: Buffer.from(password).toString('base64') };
    let team, doomed, others, secret, secretAsRead, remote;

    beforeAll(async () => {
      await stage.start();
      const [main, edge] = stage.clusters;
      const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ data }), password };
      // Made in the reverse of the order in which they must go.
      [team, ...doomed] = await makeTeam(
        main,
        'team',
        'red',
        ['Namespace', 'red-space'],
        [CLUSTER_ROLE, 'red-role'],
        ['Secret', 'two/red-login', { data, annotations }],
        ['ConfigMap', 'one/red-settings'],
        [WEBHOOK, 'red-hook'],
      );
      [secret, remote] = [doomed[2], await edge.make('ConfigMap', 'far/red-copy', { labels: { team: 'red' } })];
      const [, blue] = await makeTeam(main, 'team', 'red2', ['ConfigMap', 'one/blue-settings']);
      others = [blue, await edge.make('ConfigMap', 'far/blue-copy', { labels: { team: 'red2' } })];
      secretAsRead = await main.read(secret);
      await stage.owned(...doomed, remote, ...others);
      await main.remove(team);
      await stage.collected(...doomed, remote);
      await stage.caughtUp();
    });

    test("deletes the owner's objects in other namespaces, at cluster scope and in another cluster, and no others", async () => {
      await stage.spared(...others.map((object) => [object, 'Owned/OwnerAlive']));
      const writes = stage.clusters.map((cluster) =>
        cluster
          .writes()
          .filter(({ namespace, resource }) => namespace !== 'canary' && resource !== 'events')
          .map(({ verb, name }) => `${verb} ${name}`)
          .sort(),
      );
      expect(writes).toEqual([doomed.map(({ name }) => `delete ${name}`).sort(), ['delete red-copy']]);
    });

    test('deletes webhooks first, then the rest, then RBAC, then Namespaces', () => {
      const written = stage.clusters[0].writes().filter(({ name }) => name.startsWith('red-'));
      expect(written.map(({ name }) => name.replace(/login|settings/, 'rest'))).toEqual(
        ['hook', 'rest', 'rest', 'role', 'space'].map((name) => `red-${name}`),
      );
    });

    test('records each deletion as Intended and then once as Deleted, with its owner, policy and plan', async () => {
      for (const object of [...doomed, remote]) {
        const plan = await stage.plan(object, 'Done');
        const record = {
          actor: 'gleaner',
          action: 'Delete',
          object: refOf(object),
          owners: [refOf(team)],
          policy: 'team',
          plan: plan.id,
          reason: 'OwnerDeleted',
        };
        const [intended, deleted, ...more] = await stage.trail(object);
        expect([intended, deleted, more]).toEqual([
          ...['Intended', 'Deleted'].map((outcome) => expect.objectContaining({ ...record, outcome })),
          [],
        ]);
      }
      expect(await stage.list('plans', { policy: 'team' })).toHaveLength(2);
    });

    test('audit verify finds the chain intact, and tells an earlier head from a false one', async () => {
      const records = await stage.list('audit');
      const check = await stage.json('audit', 'verify', '--anchor', records[0].hash);
      expect(check).toEqual({ intact: true, records: records.length, head: records.at(-1).hash });
      expect((await stage.cli('audit', 'verify', '--anchor', 'f'.repeat(64))).status).toBe(3);
    });

    test('SIGTERM ends it with 0, and leaves a backup of each object, and the Secret nowhere in the clear', async () => {
      const replies = [stage.list('audit'), stage.list('plans'), stage.list('findings', { all: true })];
      const api = JSON.stringify(await Promise.all(replies));
      const { id } = await stage.plan(secret, 'Done');
      // A stop that hangs is cut short with status 1.
      expect(await stage.stop()).toEqual(stage.services.map(() => 0));

      const places = { api, ...(await stored()) };
      const forms = [password, data.password].flatMap((text) => [text, Buffer.from(text).toString('hex')]);
      const holding = (texts, words) =>
        Object.keys(texts).filter((place) => words.some((word) => texts[place].includes(word)));
      // The UID shows that each place was read in a form in which the data would show too.
      expect(holding(places, [secret.uid])).toEqual(Object.keys(places));
      const credentials = [stage.env.GLEANER_BACKUP_KEY, stage.env.GLEANER_TOKEN];
      expect(stage.logs()).toContain(id);
      expect(holding({ ...places, logs: stage.logs() }, [...forms, ...credentials])).toEqual([]);

      const database = await openDatabase();
      const backups = await database.read((sql) => readBackups(sql, id)).finally(() => database.close());
      const cipher = new BackupCipher(new Key(stage.env.GLEANER_BACKUP_KEY, 'the key'));
      const opened = new Map(backups.map((backup) => [backup.uid, cipher.open(backup)]));
      expect(doomed.map(({ uid }) => opened.get(uid)?.metadata.name)).toEqual(doomed.map(({ name }) => name));
      expect(opened.get(secret.uid)).toEqual(secretAsRead);
      expect(backups.filter(({ sealed }) => Buffer.from(sealed, 'base64').includes(data.password))).toEqual([]);
    });
  });
}
